#include "verify/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "data/elements.hpp"

namespace warpfit {
namespace {

using ByteView = std::span<const std::byte>;

// Room for a long sum in another order.
double usual_rtol(ElementType type) {
  switch (type) {
    case ElementType::f16:
      return 1e-2;
    case ElementType::bf16:
      return 5e-2;
    case ElementType::f32:
      return 1e-4;
    default:
      return 1e-10;
  }
}

double number_at(ElementType type, const std::byte* at) {
  return with_element_type(type, [at]<class T>(T) { return static_cast<double>(load_element<T>(at, 0)); });
}

// A median, since one huge value must not excuse errors in all the others.
double typical_magnitude(const Field& field, std::size_t stride, ByteView samples) {
  std::vector<double> magnitudes;
  for (std::size_t at = field.offset; at < samples.size(); at += stride) {
    for (std::size_t i = 0; i < field.count; ++i) {
      const double magnitude = std::abs(number_at(field.type, &samples[at + i * size_of(field.type)]));
      if (std::isfinite(magnitude) && magnitude > 0) magnitudes.push_back(magnitude);
    }
  }
  if (magnitudes.empty()) return 0;
  // A huge value that recurs marks "no result", as FLT_MAX does for a ray that misses. It is no scale for the others.
  constexpr double least_sentinel = 1e20;
  const double largest = std::ranges::max(magnitudes);
  const auto repeats = std::ranges::count(magnitudes, largest);
  if (largest >= least_sentinel && repeats > 1 && repeats < std::ssize(magnitudes)) std::erase(magnitudes, largest);
  const auto middle = magnitudes.begin() + static_cast<std::ptrdiff_t>((magnitudes.size() - 1) / 2);
  std::ranges::nth_element(magnitudes, middle);
  return *middle;
}

bool is_poison(ElementType type, const std::byte* at) {
  return std::all_of(at, at + size_of(type), [type](std::byte byte) { return byte == std::byte{poison_byte(type)}; });
}

template <class T>
bool numbers_agree(ElementType type, const std::byte* got, const std::byte* expected, const FieldTolerance& tolerance) {
  if constexpr (std::is_integral_v<T>) {
    return load_element<T>(got, 0) == load_element<T>(expected, 0);
  } else {
    const auto value = static_cast<double>(load_element<T>(got, 0));
    const auto wanted = static_cast<double>(load_element<T>(expected, 0));
    if (std::isfinite(wanted)) {
      return std::abs(value - wanted) <=
             tolerance.atol + tolerance.rtol * std::max(std::abs(wanted), tolerance.typical);
    }
    if (!std::isnan(wanted)) return value == wanted;
    return std::isnan(value) && (!is_poison(type, got) || is_poison(type, expected));
  }
}

// The offset of the field's first wrong number, among the elements in `got`.
std::optional<std::size_t> first_wrong_offset(const Field& field, std::size_t stride, const FieldTolerance& tolerance,
                                              ByteView got, ByteView expected) {
  return with_element_type(field.type, [&]<class T>(T) -> std::optional<std::size_t> {
    for (std::size_t first = field.offset; first < got.size(); first += stride) {
      for (std::size_t at = first; at < first + field.count * sizeof(T); at += sizeof(T)) {
        if (!numbers_agree<T>(field.type, got.data() + at, expected.data() + at, tolerance)) return at;
      }
    }
    return std::nullopt;
  });
}

std::string number_text(ElementType type, const std::byte* at) {
  const char* note = is_poison(type, at) ? " (never written)" : "";
  return with_element_type(type, [&]<class T>(T) {
    const T value = load_element<T>(at, 0);
    if constexpr (std::is_integral_v<T>) {
      return fmt::format("{}{}", +value, note);
    } else {
      return fmt::format("{:.{}g}{}", static_cast<double>(value), sizeof(T) == 8 ? 17 : 9, note);
    }
  });
}

}  // namespace

std::size_t sample_step(const Segment& segment) {
  // Enough for a steady median, and few enough to fetch from a device one by one.
  constexpr std::size_t usual_samples = 4096;
  constexpr std::size_t usual_sample_bytes = std::size_t{4} << 20;
  const std::size_t samples = std::min(usual_samples, usual_sample_bytes / segment.element.size);
  // An odd step does not keep to one column of a matrix whose width is a power of two.
  return (segment.count / samples) | 1U;
}

std::vector<FieldTolerance> field_tolerances(const ElementLayout& element, ByteView samples,
                                             const Tolerance& tolerance) {
  std::vector<FieldTolerance> tolerances;
  for (const Field& field : element.fields) {
    FieldTolerance own;
    if (is_floating(field.type)) {
      own = {tolerance.rtol.value_or(usual_rtol(field.type)), tolerance.atol,
             typical_magnitude(field, element.size, samples)};
    }
    // One part of a complex number may be nothing but the other's rounding error.
    if (field.is_imaginary) own.typical = tolerances.back().typical = std::max(own.typical, tolerances.back().typical);
    tolerances.push_back(own);
  }
  return tolerances;
}

std::optional<Mismatch> first_mismatch(const ElementLayout& element, std::span<const FieldTolerance> tolerances,
                                       ByteView got, ByteView expected) {
  if (got.empty() || std::memcmp(got.data(), expected.data(), got.size()) == 0) return std::nullopt;
  std::optional<Mismatch> first;
  for (std::size_t i = 0; i < element.fields.size(); ++i) {
    const Field& field = element.fields[i];
    const ByteView earlier = first ? got.first(first->element * element.size) : got;
    const std::optional<std::size_t> at = first_wrong_offset(field, element.size, tolerances[i], earlier, expected);
    if (!at) continue;
    std::string path = field.path.empty() || field.path.starts_with('[') ? field.path : "." + field.path;
    if (field.count > 1) path += fmt::format("[{}]", (*at % element.size - field.offset) / size_of(field.type));
    first = {*at / element.size, fmt::format("{} is {}, expected {}", path, number_text(field.type, &got[*at]),
                                             number_text(field.type, &expected[*at]))};
  }
  return first;
}

bool holds_values(const ElementLayout& element, ByteView content) {
  for (std::size_t first = 0; first < content.size(); first += element.size) {
    for (const Field& field : element.fields) {
      for (std::size_t i = 0; i < field.count; ++i) {
        const std::byte* at = &content[first + field.offset + i * size_of(field.type)];
        if (!is_poison(field.type, at) && !std::isnan(number_at(field.type, at))) return true;
      }
    }
  }
  return false;
}

std::optional<std::string> compare(std::string_view name, ElementType type, ByteView got, ByteView expected,
                                   const Tolerance& tolerance) {
  if (got.size() != expected.size())
    return fmt::format("{} has {} bytes, expected {}", name, got.size(), expected.size());
  const Segment all{0, got.size() / size_of(type), element_layout(type)};
  Bytes samples;
  for (std::size_t i = 0, step = sample_step(all); i < all.count; i += step) {
    const ByteView sample = expected.subspan(i * all.element.size, all.element.size);
    samples.insert(samples.end(), sample.begin(), sample.end());
  }
  const auto mismatch = first_mismatch(all.element, field_tolerances(all.element, samples, tolerance), got, expected);
  if (!mismatch) return std::nullopt;
  return fmt::format("{}[{}]{}", name, mismatch->element, mismatch->description);
}

}  // namespace warpfit
