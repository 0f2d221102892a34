// Launching a winner in place of a CUDA or HIP launch.
#pragma once

#include "capture/injected/gpu_registry.hpp"

namespace warpfit::capture {

// The winner gets the launch's stream and arguments. Unless the outcome is `replaced`, no kernel was launched, and the
// runtime's last error is as the program left it.
LaunchOutcome replace_gpu_launch(GpuKernel& kernel, int device, const GpuLaunch& launch, const ForwardLaunch& forward,
                                 WatchedKernel& watched);

}  // namespace warpfit::capture
