// From libclang's cursors to the functions and variables of a Survey.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "frontend/clang/macro_table.hpp"
#include "frontend/survey.hpp"

namespace warpfit::frontend {

class SyntaxReader {
 public:
  SyntaxReader(const TranslationUnit& unit, const MacroTable& macros, Survey& survey)
      : unit_(unit), macros_(macros), survey_(survey) {}

  // Its index in Survey::functions, or -1 where it is not the user's or has no body.
  int add_function(const Cursor& function);
  // Reads the bodies of the functions that were added, and of all that they use.
  void read_bodies();
  const std::vector<Cursor>& functions() const { return functions_; }

 private:
  int add_variable(const Cursor& variable);
  SyntaxNode read(const Cursor& cursor);
  SyntaxNode read_expression(const Cursor& cursor);
  SyntaxNode read_declaration(const Cursor& variable);
  SyntaxNode read_with_declarations(const Cursor& statement);
  SyntaxNode read_statement(const Cursor& cursor);
  SyntaxNode read_loop(const Cursor& cursor);
  SyntaxNode read_name(const Cursor& cursor, SyntaxNode node);
  SyntaxNode read_member(const Cursor& cursor, SyntaxNode node);
  SyntaxNode read_call(const Cursor& cursor, SyntaxNode node);
  void read_children(const std::vector<Cursor>& cursors, SyntaxNode& node);
  void note_words(const Cursor& cursor, std::set<std::string>& words) const;

  const TranslationUnit& unit_;
  const MacroTable& macros_;
  Survey& survey_;
  std::vector<Cursor> functions_;
  CursorMap<int> function_ids_;
  CursorMap<int> variable_ids_;
  int depth_ = 0;
};

}  // namespace warpfit::frontend
