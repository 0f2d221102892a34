// What is measured beside a winner that is already chosen and stored: other implementations, a plain copy, and meters.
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

// Adds the samples of the meters that were `asked` for, and of those that a formula needs, to trials that worked and
// lack them. Returns the meters that it used. Throws JobError if a sensor is missing or cannot be used.
Meters add_metered_metrics(const std::vector<Trial*>& trials, const Meters& asked, const Metrics& metrics,
                           Evaluator& evaluator, const Hints& hints, const StopToken& stop);

}  // namespace warpfit
