// A stand-in for an energy counter: it steps, lags and wraps as the real ones are documented to.
#pragma once

#include <algorithm>
#include <cmath>

namespace warpfit::testing {

struct SteppingCounter {
  double step_s = 0.1;
  double phase_s = 0;  // When it first steps.
  double lag_s = 0;    // How old the energy is that a step shows.
  double idle_watts = 60;
  double load_watts = 300;  // From time 0 on.
  double start_joules = 1000;
  double wrap_joules = 1e12;

  double joules_at(double time_s) const {
    const double shown_s = (std::floor((time_s - phase_s) / step_s) * step_s) + phase_s - lag_s;
    return std::fmod(start_joules + (idle_watts * std::min(shown_s, 0.0)) + (load_watts * std::max(shown_s, 0.0)),
                     wrap_joules);
  }
};

// The same, but each reading drops some of what it has counted since the last one, as NVML's does on some cards.
class LossyCounter {
 public:
  LossyCounter(const SteppingCounter& truth, double lost_per_read_s)
      : truth_(truth), lost_per_read_s_(lost_per_read_s) {}

  double joules_at(double time_s) {
    // A little is counted however often it is read.
    constexpr double most_lost = 0.96;
    lost_joules_ += truth_.load_watts * std::min(lost_per_read_s_, most_lost * (time_s - last_read_s_));
    last_read_s_ = time_s;
    if (const double counted = truth_.joules_at(time_s); counted != last_step_joules_) {
      last_step_joules_ = counted;
      shown_joules_ = std::max(shown_joules_, counted - lost_joules_);
    }
    return shown_joules_;
  }

 private:
  SteppingCounter truth_;
  double lost_per_read_s_;
  double last_read_s_ = 0;
  double lost_joules_ = 0;
  double last_step_joules_ = 0;
  double shown_joules_ = 0;
};

}  // namespace warpfit::testing
