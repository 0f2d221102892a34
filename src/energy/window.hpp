// Finds, in a series of readings of an energy counter, a span that begins and ends on one of its steps. A counter
// steps only every 20 to 100 ms, so a span with any other ends could be out by a whole step.
#pragma once

#include <optional>
#include <string>

namespace warpfit {

struct EnergyWindow {
  double begin_s = 0;
  double end_s = 0;
  double joules = 0;
};

class WindowFinder {
 public:
  explicit WindowFinder(std::string sensor_name) : sensor_name_(std::move(sensor_name)) {}

  // Takes the counter's value at a time, counted from when the load began. Throws SensorError once the counter has
  // proved stuck or erratic.
  void add(double time_s, double joules);
  // The longest so far, once it is long enough to be accurate.
  std::optional<EnergyWindow> window() const;

 private:
  struct Reading {
    double time_s = 0;
    double joules = 0;
  };

  void add_step(Reading step, double uncertainty_s);

  std::string sensor_name_;
  std::optional<Reading> previous_;
  std::optional<Reading> begin_;
  std::optional<EnergyWindow> window_;
  double begin_uncertainty_s_ = 0;
  double last_step_s_ = 0;
  int unchanged_readings_ = 0;
  int steps_ = 0;  // Since the load began, and then since the window did.
  int falls_ = 0;
};

}  // namespace warpfit
