// Timing CUDA and HIP launches for the list of kernels, with a pair of events around each.
#pragma once

#include "capture/injected/gpu_registry.hpp"

namespace warpfit::capture {

// Makes the launch, and adds its time to `timings` once that is known.
int launch_timed(const GpuKernel& kernel, const GpuLaunch& launch, const ForwardLaunch& forward,
                 TallyRecord::Timings& timings);

// Takes the times of the launches that have finished.
void collect_gpu_timings();
// A device is about to be reset, which destroys its events.
void forget_gpu_events();

}  // namespace warpfit::capture
