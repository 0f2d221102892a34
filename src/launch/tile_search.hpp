// Finding tile sizes that can only change together with each other and with the block, as those of a matrix product do
// where every thread loads exactly one element of each tile.
#pragma once

#include <optional>

#include "launch/launch_trials.hpp"

namespace warpfit::settling {

// For a `start` in which nothing could be changed alone. The result allows only the combinations that verified, and is
// nothing if that is just the given one.
std::optional<LaunchRule> with_tiles(LaunchTrials& trials, const LaunchRule& start);

}  // namespace warpfit::settling
