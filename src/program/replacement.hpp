// What a winner changes in a launch that the program made, and whether the program could notice that.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "capture/bundle.hpp"
#include "core/problem.hpp"
#include "core/records.hpp"

namespace warpfit::program {

struct NoReplacement {
  std::string reason;
};

// A problem of the program's folder.
struct ProgramProblem {
  Problem problem;
  bool has_code_as_captured = false;  // Then its default configuration is the program's own code.
};

// Captured launches that differ only in their data, such as the first and a late one. One row serves them all.
using AlikeLaunches = std::vector<SeenLaunch>;

// The row has no image yet, and its range guards admit only the integers of these launches. `profile` is of this
// problem. It needs no device and no compiler.
std::variant<capture::BundleRow, NoReplacement> replacement_for(const ProgramProblem& captured,
                                                                const AlikeLaunches& launches, const Profile& profile);

}  // namespace warpfit::program
