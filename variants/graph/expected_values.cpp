#include "variants/graph/expected_values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "data/elements.hpp"
#include "verify/compare.hpp"

namespace warpfit::graph {

ExpectedValues::ExpectedValues(Device& device, std::span<const std::byte> expected, const FieldTolerance& surely_right,
                               Judge judge)
    : device_(device),
      expected_(device, expected.size(), false),
      surely_right_(surely_right),
      judge_(std::move(judge)) {
  expected_.save(source_of_bytes(expected), 1);
}

std::optional<std::string> ExpectedValues::check(Stream& stream, const CheckedBuffer& values) const {
  if (const std::optional<DevicePointer> expected = expected_.on_device()) {
    const Segment& all = values.layout().segments.front();
    if (device_.verifier()
            ->kernel()
            .doubtful_tiles(stream, {values.pointer(), *expected}, all, {&surely_right_, 1})
            .empty())
      return std::nullopt;
  }
  return judge_(values.read<std::byte>(stream));
}

std::unique_ptr<ExpectedValues> exact_values(Device& device, const char* name, ElementType type,
                                             std::span<const std::byte> expected) {
  auto judge = [name, type, wanted = Bytes(expected.begin(), expected.end())](std::span<const std::byte> got) {
    return compare(name, type, got, wanted, {.rtol = 0});
  };
  return std::make_unique<ExpectedValues>(device, expected, FieldTolerance{}, std::move(judge));
}

std::unique_ptr<ExpectedValues> ranks_near(Device& device, std::vector<double> expected) {
  // The kernel stops within 1e-4 of the answer, and the reference within 1e-6.
  static constexpr double rank_rtol = 1.1e-4;
  // This leaves room for the device's comparing in single precision.
  constexpr double screened_rtol = 1.09e-4;
  const int fraction_bits = 32 + std::countl_zero(static_cast<std::uint32_t>(expected.size()));  // As in pagerank.cu.
  std::vector<std::uint64_t> fixed(expected.size());
  std::ranges::transform(expected, fixed.begin(), [fraction_bits](double rank) {
    return static_cast<std::uint64_t>(std::ldexp(rank, fraction_bits));
  });
  auto judge = [fraction_bits, wanted = std::move(expected)](std::span<const std::byte> got) {
    std::vector<double> ranks(wanted.size());
    for (std::size_t node = 0; node < ranks.size(); ++node) {
      ranks[node] = std::ldexp(static_cast<double>(load_element<std::uint64_t>(got.data(), node)), -fraction_bits);
    }
    return compare("rank", ElementType::f64, std::as_bytes(std::span(ranks)), std::as_bytes(std::span(wanted)),
                   {.rtol = rank_rtol});
  };
  return std::make_unique<ExpectedValues>(device, std::as_bytes(std::span(fixed)),
                                          FieldTolerance{.rtol = screened_rtol}, std::move(judge));
}

}  // namespace warpfit::graph
