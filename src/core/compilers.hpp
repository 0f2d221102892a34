// The one list of compilers: what --compiler calls each, where it builds, and what the store calls it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpfit {

// The values of --compiler.
std::vector<std::string> compiler_options();

// Whether this value of --compiler names a compiler of that back end.
bool compiles_for(std::string_view option, std::string_view backend);

// "nvrtc" of "nvrtc 13.0". A stored compiler is its kind, a space and its version.
std::string compiler_kind(std::string_view stored);

// The value of --compiler that selects a stored compiler, such as "host" for "gcc 12.2.0". It is empty where there is
// nothing to choose, as with OpenCL or a whole program.
std::string compiler_option_for(std::string_view stored);

// Whether `word`, in any letter case, is the stored compiler's kind or its value of --compiler.
bool names_compiler(std::string_view word, std::string_view stored);

// Whether a device builds with this stored compiler when no --compiler is given.
bool is_usual_compiler(std::string_view stored, bool on_cpu);

}  // namespace warpfit
