// Preparing a workload on a device, together with the kernel that verifies its buffers there.
#pragma once

#include <memory>
#include <vector>

#include "workload/workload.hpp"

namespace warpfit {

// What set_up() needs built: the workload's reference programs, and then the comparing kernel where it pays.
std::vector<Program> set_up_programs(const Workload& workload, const DeviceInfo& device);
// `modules` match set_up_programs(). They and `stream` outlive the fixture, and the fixture outlives its runners.
std::unique_ptr<Fixture> set_up(const Workload& workload, Device& device, Stream& stream, Modules modules);

}  // namespace warpfit
