// The launch of the kernel that multiplies several small matrices in each block.
#pragma once

#include "variants/common/matrix.hpp"

namespace warpfit {

// `config` has MATRICES, SMALL_THREAD_M, SMALL_THREAD_N and VECTOR.
void schedule_small_batch(Schedule& schedule, const Configuration& config, const Product& product);

}  // namespace warpfit
