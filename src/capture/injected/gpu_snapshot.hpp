// Saving one CUDA or HIP launch: its arguments, and before and after it, its allocations and device variables.
#pragma once

#include "capture/injected/gpu_runtime.hpp"
#include "capture/injected/recording.hpp"

namespace warpfit::capture {

class GpuSnapshot {
 public:
  GpuSnapshot(GpuRuntime& runtime, Recording& recording, const GpuRuntime::Kernel& kernel, const GpuLaunch& launch)
      : runtime_(runtime), calls_(runtime.calls()), recording_(recording), kernel_(kernel), launch_(launch) {}

  // Returns what `forward` returns.
  int launch_and_wait(const std::function<int()>& forward);

 private:
  void describe_launch();
  void follow(const std::vector<std::pair<std::string, std::string>>& answer);
  void check_argument_size(std::size_t index, std::size_t bytes) const;
  std::uint64_t address_of(const GpuRuntime::Variable& variable) const;
  void add_pointee(std::uint64_t pointer);
  // Returns its address.
  std::uint64_t add_variable(const std::string& name);
  void add_memory(std::uint64_t address, std::uint64_t bytes, const std::string& variable);

  GpuRuntime& runtime_;
  const GpuRuntime::Calls& calls_;
  Recording& recording_;
  GpuRuntime::Kernel kernel_;
  GpuLaunch launch_;
  // Copies, so that the runtime is never called under our lock.
  std::map<std::uint64_t, std::uint64_t> allocations_;
  std::vector<GpuRuntime::Variable> variables_;
};

}  // namespace warpfit::capture
