// Finding the first error in a compiler's log. gcc, clang, NVRTC, nvcc, ptxas, linkers and OpenCL drivers all differ.
#pragma once

#include <string>
#include <vector>

#include "core/error.hpp"

namespace warpfit {

// A compiler's log from its first error on, cut to a length worth storing.
std::string first_diagnostics(const std::string& log);

// The places that the first error names: its own, then those of the includes, macros and templates that led to it.
std::vector<Place> places_of_first_error(const std::string& log);

}  // namespace warpfit
