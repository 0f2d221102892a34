#include "frontend/clang/macro_table.hpp"

#include <algorithm>

namespace warpfit::frontend {
namespace {

// What follows the name, without the parentheses around a single token.
std::vector<Token> macro_body(const TranslationUnit& unit, const Cursor& macro) {
  std::vector<Token> tokens = unit.tokens(macro.span());
  if (!tokens.empty()) tokens.erase(tokens.begin());
  if (tokens.size() == 3 && tokens.front().text == "(" && tokens.back().text == ")") return {tokens[1]};
  return tokens;
}

}  // namespace

MacroTable::MacroTable(const TranslationUnit& unit) : unit_(unit) {
  for (const Cursor& macro : unit.macros()) {
    const auto& [name, body] = *bodies_.emplace(macro.name(), macro_body(unit, macro));
    if (body.size() == 1) literals_[{macro.span().file, body.front().offset}] = name;
  }
}

void MacroTable::expand(std::set<std::string>& words) const {
  for (std::vector<std::string> pending(words.begin(), words.end()); !pending.empty();) {
    const auto [first, last] = bodies_.equal_range(pending.back());
    pending.pop_back();
    for (auto definition = first; definition != last; ++definition) {
      for (const Token& token : definition->second) {
        if (words.insert(token.text).second) pending.push_back(token.text);
      }
    }
  }
}

std::string MacroTable::owner_of(const FileSpan& literal) const {
  const auto found = literals_.find({literal.file, literal.begin});
  return found == literals_.end() ? "" : found->second;
}

std::vector<UnknownName> MacroTable::demanded() const {
  std::vector<UnknownName> names;
  for (const FileSpan& file : unit_.files()) {
    const std::vector<Token> tokens = unit_.tokens(file);
    for (std::size_t i = 3; i < tokens.size(); ++i) {
      if (tokens[i].text != "error" || tokens[i - 3].text != "ifndef") continue;
      for (const ParseError& error : unit_.errors()) {
        if (error.span.file == file.file && error.span.begin == tokens[i].offset)
          names.push_back({tokens[i - 2].text, false, error.place});
      }
    }
  }
  return names;
}

std::vector<SurveyedMacro> MacroTable::surveyed() const {
  std::set<std::string> guarded;
  for (const FileSpan& file : unit_.files()) {
    const std::vector<Token> tokens = unit_.tokens(file);
    for (std::size_t i = 2; i + 2 < tokens.size(); ++i) {
      if (tokens[i - 1].text == "ifndef") guarded.insert(tokens[i].text);
      if (tokens[i - 1].text == "!" && tokens[i].text == "defined") {
        guarded.insert(tokens[tokens[i + 1].text == "(" ? i + 2 : i + 1].text);
      }
    }
  }
  std::vector<SurveyedMacro> macros;
  for (const Cursor& macro : unit_.macros()) {
    if (libclang().Cursor_isMacroFunctionLike(macro) != 0) continue;
    SurveyedMacro found{.name = macro.name(), .place = macro.place()};
    for (const Token& token : macro_body(unit_, macro)) found.value += (found.value.empty() ? "" : " ") + token.text;
    found.overridable = guarded.contains(found.name) && bodies_.count(found.name) == 1;
    macros.push_back(std::move(found));
  }
  return macros;
}

}  // namespace warpfit::frontend
