// Whether results agree with a reference, judged on the host.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "verify/tolerance.hpp"

namespace warpfit {

// Why a run is wrong.
struct ResultFault {
  std::string message;
  bool may_be_rounding = false;  // A spread that has not been measured yet could excuse it.
};

// The same elements in each state.
struct ComparedBytes {
  std::span<const std::byte> got;
  std::span<const std::byte> expected;
  std::span<const std::byte> start;   // Needed only for fields that are judged by their change.
  std::span<const std::byte> spread;  // Empty until it is measured.
};

struct Mismatch {
  std::size_t element = 0;
  std::string description;  // What follows the element's index: ".id is 4, expected 3".
  bool may_be_rounding = false;
};

std::optional<Mismatch> first_mismatch(const ElementLayout& element, std::span<const FieldTolerance> tolerances,
                                       const ComparedBytes& bytes);
// Whether any field of these elements was written with something other than NaN.
bool holds_values(const ElementLayout& element, std::span<const std::byte> content);

// The first disagreement of two arrays of numbers on the host, with the array's name, the index and both values.
std::optional<std::string> compare(std::string_view name, ElementType type, std::span<const std::byte> got,
                                   std::span<const std::byte> expected, const Tolerance& tolerance);

// Raises each number of `spread` to how far the reference moved from `bytes.expected` when its data was jittered, which
// gave `bytes.got`. Where the number is judged by its change, the move of its start to `jittered_start` is not counted.
void widen_spread(const ElementLayout& element, std::span<const FieldTolerance> tolerances, const ComparedBytes& bytes,
                  std::span<const std::byte> jittered_start, std::span<std::byte> spread);

}  // namespace warpfit
