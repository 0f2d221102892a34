// Compiles and runs the versions of a draft. Most differ only in their launch or their data, and share one build.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "measure/compile_pool.hpp"
#include "scaffold/trial_run.hpp"
#include "tune/environment.hpp"

namespace warpfit::scaffold {

class TrialRunner {
 public:
  // It runs CUDA and HIP on the cpu device, and OpenCL on a CPU where a driver offers one. Throws JobError if there is
  // no such device.
  TrialRunner(Language language, const Environment& environment);

  const DeviceInfo& device() const { return device_; }
  std::size_t builds() const { return builds_.size(); }
  bool uses_host_compiler() const { return uses_host_compiler_; }
  // The first error of the last problem that was run. Empty if it compiled.
  const std::string& compile_error() const { return compile_error_; }

  // At the problem's `size`. A problem that cannot be built or launched gives a fault.
  TrialRun run(const Problem& problem, const TrialOptions& options);

 private:
  const CompileResult& build(const Instance& instance);

  const Environment& environment_;
  Backends backends_;
  DeviceInfo device_;
  std::unique_ptr<CompilePool> pool_;
  std::map<std::string, CompileResult> builds_;  // By the kernel's name and the macros' values.
  bool uses_host_compiler_ = false;
  std::string compile_error_;
};

}  // namespace warpfit::scaffold
