// Splits an expression into literals, names and symbols.
#include <algorithm>
#include <array>
#include <charconv>

#include "core/expression_syntax.hpp"

namespace warpfit::python {
namespace {

using namespace std::string_view_literals;

constexpr std::array keywords{"and"sv, "or"sv, "not"sv, "in"sv, "if"sv, "else"sv, "for"sv};
constexpr std::array double_symbols{"**"sv, "//"sv, "<<"sv, ">>"sv, "<="sv, ">="sv, "=="sv, "!="sv};
constexpr std::string_view single_symbols = "+-*/%&|^~<>()[]{},";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_name(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool continues_name(char c) { return starts_name(c) || is_digit(c); }

class Tokenizer {
 public:
  Tokenizer(std::string_view text, Heap& heap) : text_(text), heap_(heap) {}

  Token next() {
    start_ = at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    if (at_ == text_.size()) return token(Token::Kind::end);
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return token(Token::Kind::literal, number());
    if (peek() == '\'' || peek() == '"') return token(Token::Kind::literal, string());
    return starts_name(peek()) ? word() : symbol();
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  std::string_view taken() const { return text_.substr(start_, at_ - start_); }
  Token token(Token::Kind kind, ExpressionValue literal = {}) const { return {kind, taken(), start_ + 1, literal}; }
  [[noreturn]] void fail(const std::string& message) const { throw failure_at(start_ + 1, message); }

  template <class Number, class... Base>
  ExpressionValue convert(const std::string& digits, Base... base) const {
    Number value{};
    const char* last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(digits.data(), last, value, base...);
    if (error == std::errc::result_out_of_range) fail("'" + std::string(taken()) + "' does not fit 64 bits");
    if (error != std::errc{} || end != last) fail("'" + std::string(taken()) + "' is not a number");
    return ExpressionValue(value);
  }

  ExpressionValue number() {
    const std::size_t prefix = peek() == '0' ? "xXoObB"sv.find(peek(1)) : std::string_view::npos;
    const bool decimal = prefix == std::string_view::npos;
    while (continues_name(peek()) || peek() == '.') {
      const bool exponent = decimal && (peek() == 'e' || peek() == 'E');
      at_ += exponent && (peek(1) == '+' || peek(1) == '-') ? 2 : 1;
    }
    std::string digits(taken());
    std::erase(digits, '_');
    if (!decimal) return convert<std::int64_t>(digits.substr(2), std::array{16, 8, 2}.at(prefix / 2));
    if (digits.find_first_of(".eE") != std::string::npos) return convert<double>(digits);
    const ExpressionValue value = convert<std::int64_t>(digits);
    if (digits[0] == '0' && value.integer != 0) fail("an integer cannot start with 0");
    return value;
  }

  ExpressionValue string() {
    const char quote = text_[at_++];
    std::string value;
    for (; peek() != quote; ++at_) {
      if (at_ >= text_.size()) fail("the string has no closing quote");
      const std::size_t escape = peek() == '\\' ? R"(\'"nt)"sv.find(peek(1)) : std::string_view::npos;
      if (escape == std::string_view::npos) {
        value += peek();
      } else {
        value += "\\'\"\n\t"sv[escape];
        ++at_;
      }
    }
    ++at_;
    return heap_.keep(std::move(value));
  }

  Token word() {
    while (continues_name(peek()) || (peek() == '.' && starts_name(peek(1)))) ++at_;
    if (taken() == "True" || taken() == "true") return token(Token::Kind::literal, ExpressionValue(true));
    if (taken() == "False" || taken() == "false") return token(Token::Kind::literal, ExpressionValue(false));
    return token(std::ranges::count(keywords, taken()) > 0 ? Token::Kind::symbol : Token::Kind::name);
  }

  Token symbol() {
    const std::string_view pair = text_.substr(at_, 2);
    if (pair == "&&") fail("write 'and' for '&&'");
    if (pair == "||") fail("write 'or' for '||'");
    if (std::ranges::count(double_symbols, pair) > 0) {
      at_ += 2;
      return token(Token::Kind::symbol);
    }
    if (peek() == '!') fail("write 'not' for '!'");
    if (peek() == '=') fail("write '==' to compare");
    if (peek() == '?') fail("write 'A if CONDITION else B' for '?'");
    if (peek() < ' ' || peek() > '~') fail("unexpected character that is not printable ASCII");
    if (single_symbols.find(peek()) == std::string_view::npos) fail(std::string("unexpected '") + peek() + "'");
    ++at_;
    return token(Token::Kind::symbol);
  }

  std::string_view text_;
  Heap& heap_;
  std::size_t start_ = 0;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text, Heap& heap) {
  if (text.size() > max_text_length) {
    throw Failure{"longer than the limit of " + std::to_string(max_text_length) + " characters"};
  }
  Tokenizer tokenizer(text, heap);
  std::vector<Token> tokens{tokenizer.next()};
  while (tokens.back().kind != Token::Kind::end) tokens.push_back(tokenizer.next());
  return tokens;
}

}  // namespace warpfit::python
