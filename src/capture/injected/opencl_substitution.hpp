// Launching a winner in place of an OpenCL launch.
#pragma once

#include "capture/injected/opencl_objects.hpp"

namespace warpfit::capture {

// The winner gets the launch's queue, wait list and event. Unless the outcome is `replaced`, nothing was enqueued, and
// the program's own kernel is as the program left it.
LaunchOutcome replace_opencl_launch(const OpenclLaunch& launch, OpenclKernel& kernel, cl_device_id device,
                                    WatchedKernel& watched);

}  // namespace warpfit::capture
