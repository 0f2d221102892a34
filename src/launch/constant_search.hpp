// Finding which of a kernel's constants can change, and whether the grid must follow them.
#pragma once

#include "launch/launch_trials.hpp"

namespace warpfit::settling {

// Adds each constant that was asked for or offered, with those of its values that verify. `rule` has the block's own.
LaunchRule with_constants(LaunchTrials& trials, LaunchRule rule);

}  // namespace warpfit::settling
