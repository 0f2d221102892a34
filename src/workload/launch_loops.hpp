// Launches in the order in which they run, with their `for` loops unrolled.
#pragma once

#include <functional>
#include <vector>

#include "core/problem.hpp"
#include "device/device.hpp"

namespace warpfit {

// `scope` holds the loop's variable too, where there is one.
using LaunchVisitor = std::function<void(std::size_t index, const LaunchShape& shape, const NamedValues& scope)>;

// Leaves out the turns of a loop whose grid is empty, as the last one of a factorisation often is. Throws InputError.
void for_each_launch(const std::vector<LaunchSpec>& launches, const NamedValues& scope, const LaunchVisitor& visit);

}  // namespace warpfit
