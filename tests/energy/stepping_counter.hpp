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

}  // namespace warpfit::testing
