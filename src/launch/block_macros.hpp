// Which of a kernel's constants might state its block's size.
#pragma once

#include <vector>

#include "launch/launch_rule.hpp"

namespace warpfit::settling {

// A constant that equals something about the block may state it, or be equal by chance. These are the readings to try,
// those in which most constants follow the block first. The last is that none does.
std::vector<std::vector<BlockMacro>> readings_of_macros(const GivenLaunch& given);

}  // namespace warpfit::settling
