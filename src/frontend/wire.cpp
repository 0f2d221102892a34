#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "frontend/parse_job.hpp"
#include "system/hash.hpp"

// The binding makes a field that is added to a type, and not here, a compile error. The functions are static because
// the workers' messages have their own for some of these types.
#define WARPFIT_WIRE(Type, ...)                                                                   \
  template <class Archive>                                                                        \
  static void serialize(Archive& archive, Type& whole) { /* NOLINT(bugprone-macro-parentheses) */ \
    auto& [__VA_ARGS__] = whole;                                                                  \
    archive(__VA_ARGS__);                                                                         \
  }

namespace warpfit {

WARPFIT_WIRE(Place, file, line)
WARPFIT_WIRE(SourceFile, name, text)
WARPFIT_WIRE(SourceType::Enumerator, name, value)
WARPFIT_WIRE(SourceType, kind, name, size, alignment, is_const, element, address_space, count, fields, enumerators,
             inner_types)
WARPFIT_WIRE(SourceField, name, offset, type)
WARPFIT_WIRE(KernelArgument, name, type)
WARPFIT_WIRE(DeviceVariable, name, type, is_constant_memory, has_initializer)
WARPFIT_WIRE(KernelSignature, arguments, variables, place)
WARPFIT_WIRE(SourceSpan, file, offset, length)
WARPFIT_WIRE(CopiedLine, in_full_text, in_source, length)
WARPFIT_WIRE(ConstantDefinition, name, kind, place, text, value, is_literal, is_guarded, span, before_value,
             after_value, other_users)
WARPFIT_WIRE(UsedName, name, sizes_array_or_loop, sizes_shared_memory, divides_work)
WARPFIT_WIRE(KernelMention, place, template_arguments, block_threads)
WARPFIT_WIRE(KernelDefinition, place, bounds, body_start, template_parameters, constants, used_names, variables,
             mentions, has_other_instances)
WARPFIT_WIRE(Declarations, unavailable, types, kernels, variables, errors, definitions, template_parameters,
             tested_macros, layout_facts)
WARPFIT_WIRE(SyntaxNode, kind, type, size, element_size, text, value, id, children)
WARPFIT_WIRE(SurveyedVariable, name, storage, is_reference, size, names, initializer)
WARPFIT_WIRE(SurveyedFunction, name, instance, template_arguments, is_method, returns_reference, macros, parameters,
             body)
WARPFIT_WIRE(TemplateParameter, name, kind, has_default, is_called, is_index, example)
WARPFIT_WIRE(SurveyedKernel, name, place, template_parameters, most_threads, required_block, first_error)
WARPFIT_WIRE(SurveyedMacro, name, value, overridable, place)
WARPFIT_WIRE(UnknownName, name, is_type, place)
WARPFIT_WIRE(Survey, kernels, functors, macros, functions, variables, unknown_names, headers, missing_headers,
             first_device_error, has_vendor_headers, error_directives)

namespace frontend {

WARPFIT_WIRE(ParseJob, language, vendor, source, headers, arguments, toolkit_include, types, kernels, symbols,
             define_names, used_variables, survey, compiler_macros, other_users, copied_lines)
WARPFIT_WIRE(ParseResult, declarations, relevant_defines, files, complete, survey)
WARPFIT_WIRE(CachedAnswer, result, question, macros, file_stamps)

template <class Message>
std::string encode(const Message& message) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive archive(stream);
  archive(message);
  const std::string body = std::move(stream).str();
  return Hasher().add(body).hex() + body;
}

template <class Message>
Message decode(std::string_view bytes) {
  const std::string_view body = bytes.substr(std::min(Hasher().hex().size(), bytes.size()));
  if (!bytes.starts_with(Hasher().add(body).hex())) throw JobError("the front end's answer is damaged");
  std::istringstream stream{std::string(body)};
  cereal::BinaryInputArchive archive(stream);
  Message message;
  archive(message);
  return message;
}

template std::string encode(const ParseJob&);
template std::string encode(const ParseResult&);
template std::string encode(const std::vector<CachedAnswer>&);
template ParseJob decode(std::string_view);
template ParseResult decode(std::string_view);
template std::vector<CachedAnswer> decode(std::string_view);

}  // namespace frontend
}  // namespace warpfit

#undef WARPFIT_WIRE
