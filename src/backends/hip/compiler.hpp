// hiprtc, of ROCm 5, 6 or 7.
#pragma once

#include <memory>

#include "device/compiler.hpp"
#include "device/device_info.hpp"

namespace warpfit::hip {

// Throws Unavailable, also for an architecture that is newer than the installed ROCm.
std::unique_ptr<Compiler> make_compiler(const DeviceInfo& target);
// The same with hipcc, which also takes files with host code.
std::unique_ptr<Compiler> make_hipcc_compiler(const DeviceInfo& target);

}  // namespace warpfit::hip
