// Without a [[reference]], the default configuration decides what is right, and it can be the one with the bug.
#pragma once

#include <string>
#include <vector>

#include "tune/measurement_setup.hpp"
#include "tune/tune.hpp"

namespace warpfit {

// If most variants disagree with the default, verifies a few of them against one of their own number. Returns a warning
// if they agree, and otherwise nothing. It opens the device itself.
std::string doubt_about_default(const Instance& instance, const TuningResult& result, MeasureOptions options,
                                const Environment& environment);

}  // namespace warpfit
