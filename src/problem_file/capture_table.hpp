// The [capture] table, in which `warpfit capture` records where a problem came from.
#pragma once

#include <string>
#include <vector>

#include "core/problem.hpp"
#include "problem_file/as_toml.hpp"
#include "problem_file/toml_node.hpp"

namespace warpfit {

// It also looks at the user's original files, and adds a warning for each that has been edited since.
CaptureRecord read_capture_table(const TomlNode& table, std::vector<std::string>& warnings);

// The inline tables of its `files` and `launches`.
std::string original_file_text(const OriginalFile& file);
std::string seen_launch_text(const SeenLaunch& launch);

// For OriginalFile::hash. Throws InputError if the file cannot be read.
std::string hash_of_original(const std::string& path);

}  // namespace warpfit
