// Finding the rule by which the block's size can change: for the grid, for macros that state it, and for the results.
#pragma once

#include <string>

#include "launch/launch_trials.hpp"

namespace warpfit::settling {

struct BlockFinding {
  LaunchRule rule;
  // What kept a block from being larger or smaller, as a clause that follows "because". Empty if nothing did.
  std::string obstacle;
};

// `start` varies nothing, and verifies. The result has only values that were tried, or that lie between two that were.
BlockFinding find_block_rule(LaunchTrials& trials, const LaunchRule& start);

}  // namespace warpfit::settling
