// What the store knows of a problem from other devices, other sizes and older source.
#pragma once

#include <vector>

#include "db/store.hpp"
#include "search/strategy.hpp"
#include "tune/core/job.hpp"

namespace warpfit {

// The most relevant first, and few enough to be read quickly from any store.
std::vector<History> load_histories(const Job& job, const Store& store, const Objective& objective);

// Points to try before the strategy's own: the job's starts, the winner that an edit made stale, the job's suggestions,
// and with `fill_gaps` the winners elsewhere.
std::vector<Point> opening_points(const Job& job, const Store& store);

}  // namespace warpfit
