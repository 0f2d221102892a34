#include "data/numbers.hpp"

#include <algorithm>
#include <cmath>

#include "data/elements.hpp"

namespace warpfit {
namespace {

bool has_field(const BufferLayout& layout, bool (*is_wanted)(const Field&)) {
  return std::ranges::any_of(layout.segments, [is_wanted](const Segment& segment) {
    return std::ranges::any_of(segment.element.fields, is_wanted);
  });
}

}  // namespace

double number_at(ElementType type, const std::byte* at) {
  return with_element_type(type, [at]<class T>(T) { return static_cast<double>(load_element<T>(at, 0)); });
}

bool is_poison(ElementType type, const std::byte* at) {
  return std::all_of(at, at + size_of(type), [type](std::byte byte) { return byte == std::byte{poison_byte(type)}; });
}

bool is_quantity(const Field& field) {
  return field.type != ElementType::boolean && field.enumerators.empty() && !field.is_pointer;
}

bool holds_floats(const BufferLayout& layout) {
  return has_field(layout, [](const Field& field) { return is_floating(field.type); });
}

bool holds_quantities(const BufferLayout& layout) { return has_field(layout, is_quantity); }

std::vector<double> numbers_of(const Field& field, std::size_t stride, std::span<const std::byte> content) {
  std::vector<double> numbers;
  numbers.reserve(content.size() / stride * field.count);
  for (std::size_t at = field.offset; at < content.size(); at += stride) {
    for (std::size_t i = 0; i < field.count; ++i)
      numbers.push_back(number_at(field.type, &content[at + i * size_of(field.type)]));
  }
  return numbers;
}

std::vector<double> sorted_magnitudes(const std::vector<double>& numbers) {
  std::vector<double> magnitudes;
  for (const double number : numbers) {
    if (std::isfinite(number) && number != 0) magnitudes.push_back(std::abs(number));
  }
  std::ranges::sort(magnitudes);
  return magnitudes;
}

double median_magnitude(const std::vector<double>& numbers) {
  const std::vector<double> magnitudes = sorted_magnitudes(numbers);
  return magnitudes.empty() ? 0 : magnitudes[(magnitudes.size() - 1) / 2];
}

void Census::add(const ElementLayout& element, std::span<const std::byte> content) {
  for (std::size_t first = 0; first < content.size(); first += element.size) {
    for (const Field& field : element.fields) {
      for (std::size_t i = 0; i < field.count; ++i) {
        const std::byte* at = &content[first + field.offset + i * size_of(field.type)];
        ++numbers;
        if (is_poison(field.type, at)) {
          ++unwritten;
        } else if (std::isfinite(number_at(field.type, at))) {
          ++finite;
        }
      }
    }
  }
}

}  // namespace warpfit
