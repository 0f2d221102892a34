// What is measured beside a winner that is already chosen and stored: other implementations, a plain copy, and energy.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tune/core/decision.hpp"
#include "tune/evaluator.hpp"
#include "workload/workload.hpp"

namespace warpfit {

struct ComparisonResult {
  std::string label;
  Trial trial;
};

struct SideMeasurements {
  // The times of the winner and the default in the same rounds as the baselines and the rivals.
  double winner_ms = 0;
  std::optional<double> default_ms;
  std::vector<ComparisonResult> baselines;  // A kernel family's textbook configurations.
  std::vector<ComparisonResult> rivals;     // Vendors' libraries, with those that failed or were not found.
  std::optional<double> copy_gb_per_s;
};

SideMeasurements measure_alternatives(const Job& job, const Workload& workload, const Profile& winner,
                                      Evaluator& evaluator, const Hints& hints, const StopToken& stop);

// Adds the slow meter's samples to trials that worked. False if the device has no sensor, and JobError if it has one
// that cannot be used.
bool add_slow_metrics(const std::vector<Trial*>& trials, const Metrics& metrics, Evaluator& evaluator,
                      const Hints& hints, const StopToken& stop);

}  // namespace warpfit
