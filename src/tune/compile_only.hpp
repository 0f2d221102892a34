// Fills the compile cache for a later search, with no device.
#pragma once

#include <cstdint>

#include "tune/task.hpp"

namespace warpfit {

struct CompileCount {
  std::int64_t built = 0;
  std::int64_t failed = 0;
};

// `instance.device` may be a bare architecture.
CompileCount fill_compile_cache(const TuneRequest& request, const Task& task, const Instance& instance,
                                const Environment& environment);

}  // namespace warpfit
