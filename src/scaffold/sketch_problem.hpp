// A sketch as a Problem, with each guess marked.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "scaffold/sized_sketch.hpp"
#include "scaffold/trial_run.hpp"

namespace warpfit::scaffold {

// `run` settles the roles. Without one, every buffer that the kernel may write starts from a fill, as a trial run
// needs. It has no parameters.
Problem problem_of(const SizedSketch& sized, const TrialRun* run = nullptr);

// What the kernel's indexes and the trial runs say of a buffer, a local array or dynamic shared memory. All in bytes.
struct RegionExtent {
  std::vector<Polynomial> ends;  // From the pointer that the kernel is given. The largest counts.
  Polynomial margin;             // Before that pointer.
  bool is_guess = false;
};
RegionExtent extent_of(const SizedSketch& sized, const std::string& region);

// Whether all threads write to the same few places, as they do to report an error. Which of them wins is chance.
bool is_error_flag(const RegionUse& use, const BufferTouches& touches, bool sees_reads);
// See TrialOptions::totals.
std::set<std::string> totals_of(const SizedSketch& sized);

}  // namespace warpfit::scaffold
