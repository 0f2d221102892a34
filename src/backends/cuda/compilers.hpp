// NVIDIA's two compilers. For sm_90 they make cubins, because only then are resource limits checked. For a virtual
// architecture, such as compute_90, they stop early: the image is PTX text, and there are no resource figures.
#pragma once

#include <memory>

#include "device/compiler.hpp"
#include "device/device_info.hpp"

namespace warpfit::cuda {

// Of CUDA 13 or 12, one that knows the target and that its driver can run. Both throw Unavailable.
std::unique_ptr<Compiler> make_nvrtc_compiler(const DeviceInfo& target);
std::unique_ptr<Compiler> make_nvcc_compiler(const DeviceInfo& target);

}  // namespace warpfit::cuda
