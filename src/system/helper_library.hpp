// The libraries of warpfit's own that it opens, or loads into a program, at run time.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace warpfit {

// Beside the program in a build folder, or where `cmake --install` puts it. Absent if it was not built.
std::optional<std::filesystem::path> find_helper_library(const std::string& file);
// For the message about one that is absent.
std::string helper_library_is_missing(const std::string& file);

}  // namespace warpfit
