#include "backends/opencl/compute_mode.hpp"

#include "system/process.hpp"
#include "system/shared_library.hpp"

namespace warpfit::opencl {
namespace {

// Sites set the mode for a whole node, and OpenCL does not number devices as NVML does, so any GPU counts.
bool has_exclusive_nvidia_gpu() {
  constexpr int default_mode = 0;  // NVML_COMPUTEMODE_DEFAULT
  const SharedLibrary nvml({"libnvidia-ml.so.1"});
  // As nvml.h declares them. 0 is success.
  int (*initialise)() = nullptr;
  int (*count_devices)(unsigned* count) = nullptr;
  int (*find_device)(unsigned index, void** device) = nullptr;
  int (*compute_mode)(void* device, int* mode) = nullptr;
  nvml.bind(initialise, "nvmlInit_v2");
  nvml.bind(count_devices, "nvmlDeviceGetCount_v2");
  nvml.bind(find_device, "nvmlDeviceGetHandleByIndex_v2");
  nvml.bind(compute_mode, "nvmlDeviceGetComputeMode");
  unsigned count = 0;
  if (initialise() != 0 || count_devices(&count) != 0) return false;
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    int mode = default_mode;
    if (find_device(index, &device) == 0 && compute_mode(device, &mode) == 0 && mode != default_mode) return true;
  }
  return false;
}

}  // namespace

bool allows_one_context(const DeviceInfo& device) {
  if (environment_variable("WARPFIT_OPENCL_ONE_CONTEXT")) return true;
  try {
    return device.identity.arch.starts_with("sm_") && has_exclusive_nvidia_gpu();
  } catch (const LibraryError&) {
    return false;
  }
}

}  // namespace warpfit::opencl
