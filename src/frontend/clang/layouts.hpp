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

// The structs that the kernel takes or points to, if they can be named at the end of the source.
std::vector<CXType> nameable_structs_of(const Cursor& kernel);
// As in Declarations::layout_facts, for a type that is spelled so. Only what is public can be asked about.
std::vector<std::string> layout_facts_of(CXType type, const std::string& spelling, Language language);

// In OpenCL's __local address space.
bool is_local_memory(CXType type);
bool is_device_variable(const Cursor& declaration);
DeviceVariable device_variable(const Cursor& declaration);
KernelSignature signature_of(const Cursor& kernel, bool with_variables);

}  // namespace warpfit::frontend
