// How many samples a variant gets, alone in a search or side by side in a comparison.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/outcome.hpp"

namespace warpfit {

struct SamplingGoal {
  std::optional<double> best_ms;  // The time to beat.
  std::optional<int> samples;     // Exactly so many instead.
};

enum class Sampling : std::uint8_t { more, enough, cut_short };

// Samples go where they matter: one or two far behind the best, up to 30 close to it.
Sampling judge_samples(std::span<const double> samples_ms, const SamplingGoal& goal, double spent_ms);

struct TimedSample {
  double ms = 0;
  double slowdown = 1;  // Of the device at that moment, where that was measured.
  double extra_ms = 0;  // What measuring it took.
};

// Calls `sample` until there are enough. The outcome's time is corrected for the slowdowns; its samples are not.
Outcome take_samples(const SamplingGoal& goal, const std::function<TimedSample()>& sample);

struct ComparisonRules {
  int least_rounds = 6;
  int most_rounds = 30;
  double seconds = 1;  // Past the least, no round starts later than this.
  bool with_rivals = false;
  bool with_copy = false;
};

struct ComparedVariant {
  std::string name;
  Outcome outcome;                    // With one sample for each round.
  std::vector<NamedValues> counters;  // Of each round.

  void add_sample(double ms, NamedValues round_counters);
};

struct Comparison {
  std::vector<ComparedVariant> variants;
  std::vector<ComparedVariant> rivals;
  std::optional<double> copy_gb_per_s;  // What the device moves in a plain copy.
};

// Gives each compared one turn a round, in a new order each time, so that drift and neighbours favour nobody.
void run_rounds(std::size_t variants, const ComparisonRules& rules, const std::function<void(std::size_t)>& take_turn);

}  // namespace warpfit
