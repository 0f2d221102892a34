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

std::optional<double> drift_reference_ms(const Outcome& trial, std::optional<double> present_reference_ms) {
  const bool has_a_firm_time = trial.ok() && !trial.cut_short;
  if (!has_a_firm_time) return std::nullopt;
  const double usual_ms = trial.time_ms / trial.drift;
  if (!present_reference_ms) return usual_ms;
  // A GPU that is slowed may slow some variants more than others, so none of its times can serve as a yardstick.
  if (trial.throttled) return std::nullopt;
  return usual_ms < *present_reference_ms ? std::optional(usual_ms) : std::nullopt;
}

void DriftMonitor::watch(std::function<double()> run, double usual_ms) {
  run_ = std::move(run);
  usual_ms_ = usual_ms;
}

// One disturbed run must not pass for a slowdown, so it takes three slow ones in a row.
DriftMonitor::Speed DriftMonitor::check_speed() {
  constexpr int runs_to_agree = 3;
  double least_ratio = run_() / usual_ms_.value();
  for (int runs = 1; runs < runs_to_agree && least_ratio > noticeable_slowdown; ++runs) {
    least_ratio = std::min(least_ratio, run_() / usual_ms_.value());
  }
  since_check_ = {};
  slowdown_ = least_ratio > noticeable_slowdown ? least_ratio : 1;
  return last_known_speed();
}

// A cheap reference runs after every trial. A dear one takes at most a tenth of the time.
bool DriftMonitor::is_check_due() const {
  constexpr double least_gap_in_runs = 10;
  const double reference_ms = usual_ms_.value();
  if (reference_ms <= cheap_reference_ms) return true;
  return since_check_.ms() > least_gap_in_runs * reference_ms;
}

// A card that heats up again in every trial could stall the search, so all waits together get a share of its time.
bool DriftMonitor::may_wait_longer() const {
  constexpr double free_wait_s = 2;
  constexpr double share_of_time = 0.2;
  return waited_s_ < free_wait_s + share_of_time * age_.seconds();
}

void DriftMonitor::wait_for_recovery() {
  constexpr double first_pause_s = 0.05;
  constexpr int most_pauses = 5;  // Each twice as long as the last: 1.55 s in all.
  double pause_s = first_pause_s;
  for (int pauses = 0; pauses < most_pauses && may_wait_longer(); ++pauses) {
    pause_(pause_s);
    waited_s_ += pause_s;
    if (check_speed() == Speed::usual) return;
    pause_s *= 2;
  }
}

// A shared host's speed changes from one moment to the next and waiting does not help, so the two take turns.
Outcome DriftMonitor::sample_on_host(const SamplingGoal& goal, const TakeSample& take_sample) {
  const double usual_ms = usual_ms_.value();
  const bool reference_is_cheap = usual_ms <= cheap_reference_ms;
  std::vector<double> reference_ms;
  return take_samples(goal, [&](Outcome& outcome) {
    take_sample(outcome);
    if (!outcome.ok() || !reference_is_cheap) return;
    const bool is_contender = outcome.samples_ms.back() <= contender_ratio * usual_ms;
    if (!is_contender) return;
    reference_ms.push_back(run_());
    outcome.measure_ms += reference_ms.back();
    outcome.drift = median(reference_ms) / usual_ms;
  });
}

// A GPU's clock changes for seconds at a time, so one check after the samples is enough. Even a variant that seems
// hopeless is checked, since a slowdown may be what made it seem so.
Outcome DriftMonitor::sample_on_gpu(const SamplingGoal& goal, const TakeSample& take_sample) {
  const auto sample_at_known_speed = [&] {
    return take_samples(goal, [&](Outcome& outcome) {
      take_sample(outcome);
      outcome.drift = slowdown_;
    });
  };
  const Speed before = last_known_speed();
  Outcome outcome = sample_at_known_speed();
  const Speed after = is_check_due() ? check_speed() : before;

  const bool has_slowed_down = before == Speed::usual && after == Speed::slow;
  const bool has_recovered = before == Speed::slow && after == Speed::usual;
  if (has_slowed_down) wait_for_recovery();
  // The speed changed at some time among the samples, so they are discarded.
  if (has_slowed_down || has_recovered) outcome = sample_at_known_speed();

  outcome.drift = slowdown_;
  outcome.throttled = last_known_speed() == Speed::slow;
  return outcome;
}

Outcome DriftMonitor::take_checked_samples(const SamplingGoal& goal, const TakeSample& take_sample) {
  if (!usual_ms_ || goal.samples) return take_samples(goal, take_sample);
  return on_host_ ? sample_on_host(goal, take_sample) : sample_on_gpu(goal, take_sample);
}

}  // namespace warpfit
