// The macros of the user's files.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontend/clang/translation_unit.hpp"

namespace warpfit::frontend {

class MacroTable {
 public:
  explicit MacroTable(const TranslationUnit& unit);

  bool defines(const std::string& name) const { return bodies_.contains(name); }
  // Adds every token that the macros among `words` could expand to.
  void expand(std::set<std::string>& words) const;
  // The macro whose whole value is the literal spelled here, or nothing.
  std::string owner_of(const FileSpan& literal) const;
  std::vector<SurveyedMacro> surveyed() const;
  // The X of each `#ifndef X` whose #error was reached.
  std::vector<UnknownName> demanded() const;

 private:
  const TranslationUnit& unit_;
  std::multimap<std::string, std::vector<Token>> bodies_;
  std::map<std::pair<CXFile, unsigned>, std::string> literals_;
};

}  // namespace warpfit::frontend
