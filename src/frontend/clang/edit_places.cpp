#include "frontend/clang/edit_places.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <span>

#include "core/text.hpp"
#include "frontend/clang/layouts.hpp"

namespace warpfit::frontend {
namespace {

using ConstantKind = ConstantDefinition::Kind;
using TokenRun = std::span<const Token>;

unsigned end_of(const Token& token) { return token.offset + static_cast<unsigned>(token.text.size()); }

FileSpan span_of_tokens(CXFile file, TokenRun tokens) { return {file, tokens.front().offset, end_of(tokens.back())}; }

struct IntegerLiteral {
  std::int64_t value = 0;
  std::string suffix;
};

std::optional<IntegerLiteral> integer_literal(std::string text) {
  std::erase(text, '\'');
  if (std::isdigit(static_cast<unsigned char>(text.front())) == 0) return std::nullopt;
  char* rest = nullptr;
  IntegerLiteral literal{.value = std::strtoll(text.c_str(), &rest, 0)};
  literal.suffix = rest;
  return literal.suffix.find_first_not_of("uUlL") == std::string::npos ? std::optional(literal) : std::nullopt;
}

// Fills in what stands for the value. Parentheses or braces round a literal stay, as does its suffix.
void describe_value(const TranslationUnit& unit, CXFile file, TokenRun tokens, ConstantDefinition& constant) {
  const FileSpan whole = span_of_tokens(file, tokens);
  constant.text = unit.text(file).substr(whole.begin, whole.end - whole.begin);
  const bool is_braced = tokens.front().text == "{" && tokens.size() > 2;
  if (is_braced) tokens = tokens.subspan(1, tokens.size() - 2);
  constant.span = unit.source_span(span_of_tokens(file, tokens));

  while (tokens.size() > 2 && tokens.front().text == "(" && tokens.back().text == ")")
    tokens = tokens.subspan(1, tokens.size() - 2);
  if (const auto literal = tokens.size() == 1 ? integer_literal(tokens.front().text) : std::nullopt) {
    constant.is_literal = true;
    constant.value = literal->value;
    constant.span = unit.source_span(span_of_tokens(file, tokens));
    constant.after_value = literal->suffix;
  }
}

std::optional<ConstantDefinition> macro_definition(const TranslationUnit& unit, const Cursor& macro) {
  const FileSpan span = macro.span();
  const std::vector<Token> tokens = unit.tokens(span);
  // The problem's own defines stand in front of the source, and a macro with no value is only a switch.
  if (tokens.size() < 2 || !unit.source_span(span)) return std::nullopt;
  ConstantDefinition constant{.name = macro.name(), .place = macro.place()};
  describe_value(unit, span.file, TokenRun(tokens).subspan(1), constant);
  constant.is_guarded = unit.is_guarded(macro);
  return constant;
}

std::optional<ConstantDefinition> declared_constant(const TranslationUnit& unit, const Cursor& declaration) {
  const LibClang& clang = libclang();
  ConstantDefinition constant{.name = declaration.name(), .place = declaration.place()};
  std::optional<Cursor> initializer;
  if (declaration.kind() == CXCursor_EnumConstantDecl) {
    constant.kind = ConstantKind::enumerator;
    constant.value = clang.getEnumConstantDeclValue(declaration);
    if (const std::vector<Cursor> parts = declaration.children(); !parts.empty()) initializer = parts.back();
  } else {
    const std::optional<ElementType> type = element_type_of(declaration.type());
    // What is in OpenCL's __constant memory cannot change, with or without `const`.
    const bool is_constant = clang.isConstQualifiedType(declaration.type()) != 0 ||
                             (unit.is_opencl() && clang.Cursor_hasVarDeclGlobalStorage(declaration) == 1);
    initializer = clang.Cursor_getVarDeclInitializer(declaration);
    if (!type || is_floating(*type) || !is_constant || initializer->is_null()) return std::nullopt;
    const std::optional<double> value = declaration.constant_value();
    if (!value) return std::nullopt;
    constant.kind = ConstantKind::variable;
    constant.value = static_cast<std::int64_t>(*value);
  }

  FileSpan name = span_at(clang.getCursorLocation(declaration));
  const bool is_written_out =
      name.file != nullptr && unit.text(name.file).substr(name.begin).starts_with(constant.name);
  if (!is_written_out) return constant;
  name.end = name.begin + static_cast<unsigned>(constant.name.size());
  if (!initializer) {
    constant.span = unit.source_span({name.file, name.end, name.end});
    constant.before_value = " = ";
  } else if (const FileSpan value = initializer->span(); value.file == name.file && value.begin >= name.end) {
    if (const std::vector<Token> tokens = unit.tokens(value); !tokens.empty())
      describe_value(unit, name.file, tokens, constant);
  }
  return constant;
}

// The token after the parenthesis that matches the one at `open`.
TokenRun::iterator past_parentheses(TokenRun::iterator open, TokenRun::iterator end) {
  int depth = 0;
  for (auto token = open; token != end; ++token) {
    if (token->text == "(") ++depth;
    if (token->text == ")" && --depth == 0) return token + 1;
  }
  return end;
}

}  // namespace

std::optional<ConstantDefinition> constant_definition(const TranslationUnit& unit, const Cursor& cursor) {
  if (cursor.kind() == CXCursor_MacroDefinition) return macro_definition(unit, cursor);
  if (cursor.kind() == CXCursor_VarDecl || cursor.kind() == CXCursor_EnumConstantDecl)
    return declared_constant(unit, cursor);
  return std::nullopt;
}

std::optional<SourceSpan> launch_bounds_span(const TranslationUnit& unit, const MacroTable& macros,
                                             const Cursor& kernel) {
  const std::optional<Cursor> body = kernel.child(CXCursor_CompoundStmt);
  FileSpan head = kernel.span();
  if (!body || body->span().file != head.file || body->span().begin <= head.begin) return std::nullopt;
  head.end = body->span().begin;
  const std::vector<Token> all_tokens = unit.tokens(head);
  const TokenRun tokens = all_tokens;

  // The bounds may be behind a macro of the user's, which can be replaced if it holds nothing else that matters.
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    std::set<std::string> expansion = {token->text};
    macros.expand(expansion);
    if (!expansion.contains("__launch_bounds__")) continue;
    if (expansion.contains("__global__") || expansion.contains("void")) return std::nullopt;
    const bool has_arguments = token + 1 != tokens.end() && (token + 1)->text == "(";
    const auto end = has_arguments ? past_parentheses(token + 1, tokens.end()) : token + 1;
    return unit.source_span(span_of_tokens(head.file, {token, end}));
  }

  const auto name = std::ranges::find(tokens, kernel.name(), &Token::text);
  if (name == tokens.end()) return std::nullopt;
  auto start = name;
  while (start - tokens.begin() >= 2 && (start - 1)->text == "::") start -= 2;
  // In `KERNEL(flux)(float* x)` the name is a macro's argument, and an attribute cannot go before it.
  if (start != tokens.begin() && ((start - 1)->text == "(" || (start - 1)->text == ",")) return std::nullopt;
  return unit.source_span({head.file, start->offset, start->offset});
}

std::optional<SourceSpan> body_start_span(const TranslationUnit& unit, const Cursor& kernel) {
  const std::optional<Cursor> body = kernel.child(CXCursor_CompoundStmt);
  if (!body) return std::nullopt;
  const FileSpan span = body->span();
  if (span.file == nullptr || !unit.text(span.file).substr(span.begin).starts_with('{')) return std::nullopt;
  return unit.source_span({span.file, span.begin + 1, span.begin + 1});
}

std::vector<SourceSpan> written_template_arguments(const TranslationUnit& unit, const Cursor& name) {
  const FileSpan span = name.span();
  const std::vector<Token> tokens = unit.tokens(span);
  const auto own_name = std::ranges::find(tokens, name.name(), &Token::text);
  const bool is_written_out = tokens.end() - own_name > 3 && (own_name + 1)->text == "<" && tokens.back().text == ">";
  if (!is_written_out) return {};

  std::vector<SourceSpan> arguments;
  int depth = 0;
  auto first = own_name + 2;
  for (auto token = first; token != tokens.end(); ++token) {
    const bool is_last = token + 1 == tokens.end();
    if (is_last || (depth == 0 && token->text == ",")) {
      const auto argument = token > first ? unit.source_span(span_of_tokens(span.file, {first, token})) : std::nullopt;
      // A comparison among the arguments would have been taken for a bracket.
      if (!argument || depth != 0) return {};
      arguments.push_back(*argument);
      first = token + 1;
    }
    if (token->text == "<" || token->text == "(") ++depth;
    if (token->text == ">" || token->text == ")") --depth;
  }
  return arguments;
}

std::vector<std::string> template_parameter_names(const Cursor& declaration) {
  std::vector<std::string> names;
  for (const Cursor& part : declaration.children()) {
    if (part.kind() == CXCursor_TemplateTypeParameter || part.kind() == CXCursor_NonTypeTemplateParameter ||
        part.kind() == CXCursor_TemplateTemplateParameter) {
      names.push_back(part.name());
    }
  }
  return names;
}

}  // namespace warpfit::frontend
