#include "verify/combined_result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "data/elements.hpp"
#include "data/numbers.hpp"

namespace warpfit {
namespace {

constexpr std::size_t combined_number_bytes = sizeof(double);

// The element's fields, with each array divided into its numbers.
std::vector<Field> single_numbers(const ElementLayout& element) {
  std::vector<Field> numbers;
  for (const Field& field : element.fields) {
    for (std::size_t i = 0; i < field.count; ++i) {
      Field& number = numbers.emplace_back(field);
      number.offset += i * size_of(field.type);
      number.count = 1;
      if (field.count > 1) number.path += fmt::format("[{}]", i);
    }
  }
  return numbers;
}

// An integer can equal its poison by chance, so only an element that is poison in all its fields counts.
bool is_unwritten(const ElementLayout& element, const std::byte* at) {
  return std::ranges::all_of(element.fields,
                             [at](const Field& field) { return is_poison(field.type, at + field.offset); });
}

std::optional<std::size_t> first_unwritten(const ElementLayout& element, std::span<const std::byte> partials) {
  for (std::size_t at = 0; at < partials.size(); at += element.size) {
    if (is_unwritten(element, &partials[at])) return at / element.size;
  }
  return std::nullopt;
}

// Integers wrap round, as they do on a device, and a NaN stays.
template <class T>
T combine_two(Combine combine, T so_far, T next) {
  if constexpr (std::is_integral_v<T>) {
    if (combine == Combine::sum)
      return static_cast<T>(static_cast<std::uint64_t>(so_far) + static_cast<std::uint64_t>(next));
  } else {
    if (combine == Combine::sum || std::isnan(next)) return so_far + next;
  }
  return combine == Combine::min ? std::min(so_far, next) : std::max(so_far, next);
}

// Terms of either sign may cancel, and the rounding errors of their sum are then on this scale.
double root_sum_of_squares(const std::vector<double>& terms) {
  double root = 0;
  for (const double term : terms) root = std::isfinite(term) ? std::hypot(root, term) : root;
  return root;
}

const char* combined_value_name(Combine combine) {
  if (combine == Combine::sum) return "sum";
  return combine == Combine::min ? "minimum" : "maximum";
}

}  // namespace

CombinedResult::CombinedResult(std::string name, Combine combine, ElementLayout element,
                               std::span<const std::byte> partials, const Tolerance& tolerance, const Judging& judging)
    : name_(std::move(name)), combine_(combine), element_(std::move(element)) {
  element_.fields = single_numbers(element_);
  value_ = {element_.name, element_.fields.size() * combined_number_bytes, element_.fields};
  tolerances_ = field_tolerances(element_, {.expected = partials}, tolerance, judging);
  for (std::size_t i = 0; i < value_.fields.size(); ++i) {
    value_.fields[i].offset = i * combined_number_bytes;
    if (!is_floating(value_.fields[i].type)) continue;
    value_.fields[i].type = ElementType::f64;
    tolerances_[i].typical =
        combine == Combine::sum ? root_sum_of_squares(numbers_of(element_.fields[i], element_.size, partials)) : 0;
  }
  expected_ = combined(partials);
  has_values_ = holds_values(value_, expected_);
  has_spare_room_ = first_unwritten(element_, partials).has_value();
}

Bytes CombinedResult::combined(std::span<const std::byte> partials) const {
  Bytes value(value_.size);
  for (std::size_t i = 0; i < element_.fields.size(); ++i) {
    const Field& field = element_.fields[i];
    std::byte* result = &value[i * combined_number_bytes];
    std::memset(result, poison_byte(field.type), combined_number_bytes);
    with_element_type(field.type, [&]<class T>(T) {
      using Wide = std::conditional_t<std::is_integral_v<T>, T, double>;
      std::optional<Wide> so_far;
      for (std::size_t at = 0; at < partials.size(); at += element_.size) {
        if (is_unwritten(element_, &partials[at])) continue;
        const auto next = static_cast<Wide>(load_element<T>(&partials[at + field.offset], 0));
        so_far = so_far ? combine_two(combine_, *so_far, next) : next;
      }
      if (so_far) store_element(result, 0, *so_far);
    });
  }
  return value;
}

std::optional<ResultFault> CombinedResult::check(std::span<const std::byte> partials) const {
  // The program reads every partial result, and a minimum seldom shows that one is missing.
  if (const auto missing = has_spare_room_ ? std::nullopt : first_unwritten(element_, partials))
    return ResultFault{fmt::format("the partial result {}[{}] was never written", name_, *missing)};
  const Bytes got = combined(partials);
  const auto mismatch = first_mismatch(value_, tolerances_, {.got = got, .expected = expected_, .spread = spread_});
  if (!mismatch) return std::nullopt;
  return ResultFault{fmt::format("the {} of {}{}", combined_value_name(combine_), name_, mismatch->description),
                     mismatch->may_be_rounding};
}

void CombinedResult::add_jittered_result(std::span<const std::byte> partials) {
  spread_.resize(value_.size);
  const Bytes got = combined(partials);
  widen_spread(value_, tolerances_, {.got = got, .expected = expected_}, {}, spread_);
}

}  // namespace warpfit
