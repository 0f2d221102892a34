// Builds OpenCL C with a device's own driver, which must therefore be present.
#pragma once

#include <memory>

#include "backends/opencl/api.hpp"
#include "device/compiler.hpp"

namespace warpfit::opencl {

std::unique_ptr<Compiler> make_compiler(cl_device_id device, const DeviceInfo& info);

// Where a device allows only one context, its compiler makes images that hold source. This builds such an image in the
// context that will launch it, and returns nothing for any other. Throws DeviceError.
std::optional<Binary> built_if_postponed(const std::shared_ptr<const Session>& session, const DeviceInfo& info,
                                         const Binary& binary);

}  // namespace warpfit::opencl
