// What a draft tells the launch module, which finds how the launch follows the block and the kernel's constants.
#pragma once

#include "launch/settle_launch.hpp"
#include "scaffold/sized_sketch.hpp"

namespace warpfit::scaffold {

// `problem` is the sketch's own.
LaunchRequest launch_request(const SizedSketch& sized, Problem problem, const DeviceInfo& device);

}  // namespace warpfit::scaffold
