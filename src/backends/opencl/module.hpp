// A built program and its kernels.
#pragma once

#include <mutex>
#include <set>

#include "backends/opencl/memory.hpp"

namespace warpfit::opencl {

class ClKernel final : public Kernel {
 public:
  ClKernel(cl_program program, KernelInfo info, const DeviceInfo& device);

  std::optional<std::vector<ParameterInfo>> parameters() const override;
  std::int64_t max_resident_blocks(std::int64_t /*threads*/, std::int64_t /*shared_bytes*/) const override { return 0; }

  // True the first time that it is asked about a shape.
  bool is_new_shape(const LaunchShape& shape);
  // Returns the launch's event. Throws DeviceError.
  cl_event enqueue(cl_command_queue queue, const LaunchShape& shape, std::span<const Argument> arguments,
                   AddressSpace& addresses);

 private:
  std::optional<std::string> refusal(const LaunchShape& shape, std::span<const Argument> arguments) const;

  Handle<cl_kernel> kernel_;
  KernelInfo info_;
  const DeviceInfo& device_;
  cl_uint parameter_count_;
  std::set<std::pair<Dimensions, Dimensions>> shapes_;
  std::mutex mutex_;  // A kernel object holds its arguments.
};

std::unique_ptr<Module> load_module(const Session& session, const Binary& binary, const DeviceInfo& device);

}  // namespace warpfit::opencl
