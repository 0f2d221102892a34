// The files that a program is made of, beyond those that its commands name.
#pragma once

#include <string>
#include <vector>

#include "core/problem.hpp"

namespace warpfit {

// Where `build` is a compiler's command line: its sources, the user's headers that they include, and the libraries that
// it takes from the user's folders. Nothing for a build tool or a script, which may generate any of these.
std::vector<std::string> compiled_files(const CommandSpec& command);

// The shared libraries that `program` loads when it starts, without those of the system. Nothing for a script.
std::vector<std::string> own_libraries(const std::string& program, const CommandSpec& command);

bool is_script_name(const std::string& path);

}  // namespace warpfit
