// Which parameters matter in one case, judged from the trials that there are.
#pragma once

#include <optional>
#include <vector>

#include "analysis/study.hpp"

namespace warpfit {

struct LevelEffect {
  char32_t level = 0;
  std::size_t trials = 0;  // Those that ran.
  double best_ms = 0;
  double median_ms = 0;
};

struct Effect {
  std::size_t factor = 0;
  // The share of the variance of log time that this parameter explains alone, from 0 to 1: omega squared, which
  // unlike a plain ratio does not flatter a parameter that has many values and few trials. It is unknown
  // where too few trials share a value to tell the parameter's effect from everything else.
  std::optional<double> importance;
  std::vector<LevelEffect> levels;  // Rising.

  // By the best time reached with the value.
  const LevelEffect& best() const;
  const LevelEffect& worst() const;
};

// For each parameter that ran with several values, the most important first.
std::vector<Effect> parameter_effects(const Study& study, const Case& one);

}  // namespace warpfit
