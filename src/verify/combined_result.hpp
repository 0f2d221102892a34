// The value of a reduction that leaves one partial result for each block. Variants differ in how many they leave.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "verify/compare.hpp"

namespace warpfit {

// Each number of an element is combined by itself, so a struct may hold several reductions of one kind.
class CombinedResult {
 public:
  // `partials` are the reference's.
  CombinedResult(std::string name, Combine combine, ElementLayout element, std::span<const std::byte> partials,
                 const Tolerance& tolerance, const Judging& judging);

  std::optional<ResultFault> check(std::span<const std::byte> partials) const;
  // False if all that is expected is unwritten or NaN, so that every variant would pass.
  bool has_values() const { return has_values_; }
  // `partials` are what the reference made of jittered data.
  void add_jittered_result(std::span<const std::byte> partials);

 private:
  Bytes combined(std::span<const std::byte> partials) const;

  std::string name_;
  Combine combine_;
  ElementLayout element_;
  ElementLayout value_;  // The combined value: one field for each number of an element, with floats as doubles.
  std::vector<FieldTolerance> tolerances_;
  Bytes expected_;
  Bytes spread_;
  bool has_values_ = false;
  bool has_spare_room_ = false;  // The reference leaves some elements unwritten, and so may a variant.
};

}  // namespace warpfit
