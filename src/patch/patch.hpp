// `export --as patch`: a winner as changes to the user's own files.
#pragma once

#include <string>

#include "exports/export.hpp"
#include "tune/environment.hpp"

namespace warpfit {

// A unified diff for `patch -p1` in the working folder, which is empty if nothing can be placed with certainty. What it
// leaves behind is a verified configuration. `what.notice` is told the rest, with the launch that each winner needs.
// Unlike the other formats it may run a kernel, to verify a configuration that was no finalist.
std::string write_patch(const Export& what, const Environment& environment);

}  // namespace warpfit
