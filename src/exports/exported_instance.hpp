// The problem at the size and on the device that a selection is for.
#pragma once

#include "exports/export.hpp"
#include "workload/workload.hpp"

namespace warpfit {

Instance instance_of(const Problem& problem, const Selection& selection);

}  // namespace warpfit
