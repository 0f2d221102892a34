// Reading a problem file. Every mistake is an InputError with its file and line.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/problem.hpp"

namespace warpfit {

Problem read_problem_file(const std::string& path);

// Sets a kernel's source and headers from the name that the file gives. Throws InputError.
using SourceLoader = std::function<void(const std::string& source, KernelSpec& kernel)>;
// `path` names the text in messages, and is what its paths are relative to.
Problem parse_problem(std::string_view text, const std::string& path, const SourceLoader& load_source);

}  // namespace warpfit
