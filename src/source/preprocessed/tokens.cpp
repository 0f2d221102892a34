#include "source/preprocessed/tokens.hpp"

#include <algorithm>
#include <string>

namespace warpfit::preprocessed {
namespace {

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

bool starts_a_word(char c) {
  constexpr unsigned char first_beyond_ascii = 0x80;
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= first_beyond_ascii;
}

std::size_t end_of_quoted(std::string_view text, std::size_t open) {
  std::size_t at = open + 1;
  while (at < text.size() && text[at] != text[open] && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

// R"mark( ... )mark"
std::size_t end_of_raw_string(std::string_view text, std::size_t open) {
  const std::size_t parenthesis = std::min(text.find('(', open), text.size());
  const std::string closing = ")" + std::string(text.substr(open + 1, parenthesis - open - 1)) + "\"";
  const std::size_t close = text.find(closing, parenthesis);
  return close == std::string_view::npos ? text.size() : close + closing.size();
}

std::size_t end_of_token(std::string_view text, std::size_t start) {
  const char first = text[start];
  if (first == '"' || first == '\'') return end_of_quoted(text, start);
  const bool is_number = is_decimal_digit(first);
  if (!is_number && !starts_a_word(first)) return start + (text.substr(start, 2) == "::" ? 2 : 1);
  std::size_t at = start;
  const auto goes_on = [is_number](char c) {
    return starts_a_word(c) || is_decimal_digit(c) || (is_number && (c == '\'' || c == '.'));
  };
  while (at < text.size() && goes_on(text[at])) ++at;
  const std::string_view word = text.substr(start, at - start);
  const bool opens_raw_string = word.size() <= 3 && word.ends_with('R') && text.substr(at).starts_with('"');
  return opens_raw_string ? end_of_raw_string(text, at) : at;
}

}  // namespace

bool Token::is_word() const { return !text.empty() && starts_a_word(text.front()) && text.back() != '"'; }

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  bool in_system_header = false;
  for (std::size_t at = 0; at < text.size();) {
    const char first = text[at];
    if (first == ' ' || first == '\n' || first == '\t' || first == '\r') {
      ++at;
    } else if (first == '#') {
      // In `# 12 "file" 1 3`, the flag 3 marks a system header.
      const std::string_view line = text.substr(at, text.find('\n', at) - at);
      const bool is_line_mark = line.size() > 2 && is_decimal_digit(line[2]);
      if (is_line_mark) in_system_header = line.find('3', line.rfind('"')) != std::string_view::npos;
      at += line.size();
    } else {
      const std::size_t end = end_of_token(text, at);
      tokens.push_back({text.substr(at, end - at), in_system_header});
      at = end;
    }
  }
  return tokens;
}

}  // namespace warpfit::preprocessed
