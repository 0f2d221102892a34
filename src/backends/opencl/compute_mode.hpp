// OpenCL cannot say whether a device admits more than one process.
#pragma once

#include "device/device_info.hpp"

namespace warpfit::opencl {

// True on a node with an NVIDIA GPU in exclusive-process mode, or where WARPFIT_OPENCL_ONE_CONTEXT is set.
bool allows_one_context(const DeviceInfo& device);

}  // namespace warpfit::opencl
