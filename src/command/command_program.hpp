// A whole program as a workload: what makes its results stale, and what its build makes.
#pragma once

#include <optional>
#include <string>

#include "core/problem.hpp"

namespace warpfit {

// Of the table itself and of its command_files().
std::string command_fingerprint(const CommandSpec& command);

// The program that `run` starts, if `build` names it too, as in `-o simulation`. Such a build can be set aside and
// brought back, instead of being repeated.
std::optional<std::string> built_program(const CommandSpec& command);

}  // namespace warpfit
