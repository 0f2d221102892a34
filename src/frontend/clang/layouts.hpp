// From libclang's types and declarations to ours.
#pragma once

#include "frontend/clang/libclang.hpp"
#include "frontend/declarations.hpp"

namespace warpfit::frontend {

SourceType layout_of(CXType type);
// As it would be written at the end of the source, without const.
std::string type_name(CXType type);
// Nothing for what is not a plain number, a bool or an enumeration.
std::optional<ElementType> element_type_of(CXType type);

// In OpenCL's __local address space.
bool is_local_memory(CXType type);
bool is_device_variable(const Cursor& declaration);
DeviceVariable device_variable(const Cursor& declaration);
KernelSignature signature_of(const Cursor& kernel, bool with_variables);

}  // namespace warpfit::frontend
