// The macros that a device's compiler defines by itself. A source may choose its types by them, so libclang must read
// it with the same ones.
#pragma once

#include <string>
#include <vector>

#include "device/device_info.hpp"

namespace warpfit {

// For Program::compiler_macros. `compiler` is a value of --compiler, or empty where none has been chosen yet.
std::vector<std::string> compiler_macros(const DeviceInfo& device, const std::string& compiler);

// The value of --compiler that stands for none having been given.
std::string usual_compiler_of(const DeviceInfo& device);

}  // namespace warpfit
