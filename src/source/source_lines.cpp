#include "source/source_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/text.hpp"

namespace warpfit {
namespace {

// The standard's limit on what may stand between a raw string's quote and its parenthesis.
constexpr std::size_t longest_raw_delimiter = 16;

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::string_view leading_word(std::string_view text) {
  return text.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_character) - text.begin()));
}

class LineReader {
 public:
  explicit LineReader(std::string_view text) : text_(text) {}

  bool done() const { return at_ >= text_.size(); }

  SourceLine next(std::size_t number) {
    const std::size_t start = at_;
    code_.clear();
    may_name_header_ = true;
    while (!at_end_of_line()) read_token();
    SourceLine line{text_.substr(start, at_ - start), number, std::string(trim(code_))};
    ++at_;
    return line;
  }

 private:
  // Steps over each backslash that ends a line, since the next line then belongs to this one.
  bool at_end_of_line() {
    while (!done() && text_[at_] == '\\') {
      const std::size_t newline = text_.find_first_not_of(" \t\r", at_ + 1);
      if (newline == std::string_view::npos || text_[newline] != '\n') break;
      at_ = newline + 1;
    }
    return done() || text_[at_] == '\n';
  }

  void read_token() {
    const std::string_view rest = text_.substr(at_);
    if (rest.starts_with("//")) {
      while (!at_end_of_line()) at_ = std::min(text_.find_first_of("\\\n", at_ + 1), text_.size());
    } else if (rest.starts_with("/*")) {
      skip_past("*/", at_ + 2);
      code_ += ' ';
    } else if (const std::size_t plain = plain_length(rest); plain > 0) {
      code_ += rest.substr(0, plain);
      at_ += plain;
    } else if (is_word_character(rest[0])) {
      read_word();
    } else if (rest[0] == '"' || rest[0] == '\'') {
      read_quoted(rest[0]);
    } else if (rest[0] == '<' && std::exchange(may_name_header_, false) &&
               SourceLine{.code = std::string(trim(code_))}.is_include()) {
      read_quoted('>');  // In <a//b.h>, the slashes are no comment.
    } else {
      code_ += text_[at_++];
    }
  }

  // Most of a source is text that can be copied in one go: up to the next character that may start something, less the
  // word before it, which may be a raw string's prefix or a number with a separator.
  std::size_t plain_length(std::string_view rest) const {
    const char* end = rest.data();
    for (const char* last = end + rest.size(); end != last; ++end) {
      const char c = *end;
      if (c == '\n' || c == '/' || (c == '<' && may_name_header_)) break;
      if (c != '"' && c != '\'' && c != '\\') continue;
      while (end != rest.data() && is_word_character(end[-1])) --end;
      break;
    }
    return static_cast<std::size_t>(end - rest.data());
  }

  void read_word() {
    const std::size_t start = code_.size();
    const bool is_number = std::isdigit(static_cast<unsigned char>(text_[at_])) != 0;
    while (!at_end_of_line() && (is_word_character(text_[at_]) || (is_number && text_[at_] == '\'')))
      code_ += text_[at_++];
    const std::string_view word = std::string_view(code_).substr(start);
    const bool is_raw_prefix = word == "R" || word == "u8R" || word == "uR" || word == "UR" || word == "LR";
    if (!is_raw_prefix || done() || text_[at_] != '"') return;
    const std::string_view opening = text_.substr(at_ + 1, longest_raw_delimiter + 1);
    if (const std::size_t length = opening.find('('); length != std::string_view::npos) {
      skip_past(fmt::format("){}\"", opening.substr(0, length)), at_ + length + 2);
      code_ += "\"\"";
    }
  }

  // A quote that is never closed, as in `#error don't`, ends with its line.
  void read_quoted(char closing) {
    code_ += text_[at_++];
    for (bool escaped = false; !at_end_of_line();) {
      const char c = text_[at_++];
      code_ += c;
      if (c == closing && !escaped) return;
      escaped = c == '\\' && !escaped;
    }
  }

  void skip_past(std::string_view closing, std::size_t from) {
    const std::size_t found = text_.find(closing, from);
    at_ = found == std::string_view::npos ? text_.size() : found + closing.size();
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::string code_;
  bool may_name_header_ = true;  // Only a line's first `<` can open a header's name.
};

}  // namespace

std::string_view SourceLine::directive() const {
  return code.starts_with('#') ? leading_word(trim(std::string_view(code).substr(1))) : std::string_view();
}

std::string_view SourceLine::operand() const {
  const std::string_view name = directive();
  return name.empty() ? name : trim(std::string_view(code).substr(code.find(name) + name.size()));
}

std::string_view SourceLine::macro() const { return leading_word(operand()); }

bool SourceLine::is_include() const {
  const std::string_view name = directive();
  return name == "include" || name == "include_next" || name == "import";
}

std::optional<std::string> SourceLine::included_name() const {
  const std::string_view name = is_include() ? operand() : std::string_view();
  if (!name.starts_with('<') && !name.starts_with('"')) return std::nullopt;
  const std::size_t end = name.find(name[0] == '<' ? '>' : '"', 1);
  return end == std::string_view::npos ? std::nullopt : std::optional(std::string(name.substr(1, end - 1)));
}

bool SourceLine::is_condition() const { return directive().starts_with("if") || directive().starts_with("elif"); }

std::size_t SourceLine::next_number() const {
  return number + 1 + static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

std::vector<SourceLine> source_lines(std::string_view text) {
  std::vector<SourceLine> lines;
  for (LineReader reader(text); !reader.done();)
    lines.push_back(reader.next(lines.empty() ? 1 : lines.back().next_number()));
  return lines;
}

std::vector<bool> guarded_defines(const std::vector<SourceLine>& lines) {
  std::vector<bool> guarded;
  guarded.reserve(lines.size());
  std::vector<std::string_view> guards;  // One for each open #if. It is empty unless that is an #ifndef.
  for (const SourceLine& line : lines) {
    const std::string_view directive = line.directive();
    if (directive.starts_with("if")) guards.push_back(directive == "ifndef" ? line.macro() : "");
    if (directive.starts_with("el") && !guards.empty()) guards.back() = "";
    if (directive == "endif" && !guards.empty()) guards.pop_back();
    guarded.push_back(directive == "define" && std::ranges::count(guards, line.macro()) > 0);
  }
  return guarded;
}

std::string without_comments(std::string_view text) {
  std::string code;
  for (const SourceLine& line : source_lines(text)) code += line.code + "\n";
  return code;
}

std::vector<std::string> identifiers_in(std::string_view code) {
  std::vector<std::string> identifiers;
  while (!code.empty()) {
    const std::string_view word = leading_word(code);
    if (is_identifier(word)) identifiers.emplace_back(word);
    code.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return identifiers;
}

std::string line_mark(const std::string& file, std::size_t line) {
  std::string escaped;
  for (const char c : file) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  return fmt::format("#line {} \"{}\"\n", line, escaped);
}

}  // namespace warpfit
