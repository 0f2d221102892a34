#include "frontend/clang/surveyor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "frontend/clang/dependencies.hpp"
#include "frontend/clang/layouts.hpp"
#include "frontend/clang/syntax_reader.hpp"

namespace warpfit::frontend {
namespace {

// Those of `attribute(1, N / 2)` in a declaration.
std::vector<std::string> attribute_arguments(const std::string& printed, const std::string& attribute) {
  const std::size_t start = printed.find(attribute + "(");
  if (start == std::string::npos) return {};
  std::vector<std::string> arguments(1);
  int depth = 0;
  for (const char c : printed.substr(start + attribute.size() + 1)) {
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    if (depth < 0) break;
    if (depth == 0 && c == ',') {
      arguments.emplace_back();
    } else {
      arguments.back() += c;
    }
  }
  return arguments;
}

bool is_called_in(const Cursor& kernel, const Cursor& type_parameter) {
  bool called = false;
  kernel.each_descendant([&](Cursor call) {
    if (call.kind() != CXCursor_CallExpr || call.children().empty()) return;
    const Cursor callee = call.children().front();
    if (!callee.is_expression()) return;
    const Cursor object = callee.kind() == CXCursor_DeclRefExpr ? callee.referenced() : callee;
    const auto type = object.child(CXCursor_TypeRef);
    called |= type && type->referenced() == type_parameter;
  });
  return called;
}

bool is_index_in(const Cursor& kernel, const Cursor& type_parameter) {
  bool holds_position = false;
  kernel.each_descendant([&](Cursor variable) {
    const auto type = variable.kind() == CXCursor_VarDecl ? variable.child(CXCursor_TypeRef) : std::nullopt;
    if (!type || type->referenced() != type_parameter) return;
    bool reads_memory = false;
    bool reads_position = false;
    variable.each_descendant([&](Cursor part) {
      reads_memory |= part.kind() == CXCursor_ArraySubscriptExpr;
      reads_position |= part.name() == "threadIdx" || part.name() == "blockIdx";
    });
    holds_position |= reads_position && !reads_memory;
  });
  return holds_position;
}

TemplateParameter template_parameter(const Cursor& kernel, const Cursor& declaration) {
  using Kind = TemplateParameter::Kind;
  TemplateParameter parameter{.name = declaration.name(), .kind = Kind::other};
  parameter.has_default =
      take_string(libclang().getCursorPrettyPrinted(declaration, nullptr)).find(" = ") != std::string::npos;
  if (declaration.kind() == CXCursor_TemplateTypeParameter) {
    parameter.kind = Kind::type;
    parameter.is_called = is_called_in(kernel, declaration);
    parameter.is_index = is_index_in(kernel, declaration);
  } else if (declaration.type().kind == CXType_Enum) {
    const SourceType type = layout_of(declaration.type());
    if (!type.enumerators.empty()) parameter.example = type.name + "::" + type.enumerators.front().name;
  } else if (const auto element = element_type_of(declaration.type())) {
    parameter.kind = element == ElementType::boolean ? Kind::boolean : Kind::integer;
  }
  return parameter;
}

SurveyedKernel surveyed_kernel(const TranslationUnit& unit, const Cursor& cursor) {
  SurveyedKernel kernel{.name = cursor.qualified_name(), .place = cursor.place()};
  for (const Cursor& part : cursor.children()) {
    if (part.kind() == CXCursor_TemplateTypeParameter || part.kind() == CXCursor_NonTypeTemplateParameter ||
        part.kind() == CXCursor_TemplateTemplateParameter) {
      kernel.template_parameters.push_back(template_parameter(cursor, part));
    }
  }
  // The compiler prints a declaration with its macros expanded, but leaves out the attributes of a template.
  const std::string printed = take_string(libclang().getCursorPrettyPrinted(cursor, nullptr));
  std::vector<std::string> bounds = attribute_arguments(printed, "launch_bounds");
  if (bounds.empty() && !kernel.template_parameters.empty()) {
    std::string written;
    for (const Token& token : unit.tokens(cursor.span())) written += token.text;
    bounds = attribute_arguments(written, "__launch_bounds__");
  }
  if (!bounds.empty()) kernel.most_threads = bounds.front();
  for (const std::string& argument : attribute_arguments(printed, "reqd_work_group_size")) {
    if (const Value side = Value::parse(trim(argument)); side.is_int()) kernel.required_block.push_back(side.as_int());
  }
  return kernel;
}

// Empty where one cannot be written in a problem file, such as a lambda's type.
std::vector<std::string> template_arguments_of(const Cursor& instance) {
  const LibClang& clang = libclang();
  std::vector<Cursor> parameters = Cursor(clang.getSpecializedCursorTemplate(instance)).children();
  std::erase_if(parameters, [](const Cursor& part) {
    return part.kind() != CXCursor_NonTypeTemplateParameter && part.kind() != CXCursor_TemplateTypeParameter;
  });
  std::vector<std::string> arguments;
  for (int i = 0; i < clang.Cursor_getNumTemplateArguments(instance); ++i) {
    const CXTemplateArgumentKind kind = clang.Cursor_getTemplateArgumentKind(instance, i);
    if (kind == CXTemplateArgumentKind_Type) {
      const CXType type = clang.Cursor_getTemplateArgumentType(instance, i);
      arguments.push_back((clang.isConstQualifiedType(type) != 0 && type.kind != CXType_Pointer ? "const " : "") +
                          type_name(type));
      if (arguments.back().find("(lambda") != std::string::npos) return {};
      continue;
    }
    if (kind != CXTemplateArgumentKind_Integral || i >= std::ssize(parameters)) return {};
    const long long value = clang.Cursor_getTemplateArgumentValue(instance, i);
    const CXType type = parameters[i].type();
    arguments.push_back(std::to_string(value));
    if (type.kind == CXType_Bool) arguments.back() = value != 0 ? "true" : "false";
    if (type.kind == CXType_Enum) arguments.back() = fmt::format("({}){}", type_name(type), value);
  }
  return arguments;
}

std::string first_error_in(const TranslationUnit& unit, const Cursor& function) {
  const FileSpan span = function.span();
  const auto error =
      std::ranges::find_if(unit.errors(), [&](const ParseError& found) { return span.contains(found.span); });
  return error == unit.errors().end() ? "" : error->place.prefix() + error->message;
}

std::vector<UnknownName> unknown_names_in(const TranslationUnit& unit) {
  std::vector<UnknownName> names;
  for (const ParseError& error : unit.errors()) {
    const bool is_type = error.message.starts_with("unknown type name '");
    if (!is_type && !error.message.starts_with("use of undeclared identifier '")) continue;
    if (TranslationUnit::is_probe(error.place) ||
        std::ranges::count(unit.files(), error.span.file, &FileSpan::file) == 0)
      continue;
    const std::string name = split(error.message, '\'').at(1);
    const auto known = std::ranges::find(names, name, &UnknownName::name);
    if (known == names.end()) {
      names.push_back({name, is_type, error.place});
    } else {
      known->is_type |= is_type;
    }
  }
  return names;
}

}  // namespace

Survey survey_unit(const TranslationUnit& unit, const std::vector<std::pair<std::string, Cursor>>& named,
                   Declarations& declarations) {
  const MacroTable macros(unit);
  Survey survey{.macros = macros.surveyed(),
                .unknown_names = unknown_names_in(unit),
                .missing_headers = unit.missing_headers(),
                .error_directives = unit.error_directives()};
  for (const FileSpan& file : std::span(unit.files()).subspan(1)) {
    survey.headers.push_back(take_string(libclang().getFileName(file.file)));
  }
  for (const UnknownName& name : macros.demanded()) {
    if (std::ranges::count(survey.unknown_names, name.name, &UnknownName::name) == 0)
      survey.unknown_names.push_back(name);
  }
  SyntaxReader reader(unit, macros, survey);
  for (const bool in_main_file : {true, false}) {
    for (const Cursor& declaration : unit.declarations()) {
      if (!declaration.is_function() || unit.in_main_file(declaration) != in_main_file) continue;
      if (!declaration.child(CXCursor_CompoundStmt)) continue;
      reader.add_function(declaration);
      if (is_kernel(declaration) &&
          std::ranges::count(survey.kernels, declaration.qualified_name(), &SurveyedKernel::name) == 0) {
        survey.kernels.push_back(surveyed_kernel(unit, declaration));
        survey.kernels.back().first_error = first_error_in(unit, declaration);
      }
      if (survey.first_device_error.empty() && declaration.child(CXCursor_CUDADeviceAttr))
        survey.first_device_error = first_error_in(unit, declaration);
      if (declaration.name() == "operator()" && declaration.child(CXCursor_CUDADeviceAttr) &&
          libclang().getResultType(declaration.type()).kind != CXType_LValueReference) {
        const Cursor owner = declaration.parent();
        survey.functors.push_back(owner.qualified_name() + (owner.kind() == CXCursor_ClassTemplate ? "<float>" : ""));
      }
    }
  }
  for (const auto& [name, kernel] : named) reader.add_function(kernel);
  reader.read_bodies();

  for (std::size_t id = 0; id < survey.functions.size(); ++id) {
    const Cursor& cursor = reader.functions()[id];
    if (cursor.kind() != CXCursor_FunctionDecl || !is_kernel(cursor)) continue;
    SurveyedFunction& function = survey.functions[id];
    function.template_arguments = template_arguments_of(cursor);
    if (libclang().Cursor_getNumTemplateArguments(cursor) <= 0) function.instance = function.name;
    if (!function.template_arguments.empty()) {
      function.instance = fmt::format("{}<{}>", function.name, join(function.template_arguments, ", "));
    }
    for (const auto& [name, kernel] : named) {
      if (kernel == cursor) function.instance = name;
    }
    if (!function.instance.empty() && !declarations.kernels.contains(function.instance)) {
      if (Dependencies(unit).add(cursor)) {
        declarations.kernels[function.instance] = signature_of(cursor, true);
      } else {
        declarations.errors.emplace(function.instance, "the type of an argument is not known");
      }
    }
  }
  return survey;
}

}  // namespace warpfit::frontend
