// Saving one CUDA or HIP launch: its arguments, and before and after it, its allocations and device variables.
#pragma once

#include "capture/injected/gpu_registry.hpp"
#include "capture/injected/recording.hpp"

namespace warpfit::capture {

// Makes the launch, and returns what `forward` returned. `argument_bytes` is null where the runtime does not tell them.
int record_gpu_launch(Recording& recording, const GpuKernel& kernel, const std::vector<std::uint64_t>* argument_bytes,
                      const GpuLaunch& launch, const ForwardLaunch& forward);

}  // namespace warpfit::capture
