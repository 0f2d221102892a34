// What the PTX reader refuses. docs/limits.md lists these for users.
#pragma once

#include <cstddef>

namespace warpfit::ptx {

// Whole libraries of templates come to tens of megabytes.
inline constexpr std::size_t max_text_bytes = std::size_t{256} << 20;
// All of a module's variables together. Pages that are never touched cost nothing.
inline constexpr std::size_t max_variable_bytes = std::size_t{4} << 30;
inline constexpr std::size_t max_alignment = 4096;
// Of one kernel with the functions that it calls. A register takes 256 bytes in each resident warp.
inline constexpr std::size_t max_instructions = 2'000'000;
inline constexpr std::size_t max_registers = 500'000;
// Compilers nest braces three or four deep, and the longest operand list in use has eight registers.
inline constexpr std::size_t max_nesting = 64;
inline constexpr std::size_t max_operands = 1024;
// These three are CUDA's own.
inline constexpr std::size_t max_local_bytes = std::size_t{512} << 10;
inline constexpr std::size_t max_parameter_bytes = 32764;
inline constexpr std::size_t max_heap_bytes = std::size_t{8} << 20;

}  // namespace warpfit::ptx
