// The launch bounds that are worth trying, from the compiler's report. It needs no device.
#pragma once

#include <string>

#include "core/problem.hpp"
#include "measure/compile_pool.hpp"

namespace warpfit {

// Adds a parameter that sets launch bounds, if some value moves the default configuration's kernel to another step of
// occupancy on `target` or changes its spills. Returns its name, or nothing. Throws JobError if there is no compiler.
std::optional<std::string> add_launch_bounds(Problem& problem, const DeviceInfo& target, const Size& size,
                                             const CompileSettings& settings);

// `wanted`, made longer until no parameter, size or define of the problem has it.
std::string unused_name(const Problem& problem, std::string wanted);

}  // namespace warpfit
