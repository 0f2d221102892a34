// What a winner changes in a launch that the program made, and whether the program could notice that.
#pragma once

#include <string>
#include <variant>

#include "capture/bundle.hpp"
#include "core/problem.hpp"
#include "core/records.hpp"

namespace warpfit::program {

struct NoReplacement {
  std::string reason;
};

// The row has no image yet. `profile` is of this problem. It needs no device and no compiler.
std::variant<capture::BundleRow, NoReplacement> replacement_for(const Problem& problem, const SeenLaunch& launch,
                                                                const Profile& profile);

}  // namespace warpfit::program
