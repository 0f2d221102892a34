// Mistakes that can be found in a problem with no size, device or compiler.
#pragma once

#include <string>
#include <vector>

#include "core/problem.hpp"

namespace warpfit {

// Throws InputError for a name that is unknown or declared twice. Adds a warning for a parameter that nothing uses.
void check_problem(Problem& problem);
// `counters` are the names that the problem's runs provide.
void check_metrics(const Problem& problem, const std::vector<std::string>& counters);

}  // namespace warpfit
