// Collects a Footprint from the accesses and loops that the trace of a kernel meets.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "scaffold/bounds.hpp"
#include "scaffold/footprint.hpp"

namespace warpfit::scaffold {

class FootprintLog {
 public:
  FootprintLog(Bounds& bounds, const FoldedAxes& folded);

  // "threadIdx", "blockIdx", "blockDim" or "gridDim".
  Polynomial launch_value(std::string_view name, std::size_t axis);
  // `offset` is in bytes, and is nothing where it is not known.
  void access(const std::string& region, const std::optional<Polynomial>& offset, std::size_t bytes, bool writes,
              const Conditions& conditions);
  void note_equality(const Polynomial& a, const Polynomial& b);
  // Of min() or max(), which test one operand against the other as a comparison does.
  void note_clamp(const Polynomial& a, const Polynomial& b);
  // For a region that a pointer may have meant in place of another.
  void add_uses(const std::string& from, const std::string& to);
  // `turn` counts from 0, and `conditions` hold inside the body.
  void enter_loop(const Polynomial& turn, const Conditions& conditions);
  void leave_loop(const Polynomial& turn);

  Footprint& footprint() { return footprint_; }

 private:
  Polynomial estimated(Polynomial value);
  void note_symbols(const Polynomial& offset, const Conditions& conditions);
  void note_strides(const Polynomial& offset, RegionUse& use);
  std::size_t depth_of(const std::string& position) const;
  void note_tested_coordinate(const Polynomial& test);
  // `offset` is in elements here.
  void note_axis(std::size_t axis, const Polynomial& offset, const Conditions& conditions);
  void note_index_data(const Polynomial& offset, RegionUse& target, bool writes);

  Bounds& bounds_;
  std::array<std::string, axis_count> block_index_;
  std::array<std::string, axis_count> thread_index_;
  std::array<bool, axis_count> has_thread_step_{};
  std::array<bool, axis_count> has_written_stride_{};
  std::vector<Polynomial> turns_;
  std::map<std::string, Polynomial> turns_by_counter_;
  Conditions loop_conditions_;
  Footprint footprint_;
};

}  // namespace warpfit::scaffold
