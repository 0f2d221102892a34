#include "energy/window.hpp"

#include <fmt/core.h>

#include <utility>

#include "energy/sensor.hpp"

namespace warpfit {
namespace {

// A counter may lag by up to one step, so its first step can still hold energy from before the load. Clocks also take
// some tens of milliseconds to rise.
constexpr int steps_to_settle = 2;
constexpr double seconds_to_settle = 0.05;
// Two steps and a tenth of a second average over the sensor's own sampling.
constexpr int least_steps = 2;
constexpr double least_window_s = 0.1;
// The window grows until the doubt about when its two steps happened is this share of its length.
constexpr double most_timing_error = 0.015;
// Ten times the longest step that is documented. The count of readings excuses a process that was only suspended.
constexpr double stuck_after_s = 1;
constexpr int stuck_after_readings = 50;
// No real counter wraps this often within one window.
constexpr int most_falls = 2;

}  // namespace

void WindowFinder::add(double time_s, double joules) {
  const std::optional<Reading> before = std::exchange(previous_, Reading{time_s, joules});
  if (!before) {
    last_step_s_ = time_s;
  } else if (joules == before->joules) {
    if (++unchanged_readings_ >= stuck_after_readings && time_s - last_step_s_ > stuck_after_s) {
      throw SensorError(fmt::format("{} is stuck: it did not move in {} s under load", sensor_name_, stuck_after_s));
    }
  } else {
    unchanged_readings_ = 0;
    last_step_s_ = time_s;
    if (joules < before->joules) {
      // How much was lost in the wrap is not known, so the window begins again.
      if (++falls_ > most_falls) throw SensorError(sensor_name_ + " keeps wrapping or running backwards");
      begin_.reset();
      steps_ = steps_to_settle;
    }
    // The step happened at some time between the two readings.
    const double uncertainty_s = (time_s - before->time_s) / 2;
    add_step({time_s - uncertainty_s, joules}, uncertainty_s);
  }
}

void WindowFinder::add_step(Reading step, double uncertainty_s) {
  ++steps_;
  // A beginning that was seen late, as on a busy host, would need a long window. A sharper one replaces it.
  const bool is_sharper = begin_ && !window_ && begin_uncertainty_s_ > most_timing_error * least_window_s &&
                          uncertainty_s < begin_uncertainty_s_ / 2;
  if (is_sharper || (!begin_ && steps_ >= steps_to_settle && step.time_s >= seconds_to_settle)) {
    begin_ = step;
    begin_uncertainty_s_ = uncertainty_s;
    steps_ = 0;
  } else if (begin_ && steps_ >= least_steps) {
    const double length_s = step.time_s - begin_->time_s;
    if (length_s >= least_window_s && begin_uncertainty_s_ + uncertainty_s <= most_timing_error * length_s) {
      window_ = EnergyWindow{begin_->time_s, step.time_s, step.joules - begin_->joules};
    }
  }
}

std::optional<EnergyWindow> WindowFinder::window() const { return window_; }

}  // namespace warpfit
