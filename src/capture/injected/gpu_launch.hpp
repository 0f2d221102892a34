// What becomes of each CUDA or HIP launch: it is counted, and then timed, saved or replaced.
#pragma once

#include "capture/injected/gpu_registry.hpp"

namespace warpfit::capture {

// `kernel` is null for a function that was never registered. Returns what the program's call is to return.
int handle_gpu_launch(GpuKernel* kernel, const GpuLaunch& launch, const ForwardLaunch& forward);

}  // namespace warpfit::capture
