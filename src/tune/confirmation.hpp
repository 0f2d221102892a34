// The search's best time is the luckiest of many. Confirmation measures afresh, and only its figures are published.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tune/evaluator.hpp"
#include "tune/trial_log.hpp"

namespace warpfit {

struct BaselineResult {
  std::string label;
  Trial trial;
};

struct Verdict {
  Profile chosen;  // This run's answer.
  // The stored profile with fresh figures, where it lies outside this run's space and was not beaten.
  std::optional<Profile> kept;
  std::vector<BaselineResult> baselines;
  std::vector<BaselineResult> rivals;
  std::optional<double> copy_gb_per_s;
};

// A heat among the five leaders picks the challenger. A final, with samples of its own, sets it against the default and
// the stored profile, and either stays unless it is beaten beyond noise. Nothing if no configuration works.
std::optional<Verdict> confirm(const Job& job, Evaluator& evaluator, TrialLog& log,
                               const std::optional<Profile>& incumbent);

Profile profile_of(const Job& job, const TrialLog& log, Trial best);

}  // namespace warpfit
