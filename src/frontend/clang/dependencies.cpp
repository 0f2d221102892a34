#include "frontend/clang/dependencies.hpp"

#include "frontend/clang/macro_table.hpp"
#include "source/source_lines.hpp"

namespace warpfit::frontend {

bool Dependencies::add(const Cursor& declaration) {
  if (!declaration.is_declaration() || declaration.kind() == CXCursor_Namespace) return true;
  const Cursor defined = declaration.definition();
  if (const auto [known, is_new] = valid_.emplace(defined, true); !is_new) return known->second;
  // An error in the body of an instance marks the whole kernel, but leaves its parameters as they are.
  bool valid = libclang().isInvalidDeclaration(defined) == 0 || is_kernel(defined);
  if (defined.in_system_header()) return valid_[defined] = valid;

  if (const Cursor pattern = libclang().getSpecializedCursorTemplate(defined); !pattern.is_null())
    valid &= add(pattern);
  if (defined.is_class() || is_kernel(defined)) {
    for (const Cursor& part : defined.children()) {
      const bool is_code = part.is_function() || libclang().isStatement(part.kind()) != 0;
      // A kernel's attributes are its launch bounds, but a class's may set its alignment.
      const bool is_ignored = !defined.is_class() && !part.is_declaration();
      if (!is_code && !is_ignored) valid &= part.is_declaration() ? add(part) : add_uses(part);
    }
  } else {
    valid &= add_uses(defined);
  }
  if (defined.kind() == CXCursor_EnumConstantDecl) valid &= add(defined.parent());
  if (!defined.is_function()) valid &= add_type(defined.type());
  return valid_[defined] = valid;
}

bool Dependencies::add_uses(const Cursor& part) {
  spans_.push_back(part.span());
  bool valid = true;
  const auto follow = [&](Cursor use) {
    if (!use.is_declaration()) valid &= add(use.referenced());
  };
  follow(part);
  part.each_descendant(follow);
  return valid;
}

// A template's instance has types that its text does not name, such as the one that a trait selects.
bool Dependencies::add_type(CXType type) {
  const LibClang& clang = libclang();
  if (type.kind == CXType_Invalid) return true;
  if (type.kind == CXType_Record || type.kind == CXType_Enum) return add(clang.getTypeDeclaration(type));
  return add_type(type.kind == CXType_Pointer ? clang.getPointeeType(type) : clang.getElementType(type));
}

// A directive outside every function body may select another declaration. #ifdef and #ifndef ignore a macro's value.
void Dependencies::add_conditions(const FileSpan& file, Bodies bodies, std::set<std::string>& words) const {
  const std::string_view text = unit_.text(file.file);
  for (const SourceLine& line : source_lines(text)) {
    const std::string_view directive = line.directive();
    const bool selects = directive == "if" || directive == "elif" || directive == "include";
    const bool packs = directive == "pragma" && line.macro() == "pack";
    if (!selects && !packs) continue;
    const auto begin = static_cast<unsigned>(line.text.data() - text.data());
    if (bodies == Bodies::skip && unit_.in_function_body({file.file, begin, begin})) continue;
    for (std::string& word : identifiers_in(line.code)) words.insert(std::move(word));
  }
}

std::vector<std::string> Dependencies::among(std::set<std::string> words, std::vector<std::string> macros) const {
  MacroTable(unit_).expand(words);
  // Pasting can make any name.
  if (words.contains("##")) return macros;
  std::erase_if(macros, [&](const std::string& macro) { return !words.contains(macro.substr(0, macro.find('('))); });
  return macros;
}

std::vector<std::string> Dependencies::tested(const std::vector<std::string>& macros) const {
  if (macros.empty()) return {};
  std::set<std::string> words;
  for (const FileSpan& file : unit_.files()) add_conditions(file, Bodies::read, words);
  return among(std::move(words), macros);
}

std::vector<std::string> Dependencies::relevant(const std::vector<std::string>& macros) const {
  if (macros.empty()) return {};
  std::set<std::string> words;
  for (const FileSpan& span : spans_) {
    for (Token& token : unit_.tokens(span)) words.insert(std::move(token.text));
  }
  for (const FileSpan& file : unit_.files()) add_conditions(file, Bodies::skip, words);
  // A specialisation chosen by a macro's value is named by no declaration that uses it.
  for (const Cursor& declaration : unit_.declarations()) {
    if (!declaration.is_class() || !valid_.contains(libclang().getSpecializedCursorTemplate(declaration))) continue;
    for (Token& token : unit_.tokens(declaration.span())) words.insert(std::move(token.text));
  }
  return among(std::move(words), macros);
}

}  // namespace warpfit::frontend
