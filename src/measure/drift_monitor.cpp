#include "measure/drift_monitor.hpp"

#include <algorithm>

#include "core/statistics.hpp"

namespace warpfit {
namespace {

// A GPU's runs differ by a few percent, and a fifth more is beyond noise.
constexpr double noticeable_slowdown = 1.2;
// Beyond this ratio to the reference, drift changes no decision.
constexpr double contender_ratio = 3;
// A reference that takes longer is too dear to run for every trial.
constexpr double cheap_reference_ms = 100;

}  // namespace

// A GPU that is slowed may slow some variants more than others, so none of its times can serve as a yardstick.
std::optional<double> drift_reference_ms(const Outcome& trial, std::optional<double> present_reference_ms) {
  if (!trial.ok() || trial.cut_short || (trial.throttled && present_reference_ms)) return std::nullopt;
  const double usual_ms = trial.time_ms / trial.drift;
  return !present_reference_ms || usual_ms < *present_reference_ms ? std::optional(usual_ms) : std::nullopt;
}

void DriftMonitor::watch(std::function<double()> run, double usual_ms) {
  run_ = std::move(run);
  usual_ms_ = usual_ms;
}

// One disturbed run must not pass for a slowdown, so it takes three slow ones in a row.
double DriftMonitor::slowdown_now() {
  constexpr int runs_to_agree = 3;
  double ratio = run_() / usual_ms_.value();
  for (int runs = 1; runs < runs_to_agree && ratio > noticeable_slowdown; ++runs)
    ratio = std::min(ratio, run_() / usual_ms_.value());
  since_check_ = {};
  return slowdown_ = ratio > noticeable_slowdown ? ratio : 1;
}

// A card that heats up again in every trial could stall the search, so all waits together get a share of its time.
void DriftMonitor::wait_for_recovery() {
  constexpr double first_pause_s = 0.05;
  constexpr int most_pauses = 5;  // Each twice as long as the last: 1.55 s in all.
  constexpr double free_wait_s = 2;
  constexpr double share_of_time = 0.2;
  double pause_s = first_pause_s;
  for (int pauses = 0; pauses < most_pauses && waited_s_ < free_wait_s + share_of_time * age_.seconds(); ++pauses) {
    pause_(pause_s);
    waited_s_ += pause_s;
    pause_s *= 2;
    if (slowdown_now() == 1) return;
  }
}

// A shared host's speed changes from one moment to the next and waiting does not help, so the two take turns.
Outcome DriftMonitor::sample_on_host(const SamplingGoal& goal, const TakeSample& take_sample) {
  std::vector<double> reference_ms;
  return take_samples(goal, [&](Outcome& outcome) {
    take_sample(outcome);
    if (usual_ms_ > cheap_reference_ms || outcome.samples_ms.back() > contender_ratio * usual_ms_.value()) return;
    outcome.measure_ms += reference_ms.emplace_back(run_());
    outcome.drift = median(reference_ms) / usual_ms_.value();
  });
}

// A GPU's clock changes for seconds at a time, so one check after the samples is enough.
Outcome DriftMonitor::sample_on_gpu(const SamplingGoal& goal, const TakeSample& take_sample) {
  // Checks of a dear reference take at most a tenth of the time.
  constexpr double least_gap_in_runs = 10;
  const auto sample_at_known_speed = [&] {
    return take_samples(goal, [&](Outcome& outcome) {
      take_sample(outcome);
      outcome.drift = slowdown_;
    });
  };
  Outcome outcome = sample_at_known_speed();
  const bool is_due = usual_ms_ <= cheap_reference_ms || since_check_.ms() > least_gap_in_runs * usual_ms_.value();
  const bool was_slow = slowdown_ > 1;
  // Even a variant that seems hopeless is checked, since a slowdown may be what made it seem so.
  if (is_due && (slowdown_now() > 1) != was_slow) {
    if (!was_slow) wait_for_recovery();
    outcome = sample_at_known_speed();
  }
  outcome.drift = slowdown_;
  outcome.throttled = slowdown_ > 1;
  return outcome;
}

Outcome DriftMonitor::take_checked_samples(const SamplingGoal& goal, const TakeSample& take_sample) {
  if (!usual_ms_ || goal.samples) return take_samples(goal, take_sample);
  return on_host_ ? sample_on_host(goal, take_sample) : sample_on_gpu(goal, take_sample);
}

}  // namespace warpfit
