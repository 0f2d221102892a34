// Which configuration `warpfit run` runs.
#pragma once

#include <string>
#include <vector>

#include "db/store.hpp"
#include "workload/workload.hpp"

namespace warpfit {

// The lookup's answer for this instance, or its default where there is no store. `request` needs only its size as the
// store knows it, its driver and compiler, and `allow_stale`. `notice` is told which it is, and why.
Configuration stored_configuration(const std::string& db, const Instance& instance, Request request,
                                   const Store::Notice& notice);

// The values of `--set P=V` options. Throws InputError for one with several values.
Configuration pinned_values(const Problem& problem, const std::vector<std::string>& settings);
// Those values, and the default's for the rest.
Configuration pinned_configuration(const Instance& instance, const Configuration& pinned);

}  // namespace warpfit
