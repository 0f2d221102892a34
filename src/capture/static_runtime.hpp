// Recognising programs whose launches no preloaded library can see.
#pragma once

#include <string>

namespace warpfit::capture {

// Whether this program or library holds CUDA kernels and its own copy of the runtime, as nvcc links by default.
// False for any file that is not 64-bit ELF.
bool links_cuda_statically(const std::string& path);

// What to change in the build of `path`.
std::string static_runtime_advice(const std::string& path);

}  // namespace warpfit::capture
