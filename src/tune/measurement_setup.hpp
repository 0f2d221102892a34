// What tuning, running and checking share: a problem at one size, with an evaluator that measures it on a device.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/backend.hpp"
#include "measure/compile_pool.hpp"
#include "tune/core/job.hpp"
#include "tune/environment.hpp"
#include "tune/evaluator.hpp"
#include "workload/workload.hpp"

namespace warpfit {

struct MeasureOptions {
  std::string device;
  std::string compiler;
  std::string timing;
  std::optional<std::int64_t> jobs;
  std::optional<std::int64_t> samples;
  std::optional<double> timeout_s;
  std::optional<double> compile_timeout_s;
  bool sanitize = false;
  bool show_output = false;
  bool unguided = false;  // Proposals do not depend on outcomes, so they may be made far ahead.

  CompileSettings compile_settings(const WorkerSettings& worker = {}) const;
};

struct MeasurementSetup {
  Backends backends;
  Instance instance;
  Context context;
  std::unique_ptr<Workload> workload;  // Null for a whole program.
  std::unique_ptr<Evaluator> evaluator;

  // `devices` are identical, and share the trials.
  MeasurementSetup(const Problem& problem, const std::vector<DeviceInfo>& devices, const Size& overrides,
                   const MeasureOptions& options, const Environment& environment);
  MeasurementSetup(Instance given, const std::vector<DeviceInfo>& devices, const MeasureOptions& options,
                   const Environment& environment);

  // Whether anything else that runs on this host would disturb its times.
  bool times_host() const;
};

// Null for a whole program.
std::unique_ptr<Workload> workload_of(const Instance& instance);
// Notes the chosen compiler in the instance, whose source is then read with that compiler's macros.
std::unique_ptr<Workload> workload_for_compiler(Instance& instance, const CompilerChoice& compiler);
Metrics metrics_of(const Instance& instance);
// The first constraint that the configuration breaks, if any.
const Expression* broken_constraint(const Instance& instance, const Configuration& config);

}  // namespace warpfit
