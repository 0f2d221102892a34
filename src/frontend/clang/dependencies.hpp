// The parts of the user's files that an answer rests on.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "frontend/clang/translation_unit.hpp"

namespace warpfit::frontend {

class Dependencies {
 public:
  explicit Dependencies(const TranslationUnit& unit) : unit_(unit) {}

  // Follows a declaration to all that its type depends on. Of a kernel, that is its parameters. False if one of them
  // has an error, since clang then carries on with `int` in place of a type that it does not know.
  bool add(const Cursor& declaration);
  // Those of `macros` whose values could change what has been added.
  std::vector<std::string> relevant(const std::vector<std::string>& macros) const;
  // Those of `macros` whose values choose between branches of the user's files, inside function bodies too.
  std::vector<std::string> tested(const std::vector<std::string>& macros) const;

 private:
  enum class Bodies : std::uint8_t { skip, read };

  // Those of `macros` that are among the words or among what those expand to.
  std::vector<std::string> among(std::set<std::string> words, std::vector<std::string> macros) const;
  bool add_uses(const Cursor& part);
  bool add_type(CXType type);
  void add_conditions(const FileSpan& file, Bodies bodies, std::set<std::string>& words) const;

  const TranslationUnit& unit_;
  CursorMap<bool> valid_;
  std::vector<FileSpan> spans_;
};

}  // namespace warpfit::frontend
