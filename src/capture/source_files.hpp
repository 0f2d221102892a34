// Finding the user's own files: those that an OpenCL program read its source from, and those that may define a CUDA or
// HIP kernel.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpfit::capture {

// The OpenCL files in or a little below these folders whose whole text is part of `source`, the nearest first.
std::vector<std::string> files_within_source(const std::string& source,
                                             const std::vector<std::filesystem::path>& folders);

// A compile_commands.json in the usual places: beside the program, above it, here, or in ./build. Empty if none is.
std::string find_compile_commands(const std::string& program);

// The GPU sources of that database that name the kernel, themselves or in their headers. Throws InputError.
std::vector<std::string> files_naming_kernel(const std::string& build, const std::string& kernel);

}  // namespace warpfit::capture
