// One device and the worker that measures on it. A worker that is lost is replaced, and only its trial fails.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "measure/device_lock.hpp"
#include "measure/worker.hpp"

namespace warpfit {

// How long one run may take: what the user said, else a multiple of the time that it is set against.
double run_timeout_s(std::optional<double> given_s, double usual_ms);

struct SupervisorSettings {
  std::optional<double> timeout_s;
  Notice notice;
  bool show_output = false;  // Pass on what kernels print.
  WorkerSettings worker;
  std::function<void(bool)> on_code_generation;  // As in Timeouts, for trials alone.
};

// Its calls throw JobError where the reference or the device itself fails, and some exception once `stop` is requested.
class DeviceSupervisor {
 public:
  DeviceSupervisor(OpenMeasurer set_up, SupervisorSettings settings);

  // A stop keeps the worker if the run under way ends soon, so that set-up is not paid again.
  Outcome trial(const Variant& variant, const SamplingGoal& goal, std::optional<double> default_ms,
                const std::stop_token& stop);
  Comparison compare(const std::vector<Variant>& variants, ComparisonRules rules, std::optional<double> default_ms,
                     const std::stop_token& stop);

 private:
  void start_worker(const std::stop_token& stop);
  Outcome perturb(PerturbStep step, const std::stop_token& stop);
  void open(const std::stop_token& stop);
  Timeouts timeouts(std::optional<double> default_ms, const std::stop_token& stop) const;
  Outcome attempt(const TrialRequest& request, std::optional<double> default_ms, const std::stop_token& stop);

  OpenMeasurer set_up_;  // It carries the drift reference from one worker to the next.
  SupervisorSettings settings_;
  DeviceLock lock_;
  std::unique_ptr<Worker> worker_;
  double set_up_ms_ = 0;
  // A wrong variant may have written anywhere, even where no guard band shows it.
  bool tainted_ = false;            // None has been right since, so the expected results may be spoilt.
  bool ran_wrong_variant_ = false;  // In this worker, whose heap may be spoilt.
  bool has_told_notices_ = false;
  bool may_move_integers_ = true;
  std::string why_no_perturbed_data_;
  bool any_was_right_ = false;
};

}  // namespace warpfit
