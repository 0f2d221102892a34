// What a configuration changes in one kernel, whatever language that is written in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/element_type.hpp"
#include "core/value.hpp"

namespace warpfit {

// A number among the kernel's arguments that it is compiled for.
struct FixedArgument {
  std::string name;  // As in Parameter::fixes.
  std::size_t argument = 0;
  std::size_t offset = 0;  // Within that argument.
  ElementType type = ElementType::i32;
  std::string bytes;  // As the device takes them.
};

struct KernelChange {
  std::string kernel;  // As in Program::kernels.
  // Launch bounds: the largest block that is launched, and how many of those must fit on a multiprocessor. On AMD the
  // second is a number of wavefronts on each SIMD. The bounds stay as they are where `min_blocks` is 0.
  std::int64_t block_threads = 0;
  std::int64_t min_blocks = 0;
  std::vector<FixedArgument> fixed;
};

}  // namespace warpfit
