// Verifies and measures variants on an open device. It lives in a worker.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "measure/channel.hpp"
#include "measure/drift_monitor.hpp"
#include "measure/messages.hpp"
#include "measure/meter.hpp"
#include "measure/timer.hpp"

namespace warpfit {

Outcome failure_of(const DeviceError& error);
void sleep_for_seconds(double seconds);

struct MeasurerSettings {
  bool cold = false;
  MeterFactory open = open_meter;
  std::function<void(double seconds)> pause = sleep_for_seconds;
};

// After an outcome that is a `crash` or that wrote out of bounds, the measurer must not be used again.
class Measurer {
 public:
  Measurer(Device& device, const Workload& workload, const std::vector<Binary>& reference, MeasurerSettings settings,
           Heartbeat& heartbeat);
  Measurer(const Measurer&) = delete;
  Measurer& operator=(const Measurer&) = delete;

  std::vector<std::string> notices() const { return fixture_->notices(); }
  // After the last step, variants are verified on perturbed data too, where the workload has any. After a failure,
  // which says why the reference cannot take that data, the measurer must not be used again.
  Outcome perturb(PerturbStep step);
  // Takes over the drift reference of a worker that was lost.
  void adopt(const DriftReference& reference);
  // Throws JobError between two samples once the heartbeat says that the trial is cancelled.
  Outcome trial(const Variant& variant, const SamplingGoal& goal);
  // A fault is thrown, with the heartbeat's subject naming its variant. It ends early at a variant that writes out of
  // bounds, and the other outcomes then mean nothing.
  Comparison compare(const std::vector<Variant>& variants, const ComparisonRules& rules);

 private:
  struct Loaded {
    std::vector<std::unique_ptr<Module>> modules;
    std::unique_ptr<Runner> runner;
  };

  std::vector<std::unique_ptr<Module>> load_modules(const std::vector<Binary>& binaries);
  Loaded load(const Variant& variant);
  double watched_run_ms(Runner& runner);
  double first_run_ms(Runner& runner);
  Outcome failure_after(Runner& runner, const std::string& fault);
  Outcome verify_on_own_data(Runner& runner);
  Outcome verify_on_perturbed_data(Runner& runner);
  Outcome verify(Runner& runner);
  Sample timed_sample(Runner& runner);
  void open_meters(const Meters& meters);
  void add_meter_samples(const Meters& meters, Runner& runner, Outcome& outcome);
  Outcome measure(Runner& runner, const SamplingGoal& goal);
  bool has_low_clock();
  void watch(Loaded loaded, double usual_ms);
  void release_drift_reference();

  Device& device_;
  Heartbeat& heartbeat_;
  MeterFactory open_meter_;
  std::unique_ptr<Stream> stream_;
  std::vector<std::unique_ptr<Module>> reference_;
  std::unique_ptr<Fixture> fixture_;
  Timer timer_;
  std::map<std::string, std::unique_ptr<Meter>> meters_;
  DriftMonitor drift_;
  std::unique_ptr<Loaded> drift_reference_;
  bool has_perturbed_data_ = false;
  std::set<std::string> verified_;  // The keys of the configurations that were right in a trial here.
};

}  // namespace warpfit
