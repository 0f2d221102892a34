#include "backends/opencl/compute_mode.hpp"

#include "device/nvml.hpp"
#include "system/process.hpp"

namespace warpfit::opencl {

bool allows_one_context(const DeviceInfo& device) {
  if (environment_variable("WARPFIT_OPENCL_ONE_CONTEXT")) return true;
  if (!device.identity.arch.starts_with("sm_")) return false;
  // Sites set the mode for a whole node, and OpenCL does not number devices as NVML does, so any GPU counts.
  const std::shared_ptr<const Nvml> nvml = Nvml::start();
  return nvml && nvml->has_exclusive_gpu();
}

}  // namespace warpfit::opencl
