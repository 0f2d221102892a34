// How a project's own build compiles one source file, from its compile_commands.json.
#pragma once

#include <string>
#include <vector>

namespace warpfit {

struct BuildFlags {
  std::vector<std::string> include_dirs;  // Absolute. The toolkit's own folders are left out.
  // For a problem file's `options`: "-DNAME=VALUE", "-std=c++17", "--use_fast_math". What only concerns the output
  // file, the architecture, warnings or the host's code is left out.
  std::vector<std::string> options;
  // For the user, where the entry was not the file's only one, or builds for debugging. A line for each.
  std::string notice;
};

// `build` is the build folder, or the JSON file itself. Throws InputError.
BuildFlags read_build_flags(const std::string& build, const std::string& source);
// The absolute paths of the files that it compiles as CUDA or HIP. Throws InputError.
std::vector<std::string> gpu_files_of_build(const std::string& build);

}  // namespace warpfit
