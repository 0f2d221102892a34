// Builds CUDA source into a shared library with the host's C++ compiler.
#pragma once

#include <memory>

#include "device/compiler.hpp"

namespace warpfit::cpu {

// Uses WARPFIT_CXX, or else the first of c++, g++ and clang++ on PATH. Throws Unavailable.
std::unique_ptr<Compiler> make_compiler(int lanes, bool sanitize);

}  // namespace warpfit::cpu
