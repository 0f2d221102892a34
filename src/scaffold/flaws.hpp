// What is wrong with a trial run, if it is judged as a launch that a real program might make.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "scaffold/sized_sketch.hpp"
#include "scaffold/trial_run.hpp"

namespace warpfit::scaffold {

// A part of a sketch that can be chosen otherwise.
enum class Choice : std::uint8_t { block, strides, integers, data, settings };

struct Flaw {
  std::string what;  // A clause about the run: "it changes no buffer".
  double weight = 0;
  // Real kernels have the other flaws too, so those only say that a better sketch may exist.
  bool rules_out_launch = false;
  std::set<Choice> remedies;
};

// The weightiest first.
std::vector<Flaw> flaws_of(const SizedSketch& sized, const TrialRun& run);

}  // namespace warpfit::scaffold
