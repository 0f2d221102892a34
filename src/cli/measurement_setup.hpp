// What `tune`, `run` and `check` share: the options of measuring, and an evaluator set up by them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "device/backend.hpp"
#include "measure/compile_pool.hpp"
#include "tune/evaluator.hpp"
#include "tune/job.hpp"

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

  void declare(Options& options);
  CompileSettings compile_settings() const;
};

// A problem at one size, ready to be measured on one device or on several identical ones.
struct MeasurementSetup {
  Backends backends;
  Instance instance;
  Context context;
  std::unique_ptr<Workload> workload;  // Null for a whole program.
  std::unique_ptr<Evaluator> evaluator;

  MeasurementSetup(const Problem& problem, const std::vector<DeviceInfo>& devices, const Size& overrides,
                   const MeasureOptions& options);

  // Whether anything else that runs on this host would disturb its times.
  bool times_host() const;
};

// A problem that can be measured; an InputError says why another cannot.
Problem load_runnable_problem(const std::string& name_or_path);
Metrics metrics_of(const Instance& instance);
// The `warpfit run` line that repeats one trial. `word` is the problem as the user named it.
std::string run_command_line(const std::string& word, const DeviceInfo& device, const Size& overrides,
                             const MeasureOptions& options, const Configuration& config);

}  // namespace warpfit
