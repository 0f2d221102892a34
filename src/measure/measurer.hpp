// Verifies and times variants on an open device. It lives in a worker.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "measure/channel.hpp"
#include "measure/messages.hpp"
#include "measure/timer.hpp"
#include "system/stopwatch.hpp"

namespace warpfit {

Outcome failure_of(const DeviceError& error);

// After an outcome of `crash` the device may be lost, and the measurer must not be used again.
class Measurer {
 public:
  Measurer(Device& device, const Workload& workload, const std::vector<Binary>& reference, bool cold,
           Heartbeat& heartbeat);

  Outcome trial(const Variant& variant, const SamplingGoal& goal);
  // Each variant is verified before the rounds and after them, which catches state that survives a run.
  // A fault is thrown, with the heartbeat's subject naming its variant.
  Comparison compare(const std::vector<Variant>& variants, const ComparisonRules& rules);

 private:
  struct Loaded {
    std::vector<std::unique_ptr<Module>> modules;
    std::unique_ptr<Runner> runner;
  };
  // The best variant so far, run again to see whether the device's speed has changed.
  struct DriftReference {
    Loaded loaded;
    double time_ms = 0;
    double slowdown = 1;
    Stopwatch since_check;
  };

  std::vector<std::unique_ptr<Module>> load_modules(const std::vector<Binary>& binaries);
  Loaded load(const Variant& variant);
  Outcome verify(Runner& runner);
  double sample_ms(Runner& runner);
  TimedSample paced_sample(Runner& runner);
  Outcome measure(Runner& runner, SamplingGoal goal);
  double slowdown(bool check_now);
  bool is_throttled();

  Device& device_;
  Heartbeat& heartbeat_;
  std::unique_ptr<Stream> stream_;
  std::vector<std::unique_ptr<Module>> reference_;
  std::unique_ptr<Fixture> fixture_;
  Timer timer_;
  std::unique_ptr<DriftReference> drift_reference_;
};

}  // namespace warpfit
