// What search_bench measures. Each function prints JSON, one object a line, for compare.py.
#pragma once

#include <string>
#include <vector>

#include "bench/search/landscapes.hpp"

namespace warpfit::bench {

// The best cost and the tuning time after each trial, for every strategy and for `auto` under several conditions.
void measure_quality(const std::vector<Landscape>& landscapes, int seeds);
// The same for `auto` alone against the landscape's own clock, with one compile at a time and with 16.
void measure_time_to_result(const std::vector<Landscape>& landscapes, int seeds);
// The CPU time of a proposal and of resuming, in the space of a problem file or a T1 file.
void measure_proposals(const std::string& path);
// The CPU time and memory that such a space takes to build.
void measure_building(const std::string& path);

}  // namespace warpfit::bench
