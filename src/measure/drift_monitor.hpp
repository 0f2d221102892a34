// Notices that a device's speed has changed, by running the best variant so far again. That is the drift reference.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "measure/sampling.hpp"
#include "system/stopwatch.hpp"

namespace warpfit {

// The time that this trial would have as the new drift reference, if it should become that.
std::optional<double> drift_reference_ms(const Outcome& trial, std::optional<double> present_reference_ms);

// It never rescales a time. Samples that a slowed GPU gave are discarded, and taken again once it has recovered. Where
// waiting does not help, the times are reported as measured, with the slowdown beside them as Outcome::drift.
class DriftMonitor {
 public:
  // `pause` waits for some seconds.
  DriftMonitor(bool on_host, std::function<void(double)> pause) : on_host_(on_host), pause_(std::move(pause)) {}

  // `run` times the reference once, in milliseconds.
  void watch(std::function<double()> run, double usual_ms);
  void forget() { usual_ms_.reset(); }
  std::optional<double> usual_ms() const { return usual_ms_; }

  // take_samples(), with the device's speed checked.
  Outcome take_checked_samples(const SamplingGoal& goal, const TakeSample& take_sample);

 private:
  enum class Speed : std::uint8_t { usual, slow };

  // Runs the reference, and brings `slowdown_` up to date.
  Speed check_speed();
  Speed last_known_speed() const { return slowdown_ > 1 ? Speed::slow : Speed::usual; }
  bool is_check_due() const;
  bool may_wait_longer() const;
  void wait_for_recovery();
  Outcome sample_on_host(const SamplingGoal& goal, const TakeSample& take_sample);
  Outcome sample_on_gpu(const SamplingGoal& goal, const TakeSample& take_sample);

  bool on_host_;
  std::function<void(double)> pause_;
  std::function<double()> run_;
  std::optional<double> usual_ms_;
  double slowdown_ = 1;  // At the last check; exactly 1 unless it was noticeable.
  Stopwatch since_check_;
  Stopwatch age_;
  double waited_s_ = 0;
};

}  // namespace warpfit
