// Saving one OpenCL launch: its source, its arguments, and its buffers before and after.
#pragma once

#include <memory>

#include "capture/injected/opencl_objects.hpp"
#include "capture/injected/recording.hpp"

namespace warpfit::capture {

// Makes the launch, and returns what the driver returned. If the launch could be waiting for an event that the program
// has yet to set, a thread does the saving.
cl_int record_opencl_launch(std::unique_ptr<Recording> recording, const OpenclLaunch& launch,
                            const OpenclKernel& kernel);

void hook_for_recording(cl_icd_dispatch& table);

}  // namespace warpfit::capture
