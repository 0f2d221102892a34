#include "verify/element_order.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "data/elements.hpp"

namespace warpfit {
namespace {

struct SortedNumber {
  ElementType type;
  std::size_t offset;

  // It rises with the number's value, and gives every NaN a place too.
  std::int64_t key(const std::byte* element) const {
    return with_element_type(type, [at = element + offset]<class T>(T) {
      const T value = load_element<T>(at, 0);
      if constexpr (std::is_integral_v<T>) {
        return static_cast<std::int64_t>(value);
      } else {
        const auto bits = std::bit_cast<std::int64_t>(static_cast<double>(value));
        return bits < 0 ? bits ^ INT64_MAX : bits;
      }
    });
  }
};

std::vector<SortedNumber> numbers_in_sorting_order(const ElementLayout& element) {
  std::vector<SortedNumber> numbers;
  for (const Field& field : element.fields) {
    for (std::size_t i = 0; i < field.count; ++i)
      numbers.push_back({field.type, field.offset + i * size_of(field.type)});
  }
  std::ranges::stable_partition(numbers, [](const SortedNumber& number) { return !is_floating(number.type); });
  return numbers;
}

}  // namespace

Bytes sorted_elements(const ElementLayout& element, std::span<const std::byte> content) {
  const std::vector<SortedNumber> numbers = numbers_in_sorting_order(element);
  // The first number's key lies beside each element, since it settles most comparisons.
  std::vector<std::pair<std::int64_t, const std::byte*>> order;
  order.reserve(content.size() / element.size);
  for (std::size_t at = 0; at < content.size(); at += element.size)
    order.emplace_back(numbers.front().key(&content[at]), &content[at]);
  std::ranges::sort(order, [&numbers](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    for (const SortedNumber& number : std::span(numbers).subspan(1)) {
      if (const auto comparison = number.key(a.second) <=> number.key(b.second); comparison != 0) return comparison < 0;
    }
    return false;
  });
  Bytes sorted;
  sorted.reserve(content.size());
  for (const auto& entry : order) sorted.insert(sorted.end(), entry.second, entry.second + element.size);
  return sorted;
}

}  // namespace warpfit
