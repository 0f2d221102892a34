// Edits as a unified diff.
#pragma once

#include <string>
#include <vector>

#include "device/compiler.hpp"

namespace warpfit {

// For `patch -p1` in the folder from which `relative_path` starts. `text` is the file's bytes, and the edits' own
// `file` is not looked at. Empty if they change nothing. Throws InputError where two different edits overlap.
std::string unified_diff(const std::string& relative_path, const std::string& text, std::vector<SourceEdit> edits);

}  // namespace warpfit
