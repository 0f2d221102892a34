// A PTX text, loaded on the cpu device.
#pragma once

#include <memory>

#include "backends/cpu/module.hpp"

namespace warpfit::cpu {

// Besides the names in `binary`, the module answers to the mangled name of every kernel and variable in the text. So a
// Binary with nothing but PTX as its image can be loaded. Throws DeviceError.
std::unique_ptr<Module> load_ptx(const Binary& binary, const DeviceInfo& device, Retire retire);

}  // namespace warpfit::cpu
