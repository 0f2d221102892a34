#include "backends/cpu/ptx/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "backends/cpu/ptx/limits.hpp"

namespace warpfit::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$'; }

template <class Number, class... Base>
bool parse_all(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size();
}

std::optional<Literal> parse_literal(std::string_view text) {
  Literal literal;
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (prefix == 'f' || prefix == 'd') {
    literal.type = prefix == 'f' ? f32 : f64;
    return parse_all(text.substr(2), literal.bits, 16) ? std::optional(literal) : std::nullopt;
  }
  if (text.ends_with('U')) text.remove_suffix(1);
  const bool prefixed = prefix == 'x' || prefix == 'b';
  const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text.starts_with('0') ? 8 : 10;
  if (parse_all(text.substr(prefixed ? 2 : 0), literal.bits, base)) return literal;
  double value = 0;
  if (text.find_first_of(".eE") == std::string_view::npos || !parse_all(text, value)) return std::nullopt;
  return Literal{bits_of(value), f64};
}

}  // namespace

Bits Literal::as(Type wanted) const {
  if (!type.is_float() || type.bits == wanted.bits || wanted.bits < 32) return bits;
  return narrow(widen(bits, type), wanted.bits == 32 ? f32 : f64);
}

Lexer::Lexer(std::string_view text, std::size_t start) : text_(text) { scan(start); }

void Lexer::scan(std::size_t from) {
  const auto at = [&](std::size_t index) { return index < text_.size() ? text_[index] : '\0'; };
  const auto past = [&](std::string_view mark, std::size_t index) {
    const std::size_t found = text_.find(mark, index);
    return found == std::string_view::npos ? text_.size() : found + mark.size();
  };
  while (from < text_.size()) {
    if (static_cast<unsigned char>(at(from)) <= ' ') {
      ++from;
    } else if (at(from) == '/' && (at(from + 1) == '/' || at(from + 1) == '*')) {
      from = past(at(from + 1) == '/' ? "\n" : "*/", from + 2);
    } else {
      break;
    }
  }
  const char first = at(from);
  std::size_t end = first == '"' ? past("\"", from + 1) : from + 1;
  if (is_letter(first) || is_digit(first) || first == '.' || first == '%') {
    const bool decimal = is_digit(first) && !is_letter(at(from + 1));
    for (;; ++end) {
      const bool exponent_sign = decimal && (at(end) == '-' || at(end) == '+') && (at(end - 1) | 0x20) == 'e';
      if (first == '.' && at(end) == ':' && at(end + 1) == ':') {
        ++end;
      } else if (!is_letter(at(end)) && !is_digit(at(end)) && !(decimal && at(end) == '.') && !exponent_sign) {
        break;
      }
    }
  }
  start_ = from;
  token_ = text_.substr(from, end - from);
}

bool Lexer::at_name() const { return !token_.empty() && (is_letter(token_[0]) || token_[0] == '%'); }

std::string_view Lexer::next() {
  if (token_.empty()) fail("the text ends too soon");
  const std::string_view token = token_;
  scan(start_ + token.size());
  return token;
}

bool Lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) fail(fmt::format("expected '{}' before '{:.40}'", token, token_));
}

std::string_view Lexer::name() {
  if (!at_name()) fail(fmt::format("expected a name before '{:.40}'", token_));
  return next();
}

Literal Lexer::literal() {
  const bool negative = accept("-");
  const bool inverted = accept("~");
  std::optional<Literal> literal = parse_literal(token_);
  if (!literal) fail(fmt::format("expected a number before '{:.40}'", token_));
  next();
  if (inverted) literal->bits = ~literal->bits;
  if (negative)
    literal->bits = literal->type.is_float() ? literal->bits ^ Bits { 1 } << (literal->type.bits - 1) : -literal->bits;
  return *literal;
}

std::size_t Lexer::count(std::size_t most) {
  const Bits number = literal().bits;
  if (number > most) fail(fmt::format("{} is over the limit of {}", number, most));
  return number;
}

Declaration Lexer::declaration() {
  Declaration declared;
  std::size_t elements = 1;
  bool is_pointer = false;
  while (at_directive()) {
    const std::string_view word = next().substr(1);
    if (const auto type = type_named(word)) {
      declared.type = *type;
    } else if (word == "align") {
      // After .ptr, the alignment is that of what is pointed to.
      const std::size_t alignment = count(is_pointer ? max_variable_bytes : max_alignment);
      if (!std::has_single_bit(alignment)) fail("an alignment must be a power of two");
      if (!is_pointer) declared.alignment = alignment;
    } else if (word == "v2" || word == "v4") {
      elements = word == "v2" ? 2 : 4;
    } else if (word == "attribute") {
      skip_past(")");
    } else if (word == "ptr") {
      is_pointer = true;
    } else if (!is_pointer && word != "texref" && word != "surfref" && word != "samplerref") {
      fail(fmt::format("the cpu device does not support '.{:.40}' in a declaration", word));
    }
  }
  declared.name = name();
  declared.bytes = elements * std::max(declared.type.bytes(), 1U);
  declared.alignment = std::max(declared.alignment, declared.bytes);
  while (accept("[")) {
    declared.bytes *= token_ == "]" ? 0 : count(max_variable_bytes / std::max<std::size_t>(declared.bytes, 1));
    expect("]");
  }
  return declared;
}

void Lexer::skip_line() { scan(std::min(text_.find('\n', start_), text_.size())); }

void Lexer::skip_past(std::string_view token) {
  while (!accept(token)) next();
}

void Lexer::fail(const std::string& what) const {
  throw Error(fmt::format("line {} of the PTX: {}", std::ranges::count(text_.substr(0, start_), '\n') + 1, what));
}

}  // namespace warpfit::ptx
