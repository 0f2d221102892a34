#include "source/definitions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace warpfit {
namespace {

std::uint64_t bits_of(const FixedArgument& argument) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, argument.bytes.data(), std::min(argument.bytes.size(), sizeof bits));
  return bits;
}

double float_value_of(const FixedArgument& argument) {
  if (argument.type == ElementType::f64) return std::bit_cast<double>(bits_of(argument));
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits_of(argument)));
}

// C++ and OpenCL C agree on these names. An integer's sign does not matter here, since its bits are what is written.
std::string stored_type_name(ElementType type) {
  if (type == ElementType::f32) return "float";
  if (type == ElementType::f64) return "double";
  switch (size_of(type)) {
    case 1:
      return "unsigned char";
    case 2:
      return "unsigned short";
    case 4:
      return "unsigned int";
    default:
      return "unsigned long";
  }
}

std::string exact_literal(const FixedArgument& argument, Language language) {
  std::string bits = fmt::format("{:#x}{}", bits_of(argument), size_of(argument.type) == 8 ? "UL" : "U");
  if (!is_floating(argument.type)) return bits;
  // An OpenCL build option can turn every floating literal into a float.
  if (language == Language::opencl) return fmt::format("as_{}({})", stored_type_name(argument.type), bits);
  return fmt::format("{:.17e}{}", float_value_of(argument), argument.type == ElementType::f32 ? "f" : "");
}

// The kernel overwrites its own copy of the argument, after which the compiler knows the value. Going through the bytes
// reaches a const argument and a private field as well. A compiler that disregarded the store would still be right,
// since the launch passes this very value.
std::string fixing_statement(const FixedArgument& fixed, const std::string& argument_name, Language language) {
  return fmt::format(" *({}*)((char*)&{} + {}) = {};", stored_type_name(fixed.type), argument_name, fixed.offset,
                     exact_literal(fixed, language));
}

const SourceSpan& required_span(const std::optional<SourceSpan>& span, const Place& place, const std::string& purpose) {
  if (!span) throw InputError(place, fmt::format("a macro writes this definition, so warpfit cannot {}", purpose));
  return *span;
}

}  // namespace

std::vector<const ConstantDefinition*> KernelDefinition::definitions_of(const std::string& name) const {
  std::vector<const ConstantDefinition*> found;
  for (const ConstantDefinition& constant : constants) {
    if (constant.name == name) found.push_back(&constant);
  }
  return found;
}

SourceEdit override_edit(const ConstantDefinition& constant, const Value& value) {
  // OpenCL C's preprocessor reads `true` as 0.
  std::string text = value.is_bool() ? std::to_string(value.as_int()) : value.text();
  // So that `a-N` does not become `a--1`.
  if (text.starts_with('-')) text = "(" + text + ")";
  const SourceSpan& span = required_span(constant.span, constant.place, "give " + constant.name + " another value");
  // A literal's suffix, as in 16u, fits only another whole number.
  const bool keeps_suffix = !constant.is_literal || (value.is_int() && value.as_int() >= 0);
  return span.replaced_by(constant.before_value + text + (keeps_suffix ? constant.after_value : ""));
}

std::vector<SourceEdit> kernel_edits(const KernelDefinition& kernel, const KernelChange& change,
                                     const std::vector<std::string>& argument_names, Language language) {
  std::vector<SourceEdit> edits;
  if (change.min_blocks > 0) {
    const SourceSpan& span = required_span(kernel.bounds, kernel.place, "give the kernel launch bounds");
    edits.push_back(span.replaced_by(fmt::format("__launch_bounds__({}, {}){}", change.block_threads, change.min_blocks,
                                                 span.length == 0 ? " " : "")));
  }
  if (!change.fixed.empty()) {
    std::string statements;
    for (const FixedArgument& fixed : change.fixed)
      statements += fixing_statement(fixed, argument_names.at(fixed.argument), language);
    edits.push_back(
        required_span(kernel.body_start, kernel.place, "fix the kernel's arguments").replaced_by(statements));
  }
  return edits;
}

bool has_literal(const FixedArgument& argument) {
  if (!is_floating(argument.type)) return true;
  const bool is_half_precision = size_of(argument.type) == 2;
  return !is_half_precision && std::isfinite(float_value_of(argument));
}

}  // namespace warpfit
