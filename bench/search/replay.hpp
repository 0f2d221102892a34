// A search against a landscape's own clock: several compilers at once, and one device that measures in turn.
#pragma once

#include <vector>

#include "bench/search/landscapes.hpp"

namespace warpfit::bench {

// After each trial, in the order in which they ended.
struct Curve {
  std::vector<double> fractions;  // The optimum over the best cost so far.
  std::vector<double> seconds;
};

// As many trials are out as there are compilers, and each result makes room for one more proposal.
Curve replay(const Landscape& landscape, Strategy& strategy, std::size_t trials, std::size_t compilers);

}  // namespace warpfit::bench
