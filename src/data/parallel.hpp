// Spreading set-up work over the host's cores.
#pragma once

#include <cstddef>
#include <functional>

namespace warpfit {

// Calls work(first, end) for ranges that cover [0, count), at most one for each core, and none shorter than `least`
// unless it is the only one. Rethrows the exception of the earliest range that failed.
void for_ranges(std::size_t count, std::size_t least, const std::function<void(std::size_t, std::size_t)>& work);

}  // namespace warpfit
