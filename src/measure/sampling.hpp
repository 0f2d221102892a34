// How many samples a variant gets, alone in a search or side by side in a comparison.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/meter_kind.hpp"
#include "core/objective.hpp"
#include "core/outcome.hpp"

namespace warpfit {

// For an objective that needs more than time.
struct MeteredGoal {
  Meters meters;
  Objective objective;
  std::optional<double> best_cost;
};

struct SamplingGoal {
  std::optional<double> best_ms;  // The time to beat.
  std::optional<int> samples;     // Exactly so many instead.
  std::optional<MeteredGoal> metered;
};

// Runs the variant, and adds the sample to the outcome or makes it a failure. It adds to `measure_ms` what that took.
using TakeSample = std::function<void(Outcome&)>;

// Samples go where they matter: one or two far behind the best, up to 30 close to it.
Outcome take_samples(const SamplingGoal& goal, const TakeSample& take_sample);
// One sample for a variant that is clearly behind the best, and three for the others.
void take_metered_samples(const MeteredGoal& goal, Outcome& outcome, const TakeSample& take_sample);

struct ComparisonRules {
  int least_rounds = 6;
  int most_rounds = 30;
  double seconds = 1;  // Past the least, no round starts later than this.
  // Verify before the rounds, and check the last timed run. Otherwise only what this worker has not yet verified is.
  bool verify_again = true;
  Meters meters;             // Each gives a sample in every turn.
  bool with_rivals = false;  // A lone variant then gets no rounds, unless a vendor's library joins it.
  bool with_copy = false;
};

struct ComparedVariant {
  std::string name;  // Of a vendor's library.
  Outcome outcome;
  int rounds = 0;  // The outcome has one sample for each. A recording has none, and its samples are not paired.

  void add_round(const Sample& sample) {
    outcome.add(sample);
    ++rounds;
  }
};

struct Comparison {
  std::vector<ComparedVariant> variants;
  std::vector<ComparedVariant> rivals;
  std::optional<double> copy_gb_per_s;  // What the device moves in a plain copy.
};

// Gives each variant one turn a round, in a new order each time, so that drift and neighbours favour none.
void run_rounds(std::size_t variants, const ComparisonRules& rules, const std::function<void(std::size_t)>& take_turn,
                const std::function<void()>& before_last_round = {});

}  // namespace warpfit
