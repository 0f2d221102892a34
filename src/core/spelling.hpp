// Finding the name that a misspelt one was meant to be.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpfit {

// Null if none is within a few edits of it.
const std::string* nearest_spelling(std::string_view name, const std::vector<std::string>& known);

}  // namespace warpfit
