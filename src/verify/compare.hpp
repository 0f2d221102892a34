// Whether results agree with a reference.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/problem.hpp"
#include "data/buffer_layout.hpp"

namespace warpfit {

// A finite float passes if |got - expected| <= atol + rtol * max(|expected|, typical), so that neither tiny data nor
// cancellation misleads. NaN and infinity pass only where they are expected, and integers must be equal.
struct FieldTolerance {
  double rtol = 0;
  double atol = 0;
  double typical = 0;

  bool is_exact() const { return rtol == 0 && atol == 0; }
};

// The typical magnitudes of a segment are taken from its elements 0, step, 2 * step and so on.
std::size_t sample_step(const Segment& segment);
// One for each field. `samples` are those elements of the expected content, side by side.
std::vector<FieldTolerance> field_tolerances(const ElementLayout& element, std::span<const std::byte> samples,
                                             const Tolerance& tolerance);

struct Mismatch {
  std::size_t element = 0;
  std::string description;  // What follows the element's index: ".id is 4, expected 3".
};

std::optional<Mismatch> first_mismatch(const ElementLayout& element, std::span<const FieldTolerance> tolerances,
                                       std::span<const std::byte> got, std::span<const std::byte> expected);
// Whether any field of these elements was written with something other than NaN.
bool holds_values(const ElementLayout& element, std::span<const std::byte> content);

// The first disagreement of two arrays of numbers on the host, with the array's name, the index and both values.
std::optional<std::string> compare(std::string_view name, ElementType type, std::span<const std::byte> got,
                                   std::span<const std::byte> expected, const Tolerance& tolerance);

}  // namespace warpfit
