// C, C++ or OpenCL C as its preprocessor first divides it: into logical lines, without comments.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit {

// One line of the file, or several that backslashes, a block comment or a raw string hold together.
struct SourceLine {
  std::string_view text;   // As written, without the last newline. It points into the source.
  std::size_t number = 0;  // Of its first line in the file, from 1.
  std::string code;        // Joined, with a space for each comment, and trimmed.

  // "include" for `#  include <a.h>`. Empty if the line is no directive.
  std::string_view directive() const;
  // What follows the directive's name.
  std::string_view operand() const;
  // The identifier that the operand starts with: the macro of a #define, #undef or #ifdef.
  std::string_view macro() const;
  // The file of an #include that spells it out in quotes or angle brackets.
  std::optional<std::string> included_name() const;
  bool is_include() const;
  // Whether it is an #if, an #elif or one of their kin.
  bool is_condition() const;
  std::size_t next_number() const;
};

std::vector<SourceLine> source_lines(std::string_view text);

// For each line, whether it is a #define inside an #ifndef of the same name, so that a -D option takes its place.
std::vector<bool> guarded_defines(const std::vector<SourceLine>& lines);

// The code of each logical line, on a line of its own.
std::string without_comments(std::string_view text);

// In order, and as often as they are written.
std::vector<std::string> identifiers_in(std::string_view code);

// A directive that makes the next line count as this line of this file.
std::string line_mark(const std::string& file, std::size_t line);

}  // namespace warpfit
