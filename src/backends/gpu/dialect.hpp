// The headers that let one source build with every GPU compiler: the C and C++ library that run-time compilers lack,
// and each vendor's names on the other's hardware. They are in include/.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "device/compiler.hpp"
#include "device/compiler_options.hpp"

namespace warpfit::gpu {

enum class Dialect : std::uint8_t { nvrtc, nvcc, hiprtc, hipcc };

struct Sources {
  std::string text;
  std::vector<SourceFile> headers;  // The program's own, and the dialect's under the names that they stand in for.
  std::size_t program_start = 0;    // Where in `text` the dialect's lines and the options' macros end.
};

Sources sources_for(const Program& program, Dialect dialect);

// The options that every GPU compiler spells alike: the standard, the include folders and the macros that steer the
// compiler's own headers. Other macros are in the text.
std::vector<std::string> common_arguments(const Program& program, const CompilerOptions& options);

// Declarations that make a compiler emit each of the program's kernels, then each of its symbols, and that hold their
// addresses in the address_variables().
std::string address_table(const Program& program);
std::vector<std::string> address_variables(const Program& program);

// Fills in the names of a binary's kernels and symbols from their lowered names, in the order of the address table.
void name_entries(const Program& program, const std::vector<std::string>& lowered, Binary& binary);
CompileResult not_a_kernel(const std::string& name);

}  // namespace warpfit::gpu
