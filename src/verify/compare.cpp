#include "verify/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/elements.hpp"
#include "data/numbers.hpp"

namespace warpfit {
namespace {

using ByteView = std::span<const std::byte>;

enum class Agreement : std::uint8_t {
  right,
  wrong,
  wrong_unless_rounding,  // A larger spread would excuse it.
};

// One number in each state.
struct ComparedFloat {
  double got = 0;
  double expected = 0;
  double start = 0;
  double spread = 0;
};

template <class T>
T number_or_zero(ByteView content, std::size_t at) {
  return content.empty() ? T{} : load_element<T>(content.data() + at, 0);
}

template <class T>
std::uint64_t distance_between(T a, T b) {
  return static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b));
}

template <class T>
Agreement integers_agree(T got, T expected, T spread, const FieldTolerance& tolerance) {
  const auto error = static_cast<double>(distance_between(got, expected));
  if (error <= tolerance.atol) return Agreement::right;
  if (!tolerance.on_perturbed_data) return Agreement::wrong;
  const bool is_unstable = spread == std::numeric_limits<T>::max();
  return is_unstable || error <= tolerance.atol + tolerance.spread_factor * static_cast<double>(spread)
             ? Agreement::right
             : Agreement::wrong_unless_rounding;
}

// What a number that is updated in place may be off by, before atol and its spread.
double allowed_in_place(const ComparedFloat& number, double scale, const FieldTolerance& tolerance) {
  const double change = std::abs(number.expected - number.start);
  // A change as small as the value's rounding still counts where the kernel's changes usually are that small.
  const bool is_real_change =
      change > tolerance.rounding * std::abs(number.start) || change >= tolerance.typical_change / 2;
  if (number.got == number.start && is_real_change) return tolerance.noise * scale;
  return tolerance.rtol * std::max(change, tolerance.typical_change) + (tolerance.rounding + tolerance.noise) * scale;
}

Agreement finite_floats_agree(const ComparedFloat& number, const FieldTolerance& tolerance) {
  const double error = std::abs(number.got - number.expected);
  const double scale = std::max(std::abs(number.expected), tolerance.typical);
  double allowed = tolerance.rtol * scale;
  if (tolerance.is_by_change() && std::isfinite(number.start))
    allowed = std::min(allowed, allowed_in_place(number, scale, tolerance));
  if (error <= tolerance.atol + allowed) return Agreement::right;

  const bool is_excusable =
      tolerance.on_perturbed_data || error <= tolerance.atol + tolerance.rtol * std::max(scale, tolerance.widest_scale);
  if (!is_excusable) return Agreement::wrong;
  const bool is_excused =
      std::isinf(number.spread) || error <= tolerance.atol + allowed + tolerance.spread_factor * number.spread;
  return is_excused ? Agreement::right : Agreement::wrong_unless_rounding;
}

Agreement non_finite_floats_agree(const ComparedFloat& number, bool got_poison, bool expected_poison,
                                  const FieldTolerance& tolerance) {
  const bool both_nan = std::isnan(number.got) && std::isnan(number.expected);
  if (number.got == number.expected || (both_nan && (!got_poison || expected_poison))) return Agreement::right;
  if (!tolerance.on_perturbed_data) return Agreement::wrong;
  // The reference broke down here, and how a NaN travels depends on the order of the operations.
  if (!expected_poison) return Agreement::right;
  return std::isinf(number.spread) ? Agreement::right : Agreement::wrong_unless_rounding;
}

template <class T>
Agreement numbers_agree(ElementType type, const ComparedBytes& bytes, std::size_t at, const FieldTolerance& tolerance) {
  const std::byte* got = bytes.got.data() + at;
  const std::byte* expected = bytes.expected.data() + at;
  if (std::memcmp(got, expected, sizeof(T)) == 0) return Agreement::right;
  if constexpr (std::is_integral_v<T>) {
    return integers_agree(load_element<T>(got, 0), load_element<T>(expected, 0), number_or_zero<T>(bytes.spread, at),
                          tolerance);
  } else {
    const ComparedFloat number{.got = static_cast<double>(load_element<T>(got, 0)),
                               .expected = static_cast<double>(load_element<T>(expected, 0)),
                               .start = static_cast<double>(number_or_zero<T>(bytes.start, at)),
                               .spread = static_cast<double>(number_or_zero<T>(bytes.spread, at))};
    if (std::isfinite(number.expected)) return finite_floats_agree(number, tolerance);
    return non_finite_floats_agree(number, is_poison(type, got), is_poison(type, expected), tolerance);
  }
}

struct Disagreement {
  std::size_t offset = 0;
  Agreement agreement = Agreement::wrong;
};

// The field's first number that is not right, before the byte `end`.
std::optional<Disagreement> first_disagreement(const Field& field, std::size_t stride, const FieldTolerance& tolerance,
                                               const ComparedBytes& bytes, std::size_t end) {
  return with_element_type(field.type, [&]<class T>(T) -> std::optional<Disagreement> {
    for (std::size_t first = field.offset; first < end; first += stride) {
      for (std::size_t at = first; at < first + field.count * sizeof(T); at += sizeof(T)) {
        const Agreement agreement = numbers_agree<T>(field.type, bytes, at, tolerance);
        if (agreement != Agreement::right) return Disagreement{at, agreement};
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

std::string describe(const Field& field, std::size_t stride, const FieldTolerance& tolerance,
                     const ComparedBytes& bytes, std::size_t at) {
  std::string path = field.path.empty() || field.path.starts_with('[') ? field.path : "." + field.path;
  if (field.count > 1) path += fmt::format("[{}]", (at % stride - field.offset) / size_of(field.type));
  const std::string got = number_text(field.type, &bytes.got[at]);
  std::string text = fmt::format("{} is {}, expected {}", path, got, number_text(field.type, &bytes.expected[at]));
  if (!tolerance.is_by_change()) return text;
  const std::string start = number_text(field.type, &bytes.start[at]);
  return text + (start == got ? " (it was left as it started)" : " (it started as " + start + ")");
}

// The largest value of the type stands for a number that could be anything.
template <class T>
T move_of(ElementType type, const ComparedBytes& bytes, ByteView jittered_start, std::size_t at, bool by_change) {
  const std::byte* jittered = bytes.got.data() + at;
  const std::byte* expected = bytes.expected.data() + at;
  if constexpr (std::is_integral_v<T>) {
    const std::uint64_t distance = distance_between(load_element<T>(jittered, 0), load_element<T>(expected, 0));
    return static_cast<T>(std::min<std::uint64_t>(distance, std::numeric_limits<T>::max()));
  } else {
    const auto value = [at](ByteView content) { return static_cast<double>(number_or_zero<T>(content, at)); };
    double move = value(bytes.got) - value(bytes.expected);
    if (!std::isfinite(move)) {
      const bool is_alike = std::isfinite(value(bytes.got)) == std::isfinite(value(bytes.expected)) &&
                            is_poison(type, jittered) == is_poison(type, expected);
      return static_cast<T>(is_alike ? 0 : std::numeric_limits<double>::infinity());
    }
    if (by_change && std::isfinite(value(bytes.start))) move -= value(jittered_start) - value(bytes.start);
    return static_cast<T>(std::abs(move));
  }
}

}  // namespace

std::optional<Mismatch> first_mismatch(const ElementLayout& element, std::span<const FieldTolerance> tolerances,
                                       const ComparedBytes& bytes) {
  if (bytes.got.empty() || std::memcmp(bytes.got.data(), bytes.expected.data(), bytes.got.size()) == 0)
    return std::nullopt;
  std::optional<Mismatch> first;
  for (std::size_t i = 0; i < element.fields.size(); ++i) {
    const Field& field = element.fields[i];
    const std::size_t end = first ? first->element * element.size : bytes.got.size();
    const std::optional<Disagreement> found = first_disagreement(field, element.size, tolerances[i], bytes, end);
    if (!found) continue;
    first = {.element = found->offset / element.size,
             .description = describe(field, element.size, tolerances[i], bytes, found->offset),
             .may_be_rounding = found->agreement == Agreement::wrong_unless_rounding && bytes.spread.empty()};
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
  const auto mismatch =
      first_mismatch(all.element, field_tolerances(all.element, {.expected = samples}, tolerance), {got, expected});
  if (!mismatch) return std::nullopt;
  return fmt::format("{}[{}]{}", name, mismatch->element, mismatch->description);
}

void widen_spread(const ElementLayout& element, std::span<const FieldTolerance> tolerances, const ComparedBytes& bytes,
                  ByteView jittered_start, std::span<std::byte> spread) {
  for (std::size_t i = 0; i < element.fields.size(); ++i) {
    const Field& field = element.fields[i];
    with_element_type(field.type, [&]<class T>(T) {
      for (std::size_t first = field.offset; first < spread.size(); first += element.size) {
        for (std::size_t at = first; at < first + field.count * sizeof(T); at += sizeof(T)) {
          const T move = move_of<T>(field.type, bytes, jittered_start, at, tolerances[i].is_by_change());
          const T so_far = load_element<T>(spread.data() + at, 0);
          if (static_cast<double>(move) > static_cast<double>(so_far)) store_element(spread.data() + at, 0, move);
        }
      }
    });
  }
}

}  // namespace warpfit
