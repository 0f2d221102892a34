// Whether a kernel only computes with an integer argument, or may also be steered by it.
#pragma once

#include <cstddef>
#include <string>

#include "frontend/survey.hpp"

namespace warpfit::program {

// True if the argument, and all that is worked out from it, goes only into arithmetic and into the buffers, as a step's
// number does in `time = step * dt`. It then decides no branch, loop or address, so a winner that is right for some of
// its values is trusted for the others, as it is for other floats. False wherever the syntax leaves a doubt.
bool is_only_computed_with(const Survey& survey, const std::string& kernel, std::size_t argument);

}  // namespace warpfit::program
