// Timing OpenCL launches for the list of kernels.
#pragma once

#include "capture/injected/opencl_api.hpp"
#include "capture/protocol.hpp"

namespace warpfit::capture {

// Makes the launch, and adds its time to `timings` once that is known.
cl_int launch_timed(OpenclLaunch launch, TallyRecord::Timings& timings);

// Takes the times of the launches that have finished.
void collect_opencl_timings();

// Timing needs queues that profile. The program is not shown that its own do.
void hook_for_timing(cl_icd_dispatch& table);

}  // namespace warpfit::capture
