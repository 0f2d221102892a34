// Cutting a PTX module down to the kernels that are launched.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpfit::ptx_text {

struct PrunedPtx {
  std::string text;
  std::vector<std::string> undefined;  // Functions that are called, and that neither the module nor the driver defines.
};

// Keeps the kernels and variables in `names`, and the functions and variables that they reach. warpfit's own
// variables, whose names start with "warpfit_", stay too. A module with debug information is kept whole, since that
// information refers to all of it.
PrunedPtx pruned_to(std::string_view ptx, const std::vector<std::string>& names);

}  // namespace warpfit::ptx_text
