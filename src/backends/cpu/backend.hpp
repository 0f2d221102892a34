// The `cpu` device: CUDA source executed on the host's cores, either built by the host's compiler or as emulated PTX.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "device/backend.hpp"

namespace warpfit {

// Makes the compiler of that name, "nvrtc" or "nvcc", for a virtual architecture such as "compute_90". Its images are
// PTX. Throws Unavailable.
using PtxCompilers = std::function<std::unique_ptr<Compiler>(const std::string& name, const std::string& arch)>;

// A warp has `lanes` threads, 32 or 64. Without it WARPFIT_CPU_LANES decides, and without that it is 32.
std::unique_ptr<Backend> make_cpu_backend(std::optional<int> lanes = std::nullopt, PtxCompilers ptx_compilers = {});

}  // namespace warpfit
