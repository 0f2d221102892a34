// The numbers in a buffer's bytes, as doubles, for taking their measure.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "data/buffer_layout.hpp"

namespace warpfit {

double number_at(ElementType type, const std::byte* at);
// Whether nothing has written the number since it was poisoned.
bool is_poison(ElementType type, const std::byte* at);
// Whether a field counts or measures something, unlike a flag, an enumerator or an address.
bool is_quantity(const Field& field);
// Whether any field of the buffer does.
bool holds_floats(const BufferLayout& layout);
bool holds_quantities(const BufferLayout& layout);

// Those of one field, in the elements of `stride` bytes that `content` holds.
std::vector<double> numbers_of(const Field& field, std::size_t stride, std::span<const std::byte> content);
// Both leave out zeros, NaNs and infinities. With nothing left, the median is 0.
std::vector<double> sorted_magnitudes(const std::vector<double>& numbers);
double median_magnitude(const std::vector<double>& numbers);

// What the numbers of some elements hold.
struct Census {
  std::size_t numbers = 0;
  std::size_t unwritten = 0;
  std::size_t finite = 0;  // Among those that are written.

  void add(const ElementLayout& element, std::span<const std::byte> content);
};

}  // namespace warpfit
