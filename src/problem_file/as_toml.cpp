#include "problem_file/as_toml.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace warpfit::as_toml {

std::string value(const Value& value) {
  if (!value.is_string()) return value.text();
  std::string text = "\"";
  for (const char letter : value.as_string()) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_control = code < 0x20 || code == 0x7f;
    if (letter == '"' || letter == '\\') text += '\\';
    text += is_control ? fmt::format("\\u{:04x}", code) : std::string(1, letter);
  }
  return text + '"';
}

std::string expression(const Expression& expression) {
  const Value number = Value::parse(expression.text());
  const bool is_plain_integer = number.is_int() && number.text() == expression.text();
  return is_plain_integer ? expression.text() : value(expression.text());
}

std::string key(const std::string& name) {
  const auto is_ascii = [](unsigned char letter) { return letter < 0x80; };
  return is_identifier(name) && std::ranges::all_of(name, is_ascii) ? name : value(name);
}

std::string list(const std::vector<std::string>& items) { return "[" + join(items, ", ") + "]"; }

std::string table(const Fields& fields) {
  if (fields.empty()) return "{}";
  const auto assignment = [](const Fields::value_type& field) { return key(field.first) + " = " + field.second; };
  return "{ " + join(each(fields, assignment), ", ") + " }";
}

std::string table(const NamedValues& values) {
  Fields fields;
  for (const auto& [name, held] : values) fields.emplace_back(name, value(held));
  return table(fields);
}

}  // namespace warpfit::as_toml
