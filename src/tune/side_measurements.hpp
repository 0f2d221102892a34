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
  std::string why_no_energy;
};

SideMeasurements measure_alternatives(const Job& job, const Workload& workload, const Profile& winner,
                                      Evaluator& evaluator, const Hints& hints, const StopToken& stop);

// Adds the slow meter's samples to the winner and the default. Throws JobError where the device has no usable sensor.
void add_slow_metrics(const Job& job, Profile& profile, Evaluator& evaluator, const Hints& hints,
                      const StopToken& stop);

}  // namespace warpfit
