// Finding tile sizes that can only change together with each other and with the block, as those of a matrix product do
// where every thread loads exactly one element of each tile.
#pragma once

#include <optional>

#include "launch/launch_trials.hpp"

namespace warpfit::settling {

// Whether the block is worked out from several constants, none of which the user has asked for. Each may then change
// alone, although many of their combinations fail.
bool are_tiles_tied_by_the_block(const GivenLaunch& given);

// `start` varies nothing. The result allows only the combinations that verified, and is
// nothing if that is just the given one.
std::optional<LaunchRule> with_tiles(LaunchTrials& trials, const LaunchRule& start);

}  // namespace warpfit::settling
