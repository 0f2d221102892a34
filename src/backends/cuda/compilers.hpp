// NVIDIA's two compilers. For sm_90 they make cubins, because only then are resource limits checked. For a virtual
// architecture, such as compute_90, they stop early: the image is PTX text, and there are no resource figures.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/compiler.hpp"
#include "device/device_info.hpp"

namespace warpfit::cuda {

// Of CUDA 13 or 12, one that knows the target and that its driver can run. Both throw Unavailable.
std::unique_ptr<Compiler> make_nvrtc_compiler(const DeviceInfo& target);
std::unique_ptr<Compiler> make_nvcc_compiler(const DeviceInfo& target);

// For SharedLibrary: the copies of a library, such as "cublas", that are of the CUDA version of the target's NVRTC.
std::vector<std::string> libraries_beside_nvrtc(const DeviceInfo& target, const std::string& name);

}  // namespace warpfit::cuda
