// The exact bytes of the user's files at which one declaration can be edited.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/clang/macro_table.hpp"
#include "frontend/clang/translation_unit.hpp"
#include "source/definitions.hpp"

namespace warpfit::frontend {

// Nothing for a cursor that is no macro, constant integer or enumerator of the user's files.
std::optional<ConstantDefinition> constant_definition(const TranslationUnit& unit, const Cursor& cursor);

// As in KernelDefinition.
std::optional<SourceSpan> launch_bounds_span(const TranslationUnit& unit, const MacroTable& macros,
                                             const Cursor& kernel);
std::optional<SourceSpan> body_start_span(const TranslationUnit& unit, const Cursor& kernel);

// Of an expression such as `flux<float, 4>`. Empty where a macro wrote it.
std::vector<SourceSpan> written_template_arguments(const TranslationUnit& unit, const Cursor& name);

// Empty for what is no template.
std::vector<std::string> template_parameter_names(const Cursor& declaration);

}  // namespace warpfit::frontend
