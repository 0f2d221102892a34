// Compiles kernels in parallel, and measures them on one device or on several identical ones.
#pragma once

#include <memory>

#include "measure/device_supervisor.hpp"
#include "tune/trial_runner.hpp"

namespace warpfit {

struct DeviceRunnerSettings {
  CompileSettings compile;
  SupervisorSettings supervisor;
  bool cold = false;
};

class DeviceRunner : public TrialRunner {
 public:
  // `workload` and `backend` outlive it. Comparisons run on the first device.
  DeviceRunner(const Workload& workload, const Backend& backend, Instance instance, std::vector<DeviceInfo> devices,
               DeviceRunnerSettings settings);

  const std::string& compiler_identity() const { return pool_.compiler_identity(); }

  Capacity capacity() const override;
  PendingVariant prepare(const Configuration& config) override;
  void on_ready(const std::function<void()>& wake) override { pool_.on_done(wake); }
  void drop_pending() override;
  Outcome measure(std::size_t lane, const Variant& variant, const SamplingGoal& goal,
                  const RunContext& context) override;
  Comparison compare(const std::vector<Variant>& variants, const ComparisonRules& rules,
                     const RunContext& context) override;

 private:
  DeviceSupervisor& supervisor(std::size_t lane);

  const Workload& workload_;
  const Backend& backend_;
  Instance instance_;
  std::vector<DeviceInfo> devices_;
  DeviceRunnerSettings settings_;
  bool times_host_;
  CompilePool pool_;
  std::optional<Build> reference_;
  std::vector<std::unique_ptr<DeviceSupervisor>> supervisors_;  // One for each lane, made at its first trial.
};

}  // namespace warpfit
