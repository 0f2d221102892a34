// A TOML document in which tables keep their written order and every value knows its line.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/expression.hpp"

namespace warpfit {

// Asking for the wrong kind of value throws an InputError with its place and key.
struct TomlNode {
  enum class Kind : std::uint8_t { scalar, array, table };

  Kind kind = Kind::scalar;
  std::string key;  // For an array's element, the array's.
  Place place;
  int last_line = 0;  // Of its value. A table with a heading ends at that heading.
  Value value;
  std::vector<TomlNode> children;

  [[noreturn]] void refuse(const std::string& message) const;

  const Value& scalar() const;
  const std::string& text() const;
  double number() const;
  bool flag() const;
  // A string that holds one, or a number.
  Expression expression() const;
  // An array's elements. Anything else is a list of one.
  std::vector<TomlNode> items() const;
  std::vector<std::string> texts() const;

  const std::vector<TomlNode>& entries() const;
  // Refuses any other key.
  void allow(const std::vector<std::string>& keys) const;
  const TomlNode* find(std::string_view name) const;
  const TomlNode& at(std::string_view name) const;
  // Of the table called `name`; none if it is absent.
  std::vector<TomlNode> entries_of(std::string_view name) const;
  std::vector<std::string> texts_of(std::string_view name) const;
};

TomlNode parse_toml(std::string_view text, const std::string& path);

}  // namespace warpfit
