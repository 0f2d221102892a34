// One device and the worker that measures on it. A worker that is lost is replaced, and only its trial is blamed.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "measure/device_lock.hpp"
#include "measure/worker.hpp"

namespace warpfit {

// How long one run may take: what the user said, else a multiple of the default configuration's time.
double run_timeout_s(std::optional<double> given_s, double usual_ms);

struct SupervisorSettings {
  std::optional<double> timeout_s;
  Notice notice;
  bool show_output = false;  // Pass on what kernels print.
};

// Its calls throw JobError, and blame no variant, where the reference or the device itself fails.
class DeviceSupervisor {
 public:
  DeviceSupervisor(OpenMeasurer measurer, SupervisorSettings settings);

  Outcome trial(const Variant& variant, const SamplingGoal& goal, std::optional<double> default_ms,
                const std::stop_token& stop);
  Comparison compare(const std::vector<Variant>& variants, ComparisonRules rules, std::optional<double> default_ms);

 private:
  std::optional<std::string> open(const std::stop_token& stop);
  Timeouts timeouts(std::optional<double> default_ms, const std::stop_token& stop);
  Outcome attempt(const Variant& variant, const SamplingGoal& goal, const Timeouts& timeouts);
  void check_device(const Timeouts& timeouts);

  OpenMeasurer measurer_;
  SupervisorSettings settings_;
  DeviceLock lock_;
  std::unique_ptr<Worker> worker_;
  double reference_ms_ = 0;
  bool tainted_ = false;           // A wrong variant has run in this worker, and may have written anywhere.
  std::optional<Variant> canary_;  // The first variant that was right: usually the default.
};

}  // namespace warpfit
