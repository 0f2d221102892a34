// How the buffers of a problem are laid out for checking, which may be in more detail than the problem declares.
#pragma once

#include <map>
#include <string>

#include "workload/kernel_workload.hpp"

namespace warpfit {

// By the buffers' names, at the default configuration.
std::map<std::string, BufferLayout> checked_layouts(const KernelWorkload& workload);

}  // namespace warpfit
