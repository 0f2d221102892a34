#include "frontend/clang/definition_reader.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>
#include <map>
#include <utility>

#include "frontend/clang/edit_places.hpp"
#include "frontend/clang/layouts.hpp"

namespace warpfit::frontend {
namespace {

bool is_followed(const Cursor& declaration) {
  const bool is_value = declaration.kind() == CXCursor_VarDecl || declaration.kind() == CXCursor_EnumConstantDecl;
  const bool is_alias = declaration.kind() == CXCursor_TypedefDecl || declaration.kind() == CXCursor_TypeAliasDecl;
  return (is_value || is_alias || declaration.is_function() || declaration.is_class()) &&
         !declaration.in_system_header();
}

// A class's methods count only where they are called, so of a class this gives the other members.
std::vector<Cursor> own_parts(const Cursor& declaration) {
  if (!declaration.is_class()) return {declaration};
  std::vector<Cursor> parts = declaration.children();
  std::erase_if(parts, [](const Cursor& part) { return part.is_function(); });
  return parts;
}

Cursor pattern_of(const Cursor& function) {
  const Cursor pattern = libclang().getSpecializedCursorTemplate(function);
  return pattern.is_null() ? function : pattern.definition();
}

// The part of a declaration or a loop that gives its size, or nothing for any other cursor.
std::optional<FileSpan> sizing_part(const Cursor& cursor) {
  FileSpan span = cursor.span();
  if (cursor.kind() == CXCursor_ForStmt) {
    span.end = std::max(span.begin, cursor.children().back().span().begin);
    return span;
  }
  const bool is_variable = cursor.kind() == CXCursor_VarDecl || cursor.kind() == CXCursor_FieldDecl;
  if (!is_variable || cursor.type().kind != CXType_ConstantArray) return std::nullopt;
  if (const Cursor value = libclang().Cursor_getVarDeclInitializer(cursor); !value.is_null())
    span.end = value.span().begin > span.begin ? value.span().begin : span.end;
  return span;
}

// The words that stand beside a multiplication, a division or a step, with any parentheses between them passed over.
void add_factors(std::vector<Token> tokens, std::set<std::string>& words) {
  constexpr auto operators = std::to_array<std::string_view>({"*", "/", "%", "+=", "*=", "/=", "unroll"});
  std::erase_if(tokens, [](const Token& token) { return token.text == "(" || token.text == ")"; });
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
    if (std::ranges::count(operators, tokens[i].text) > 0) words.insert({tokens[i - 1].text, tokens[i + 1].text});
  }
}

// Of a dim3 or an integer. A variable counts with the value that it starts with.
std::optional<std::int64_t> threads_in(const Cursor& block) {
  if (const std::optional<double> number = block.constant_value()) return static_cast<std::int64_t>(*number);
  const Cursor named = block.referenced();
  if (block.kind() == CXCursor_DeclRefExpr) {
    const Cursor value = libclang().Cursor_getVarDeclInitializer(named);
    const bool starts_itself = !value.is_null() && value.span().contains(block.span());
    return value.is_null() || starts_itself ? std::nullopt : threads_in(value);
  }
  if (block.kind() == CXCursor_CallExpr) {
    if (named.kind() != CXCursor_Constructor) return std::nullopt;
    std::int64_t product = 1;
    for (const Cursor& side : block.arguments()) {
      const std::optional<std::int64_t> threads = threads_in(side);
      if (!threads) return std::nullopt;
      product *= *threads;
    }
    return product;
  }
  const bool is_conversion = block.kind() == CXCursor_UnexposedExpr || block.kind() == CXCursor_CXXFunctionalCastExpr;
  return is_conversion && !block.children().empty() ? threads_in(block.children().back()) : std::nullopt;
}

// The <<<...>>> of a launch is a call of its own, which follows the kernel's name.
std::optional<std::int64_t> block_threads_of(const Cursor& launch) {
  const std::vector<Cursor> parts = launch.children();
  const std::vector<Cursor> configuration = parts.size() > 1 ? parts[1].arguments() : std::vector<Cursor>();
  return configuration.size() > 1 ? threads_in(configuration[1]) : std::nullopt;
}

}  // namespace

const DefinitionReader::Uses& DefinitionReader::uses_of(const Cursor& declaration) {
  const auto [entry, is_new] = uses_.try_emplace(declaration);
  Uses& uses = entry->second;
  if (!is_new) return uses;
  CursorSet seen;
  for (const Cursor& part : own_parts(declaration)) {
    std::ranges::move(unit_.tokens(part.span()), std::back_inserter(uses.tokens));
    part.each_descendant([&](Cursor use) {
      const Cursor used = use.referenced().definition();
      if (seen.insert(used).second && is_followed(used)) uses.declarations.push_back(used);
    });
  }
  return uses;
}

Reach DefinitionReader::reach_of(const Cursor& function) {
  Reach reach{.declarations = {function}};
  CursorSet seen = {function};
  for (std::size_t i = 0; i < reach.declarations.size(); ++i) {
    const Uses& uses = uses_of(reach.declarations[i]);
    for (const Token& token : uses.tokens) reach.words.insert(token.text);
    for (const Cursor& used : uses.declarations) {
      if (seen.insert(used).second && !is_kernel(used)) reach.declarations.push_back(used);
    }
  }
  macros_.expand(reach.words);
  return reach;
}

// Where the source defines a macro several times, the definitions that the reached code expands are the ones that
// count.
std::vector<Cursor> DefinitionReader::macros_for(const Reach& reach) const {
  std::map<std::string, std::vector<Cursor>> by_name;
  for (const Cursor& macro : unit_.macros()) {
    if (libclang().Cursor_isMacroFunctionLike(macro) == 0) by_name[macro.name()].push_back(macro);
  }
  std::vector<FileSpan> code(reach.declarations.size());
  std::ranges::transform(reach.declarations, code.begin(), &Cursor::span);
  const auto is_expanded_there = [&](const Cursor& macro) {
    return std::ranges::any_of(unit_.expansions_of(macro), [&](const FileSpan& use) {
      return std::ranges::any_of(code, [&use](const FileSpan& span) { return span.contains(use); });
    });
  };

  std::vector<Cursor> macros;
  for (auto& [name, definitions] : by_name) {
    const bool must_choose = definitions.size() > 1 && reach.words.contains(name);
    if (must_choose && std::ranges::any_of(definitions, is_expanded_there))
      std::erase_if(definitions, std::not_fn(is_expanded_there));
    macros.insert(macros.end(), definitions.begin(), definitions.end());
  }
  return macros;
}

std::vector<DefinitionReader::FoundConstant> DefinitionReader::constants_in(const Reach& reach) const {
  std::vector<FoundConstant> constants;
  for (const std::vector<Cursor>& cursors : {macros_for(reach), reach.declarations}) {
    for (const Cursor& cursor : cursors) {
      if (auto constant = constant_definition(unit_, cursor)) constants.push_back({cursor, std::move(*constant)});
    }
  }
  return constants;
}

// Adds the macros and constants from which those among `words` are worked out.
void DefinitionReader::add_derivations(std::set<std::string>& words,
                                       const std::vector<FoundConstant>& constants) const {
  for (std::size_t known = 0; known < words.size();) {
    known = words.size();
    macros_.expand(words);
    for (const auto& [cursor, constant] : constants) {
      if (constant.kind == ConstantDefinition::Kind::macro || !words.contains(constant.name)) continue;
      for (Token& token : unit_.tokens(cursor.span())) words.insert(std::move(token.text));
    }
  }
}

std::vector<UsedName> DefinitionReader::used_names(const Reach& reach, const std::vector<FoundConstant>& constants) {
  std::set<std::string> sizing;
  std::set<std::string> sizing_shared;
  std::set<std::string> factors;
  const auto note = [&](const Cursor& cursor) {
    const std::optional<FileSpan> part = sizing_part(cursor);
    if (!part) return;
    const bool is_shared =
        cursor.kind() == CXCursor_VarDecl && (cursor.child(CXCursor_CUDASharedAttr) || is_local_memory(cursor.type()));
    for (const Token& token : unit_.tokens(*part)) {
      sizing.insert(token.text);
      if (is_shared) sizing_shared.insert(token.text);
    }
  };
  for (const Cursor& declaration : reach.declarations) {
    const std::vector<Token>& tokens = uses_of(declaration).tokens;
    add_factors(tokens, factors);
    for (std::size_t i = 1; i < tokens.size(); ++i) {
      if (tokens[i - 1].text == "unroll") sizing.insert(tokens[i].text);
    }
    for (const Cursor& part : own_parts(declaration)) {
      note(part);
      part.each_descendant(note);
    }
  }
  for (const Cursor& macro : unit_.macros()) {
    if (reach.words.contains(macro.name())) add_factors(unit_.tokens(macro.span()), factors);
  }
  for (std::set<std::string>* words : {&sizing, &sizing_shared, &factors}) add_derivations(*words, constants);

  std::set<std::string> constant_names;
  for (const FoundConstant& constant : constants) constant_names.insert(constant.definition.name);
  for (std::string& name : template_parameter_names(pattern_of(reach.declarations.front())))
    constant_names.insert(std::move(name));
  std::vector<UsedName> names;
  for (const std::string& word : reach.words) {
    if (constant_names.contains(word) || macros_.defines(word))
      names.push_back({word, sizing.contains(word), sizing_shared.contains(word), factors.contains(word)});
  }
  return names;
}

void DefinitionReader::add_other_users(const Cursor& kernel, std::vector<FoundConstant>& constants,
                                       KernelDefinition& definition) {
  const Cursor pattern = pattern_of(kernel);
  for (const Cursor& function : unit_.declarations()) {
    if (!function.is_function() || function == pattern || !function.child(CXCursor_CompoundStmt)) continue;
    std::optional<std::int64_t> block_threads;  // A launch is met just before the kernel's name in it.
    function.each_descendant([&](Cursor use) {
      if (use.kind() == CXCursor_CallExpr && use.referenced().definition() == kernel)
        block_threads = block_threads_of(use);
      if (use.kind() != CXCursor_DeclRefExpr && use.kind() != CXCursor_OverloadedDeclRef) return;
      const Cursor used = use.referenced().definition();
      if (used == kernel) {
        definition.mentions.push_back(
            {use.place(), written_template_arguments(unit_, use), std::exchange(block_threads, std::nullopt)});
      } else if (use.name() == kernel.name() && !(pattern == kernel)) {
        definition.has_other_instances = true;
      }
    });

    // A device function matters only through the kernels that call it.
    if (function.child(CXCursor_CUDADeviceAttr) || (unit_.is_opencl() && !is_kernel(function))) continue;
    const Reach reach = reach_of(function);
    for (auto& [cursor, constant] : constants) {
      const bool is_macro = constant.kind == ConstantDefinition::Kind::macro;
      if (is_macro ? reach.words.contains(constant.name) : std::ranges::count(reach.declarations, cursor) > 0)
        constant.other_users.push_back(function.qualified_name());
    }
  }
}

KernelDefinition DefinitionReader::read(const Cursor& kernel, bool with_other_users) {
  const Cursor pattern = pattern_of(kernel);
  KernelDefinition definition{.place = pattern.place(),
                              .bounds = launch_bounds_span(unit_, macros_, kernel),
                              .body_start = body_start_span(unit_, kernel),
                              .template_parameters = template_parameter_names(pattern)};
  const Reach reach = reach_of(kernel);
  std::vector<FoundConstant> constants = constants_in(reach);
  definition.used_names = used_names(reach, constants);
  for (const Cursor& argument : kernel.arguments()) definition.variables.push_back(argument.name());
  for (const Cursor& declaration : reach.declarations) {
    const bool is_constant = std::ranges::count(constants, declaration, &FoundConstant::cursor) > 0;
    if (declaration.kind() == CXCursor_VarDecl && !is_constant) definition.variables.push_back(declaration.name());
  }
  if (with_other_users) add_other_users(kernel, constants, definition);
  for (FoundConstant& constant : constants) {
    // Each instance of a template has its own copy of a local constant.
    const auto is_same = [&](const ConstantDefinition& other) {
      return other.name == constant.definition.name && other.span == constant.definition.span;
    };
    const bool is_copy = constant.definition.kind != ConstantDefinition::Kind::macro &&
                         std::ranges::any_of(definition.constants, is_same);
    if (!is_copy) definition.constants.push_back(std::move(constant.definition));
  }
  return definition;
}

}  // namespace warpfit::frontend
