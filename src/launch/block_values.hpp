// The sizes of a block, and of a grid, that are worth trying.
#pragma once

#include <cstdint>
#include <vector>

#include "launch/launch_rule.hpp"

namespace warpfit::settling {

// In rising order, with every size that was given. That is 0 where the driver chose.
std::vector<Value> block_values(const GivenLaunch& given, std::size_t axis, GridRule grid);
// The same for the blocks of a kernel that takes any grid.
std::vector<Value> grid_values(const GivenLaunch& given);

// Where trying starts along an axis: the given block, or where the driver chose, one that it might have chosen.
std::int64_t starting_block(const GivenLaunch& given, std::size_t axis, std::size_t size);

// Under this, a block wastes the lanes of a warp.
std::int64_t least_useful_threads(const GivenLaunch& given);
// No GPU takes more, and a processor gains nothing by them.
std::int64_t most_useful_threads(const GivenLaunch& given);

}  // namespace warpfit::settling
