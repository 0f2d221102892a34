// The stand-in cannot run NVIDIA's machine code, so it runs the PTX that the cubin was assembled from. Its wrappers of
// NVRTC and nvcc append a mark, that PTX and a zero byte to each cubin.
#pragma once

#include <string>
#include <string_view>

#include "device/device_info.hpp"

namespace warpfit::stand_in {

inline constexpr std::string_view ptx_mark = "// stand-in\n";

// `image` is such a cubin, or PTX alone. Fails as a driver does for an image that is not for the device.
std::string ptx_of(const void* image, const DeviceInfo& device);

}  // namespace warpfit::stand_in
