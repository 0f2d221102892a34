// The one way from a problem at a size on a device to the job that searches it, for `tune` and the online tuner.
#pragma once

#include "tune/core/job.hpp"
#include "workload/workload.hpp"

namespace warpfit {

// `searched` is the problem's own space or a narrower one. The problem's `prefer` rules and the shard narrow it
// further.
Job make_job(const Instance& instance, const SpaceSpec& searched, const Context& context,
             const SearchSettings& settings);

}  // namespace warpfit
