// A shape's text is "GEOMETRY/MEMORY/ARGUMENT SIZES", and each part lists the numbers of its structs in order.
#include "capture/injected/observed_launch.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <numeric>
#include <optional>
#include <span>

#include "capture/injected/spool.hpp"
#include "capture/integer_range.hpp"

namespace warpfit::capture {
namespace {

template <class Struct>
std::string structs_text(std::span<const Struct> structs) {
  static_assert(std::has_unique_object_representations_v<Struct>);
  std::vector<std::uint64_t> numbers(structs.size_bytes() / sizeof(std::uint64_t));
  if (!structs.empty()) std::memcpy(numbers.data(), structs.data(), structs.size_bytes());
  return numbers_text(numbers) + "/";
}

// Takes one part, and the slash after it, from the front.
template <class Struct>
std::optional<std::vector<Struct>> take_structs(std::string_view& text) {
  std::vector<std::uint64_t> numbers;
  while (!text.starts_with('/')) {
    if (text.starts_with(' ')) text.remove_prefix(1);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), numbers.emplace_back());
    if (error != std::errc()) return std::nullopt;
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  }
  text.remove_prefix(1);
  const std::size_t bytes = numbers.size() * sizeof(std::uint64_t);
  if (bytes % sizeof(Struct) != 0) return std::nullopt;
  std::vector<Struct> structs(bytes / sizeof(Struct));
  if (bytes > 0) std::memcpy(static_cast<void*>(structs.data()), numbers.data(), bytes);
  return structs;
}

}  // namespace

ObservedLaunch::ObservedLaunch(const LaunchGeometry& geometry, std::size_t argument_count) : shape{geometry} {
  shape.memory.reserve(argument_count);
  arguments.reserve(argument_count);
  allocations_.reserve(argument_count);
}

void ObservedLaunch::add_memory(MemoryUse use) {
  const auto number = static_cast<std::size_t>(std::ranges::find(allocations_, use.allocation) - allocations_.begin());
  if (number == allocations_.size()) allocations_.push_back(use.allocation);
  use.allocation = number;
  shape.memory.push_back(use);
}

void ObservedLaunch::add_local_memory(std::uint64_t argument, std::uint64_t bytes) {
  shape.memory.push_back({.argument = argument, .allocation = MemoryUse::local_memory, .bytes = bytes});
}

std::optional<std::int64_t> ObservedLaunch::integer_at(std::uint64_t argument, std::uint64_t offset,
                                                       std::uint64_t bytes) const {
  if (argument >= arguments.size()) return std::nullopt;
  const std::string_view whole = arguments[argument];
  if (offset > whole.size() || bytes > whole.size() - offset) return std::nullopt;
  return integer_in(whole.substr(offset, bytes));
}

std::uint64_t ObservedLaunch::buffer_bytes() const {
  // A CUDA allocation is saved whole. Of an OpenCL buffer, only the span of the sub-buffers is.
  struct Span {
    std::uint64_t begin = UINT64_MAX;
    std::uint64_t end = 0;
  };
  std::vector<Span> spans(allocations_.size());
  for (const MemoryUse& use : shape.memory) {
    if (use.allocation == MemoryUse::local_memory) continue;
    const std::uint64_t begin = arguments[use.argument].empty() ? use.offset : 0;
    Span& span = spans[use.allocation];
    span = {std::min(span.begin, begin), std::max(span.end, begin + use.bytes)};
  }
  const auto add_span = [](std::uint64_t sum, const Span& span) { return sum + span.end - span.begin; };
  return std::accumulate(spans.begin(), spans.end(), std::uint64_t{0}, add_span);
}

std::vector<std::uint64_t> ObservedLaunch::argument_bytes() const {
  std::vector<std::uint64_t> sizes(arguments.size());
  std::ranges::transform(arguments, sizes.begin(), &std::string_view::size);
  return sizes;
}

std::string ObservedLaunch::shape_text() const {
  return structs_text<LaunchGeometry>({&shape.geometry, 1}) + structs_text<MemoryUse>(shape.memory) +
         structs_text<std::uint64_t>(argument_bytes());
}

ParsedShape parse_shape(std::string_view text) {
  const auto geometry = take_structs<LaunchGeometry>(text);
  const auto memory = take_structs<MemoryUse>(text);
  const auto argument_bytes = take_structs<std::uint64_t>(text);
  const bool is_whole = geometry && geometry->size() == 1 && memory && argument_bytes && text.empty();
  if (!is_whole) return {.key = {.geometry = {.dimensions = 0}}};
  return {{geometry->front(), *memory}, *argument_bytes};
}

}  // namespace warpfit::capture
