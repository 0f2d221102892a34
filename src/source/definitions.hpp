// Where a source defines its constants and its kernels, as libclang found them, and the edits that change them there.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/value.hpp"
#include "source/edits.hpp"
#include "source/kernel_change.hpp"

namespace warpfit {

// A #define with no arguments, a const or constexpr integer, or an enumerator, in the user's files.
struct ConstantDefinition {
  enum class Kind : std::uint8_t { macro, variable, enumerator };

  std::string name;
  Kind kind = Kind::macro;
  Place place;
  std::string text;                   // Its value, as written.
  std::optional<std::int64_t> value;  // A macro has one only if it is a literal.
  bool is_literal = false;            // Such as 16, 16u or (16), as against a value that is worked out from others.
  bool is_guarded = false;            // It is under its own #ifndef, so a -D option takes its place.
  // What another value replaces, and what must stand on either side of that value. Absent where a macro wrote it.
  std::optional<SourceSpan> span;
  std::string before_value;
  std::string after_value;
  // The other kernels and the host functions that depend on it, if DeclarationRequest::other_users asked for them.
  std::vector<std::string> other_users;
};

// A macro, a constant or a template's parameter that a kernel uses, directly or through others.
struct UsedName {
  std::string name;
  bool sizes_array_or_loop = false;
  bool sizes_shared_memory = false;
  // It is a factor, a divisor or a step, as the side of a tile is. A mere capacity or a limit on iterations is not.
  bool divides_work = false;
};

// A place where the source names one instance of a kernel, usually to launch it.
struct KernelMention {
  Place place;
  std::vector<SourceSpan> template_arguments;  // Those that are written out there.
  std::optional<std::int64_t> block_threads;   // If it is a launch whose block the compiler can work out.
};

struct KernelDefinition {
  Place place;
  // Its __launch_bounds__, or an empty span where they would go. These two are absent where a macro wrote that part.
  std::optional<SourceSpan> bounds;
  std::optional<SourceSpan> body_start;  // Just after the opening brace.
  std::vector<std::string> template_parameters;
  // Those that it or its callees use. A macro that none of them uses is here too, since a condition may test it.
  std::vector<ConstantDefinition> constants;
  std::vector<UsedName> used_names;
  std::vector<std::string> variables;  // Its arguments, and the other variables that it uses and that are no constants.
  // If DeclarationRequest::other_users asked for them.
  std::vector<KernelMention> mentions;
  bool has_other_instances = false;

  // More than one where several functions each have their own, or where the source defines a macro again.
  std::vector<const ConstantDefinition*> definitions_of(const std::string& name) const;
};

// Gives the constant another value. Throws InputError where its definition cannot be edited.
SourceEdit override_edit(const ConstantDefinition& constant, const Value& value);

// Launch bounds and constant arguments for a CUDA, HIP or OpenCL kernel. `argument_names` are the kernel's own.
// Throws InputError where a macro wrote the part that must change.
std::vector<SourceEdit> kernel_edits(const KernelDefinition& kernel, const KernelChange& change,
                                     const std::vector<std::string>& argument_names, Language language);

// Whether kernel_edits() can write this number as a constant.
bool has_literal(const FixedArgument& argument);

}  // namespace warpfit
