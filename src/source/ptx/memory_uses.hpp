// What a kernel's PTX does with its parameters and variables, and with the memory that pointers in them lead to.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "core/element_type.hpp"
#include "source/ptx/kernel.hpp"

namespace warpfit::ptx_text {

// How a parameter, a variable or an allocation is used.
struct MemoryUse {
  // Absent unless every load and store agrees. Compilers copy floats as plain bits, so a copy alone settles nothing.
  std::optional<ElementType> element;
  bool may_be_written = false;
};

// A value that is loaded from a fixed place in a parameter or a variable.
struct LoadedValue {
  std::size_t bytes = 0;
  std::optional<ElementType> type;  // Absent for a pointer, and where its uses do not settle it.
  bool is_pointer = false;          // Certainly. Any other value of 8 bytes with no type may be one too.
  MemoryUse pointee;
};

struct NamedMemory {
  MemoryUse use;
  std::map<std::size_t, LoadedValue> values;  // By offset. They do not overlap.
  bool has_other_readers = false;             // Its address is taken, so bytes outside `values` may be read too.
};

// For each of the kernel's parameters and of `variables`, by name. Only the kernel's own body is followed: memory whose
// address is stored, or passed to a function, has no known element and may be written.
std::map<std::string_view, NamedMemory> memory_uses(const Kernel& kernel, const std::vector<Declaration>& variables);

}  // namespace warpfit::ptx_text
