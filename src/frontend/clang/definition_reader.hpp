// From a parsed kernel to the places in the user's files where it and its constants are defined.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/clang/macro_table.hpp"
#include "frontend/clang/translation_unit.hpp"
#include "source/definitions.hpp"

namespace warpfit::frontend {

// The user's declarations that a function needs, itself included, and the words of their text with macros expanded.
struct Reach {
  std::vector<Cursor> declarations;
  std::set<std::string> words;
};

class DefinitionReader {
 public:
  DefinitionReader(const TranslationUnit& unit, const MacroTable& macros) : unit_(unit), macros_(macros) {}

  KernelDefinition read(const Cursor& kernel, bool with_other_users);

 private:
  struct Uses {
    std::vector<Cursor> declarations;
    std::vector<Token> tokens;
  };
  struct FoundConstant {
    Cursor cursor;
    ConstantDefinition definition;
  };

  const Uses& uses_of(const Cursor& declaration);
  // It does not go on into a kernel that the function launches.
  Reach reach_of(const Cursor& function);
  std::vector<FoundConstant> constants_in(const Reach& reach) const;
  std::vector<Cursor> macros_for(const Reach& reach) const;
  std::vector<UsedName> used_names(const Reach& reach, const std::vector<FoundConstant>& constants);
  void add_derivations(std::set<std::string>& words, const std::vector<FoundConstant>& constants) const;
  void add_other_users(const Cursor& kernel, std::vector<FoundConstant>& constants, KernelDefinition& definition);

  const TranslationUnit& unit_;
  const MacroTable& macros_;
  CursorMap<Uses> uses_;
};

}  // namespace warpfit::frontend
