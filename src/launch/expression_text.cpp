#include "launch/expression_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace warpfit::settling {
namespace {

// The text that no parenthesis encloses. Nothing is left of text that closes one too many.
std::string outside_parentheses(std::string_view text) {
  std::string outside;
  int depth = 0;
  for (const char letter : text) {
    if (letter == '(') ++depth;
    if (depth == 0) outside += letter;
    if (letter == ')' && --depth < 0) return "";
  }
  return outside;
}

bool has_any_outside(std::string_view text, const std::vector<std::string_view>& operators) {
  const std::string outside = outside_parentheses(text);
  return std::ranges::any_of(operators, [&](std::string_view sign) { return outside.find(sign) != std::string::npos; });
}

}  // namespace

std::string as_operand(const std::string& text) {
  return has_any_outside(text, {"+", "-", "*", "/", "%", " if "}) ? "(" + text + ")" : text;
}

std::string as_term(const std::string& text) { return has_any_outside(text, {" if "}) ? "(" + text + ")" : text; }

std::string product_text(const std::vector<std::string>& factors) {
  std::int64_t number = 1;
  std::vector<std::string> others;
  for (const std::string& factor : factors) {
    if (const Value value = Value::parse(factor); value.is_int()) {
      number *= value.as_int();
    } else {
      others.push_back(factor);
    }
  }
  if (number != 1 || others.empty()) others.insert(others.begin(), std::to_string(number));
  if (others.size() == 1) return others.front();
  for (std::string& factor : others) {
    if (has_any_outside(factor, {"+", "-", "/", "%", " if "})) factor = as_operand(factor);
  }
  return join(others, " * ");
}

std::string ceil_div_text(const std::string& dividend, const std::string& divisor) {
  return divisor == "1" ? dividend : fmt::format("ceil_div({}, {})", dividend, divisor);
}

std::string undivided_text(const std::string& text, std::int64_t factor) {
  constexpr std::string_view start = "ceil_div(";
  const std::string end = fmt::format(", {})", factor);
  if (text.starts_with(start) && text.ends_with(end) && outside_parentheses(text) == "ceil_div") {
    return text.substr(start.size(), text.size() - start.size() - end.size());
  }
  return product_text({std::to_string(factor), text});
}

std::string with_values_for_names(std::string text, const NamedValues& values) {
  for (const auto& [name, value] : values) {
    const std::string replacement = value.text();
    std::size_t at = find_word(text, name, 0);
    while (at != std::string::npos) {
      text.replace(at, name.size(), replacement);
      at = find_word(text, name, at + replacement.size());
    }
  }
  return text;
}

std::string choice_by_size(const std::vector<Size>& sizes, const std::vector<std::string>& texts) {
  std::string choice;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (texts[i] == texts.back()) continue;
    std::vector<std::string> tests;
    for (const auto& [name, value] : sizes[i]) {
      tests.push_back(fmt::format("{} == {}", name, value.is_string() ? "'" + value.text() + "'" : value.text()));
    }
    choice += fmt::format("{} if {} else ", texts[i], join(tests, " and "));
  }
  return choice + texts.back();
}

}  // namespace warpfit::settling
