// A kernel's signature, as far as its PTX tells it. Arguments are called arg1, arg2 and so on. A struct or a lambda has
// a field for each value that the kernel loads from it, named after its offset: at0, at8.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "frontend/declarations.hpp"

namespace warpfit {

// Whether the 8 bytes at `offset` in an argument hold a device address.
using HoldsAddress = std::function<bool(std::size_t argument, std::size_t offset)>;

// For describing a launch, so every value gets a type: where the PTX leaves that open, it is a pointer if
// `holds_address` says so, and otherwise an integer. Buffers whose elements it leaves open are opaque.
// Throws InputError if there is no such kernel.
KernelSignature ptx_signature(std::string_view ptx, const std::string& kernel, const HoldsAddress& holds_address);

// For checking a problem's arguments, so what the PTX leaves open is opaque, and takes any value of its size.
Declarations ptx_declarations(const Program& program, const DeclarationRequest& request);

}  // namespace warpfit
