// Where a captured program made a launch, from its debug information.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/problem.hpp"

namespace warpfit::patch {

// "file:line" of the innermost caller in the user's own code. Without debug information it is the function's name, or
// else the address, and says what would give the line. Nothing if no caller was recorded.
std::optional<std::string> describe_call_site(const std::vector<CallSite>& callers, const std::string& kernel);

}  // namespace warpfit::patch
