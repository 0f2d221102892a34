#include "problem_file/toml_node.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

namespace warpfit {
namespace {

TomlNode convert(const toml::node& source, const std::string& key, const Place& place) {
  TomlNode node{.key = key, .place = place, .last_line = static_cast<int>(source.source().end.line)};
  const auto place_of = [&place](const toml::source_region& region) {
    return Place{place.file, static_cast<int>(region.begin.line)};
  };
  if (const toml::table* table = source.as_table()) {
    node.kind = TomlNode::Kind::table;
    std::vector<const toml::key*> keys;
    for (const auto& entry : *table) keys.push_back(&entry.first);
    std::ranges::sort(keys,
                      [](const toml::key* a, const toml::key* b) { return a->source().begin < b->source().begin; });
    for (const toml::key* name : keys) {
      node.children.push_back(convert(*table->get(name->str()), std::string(name->str()), place_of(name->source())));
    }
  } else if (const toml::array* array = source.as_array()) {
    node.kind = TomlNode::Kind::array;
    for (const toml::node& item : *array) node.children.push_back(convert(item, key, place_of(item.source())));
  } else if (const auto* text = source.as_string()) {
    node.value = text->get();
  } else if (const auto* integer = source.as_integer()) {
    node.value = integer->get();
  } else if (const auto* flag = source.as_boolean()) {
    node.value = flag->get();
  } else if (const auto* number = source.as_floating_point(); number != nullptr && std::isfinite(number->get())) {
    node.value = number->get();
  } else {
    node.refuse("must be a finite number, a string or a boolean");
  }
  return node;
}

// The parser limits the nesting of values but not of dotted keys, which would overflow the stack.
void refuse_deep_keys(std::string_view text, const std::string& path) {
  constexpr int most_parts = 64;
  int line = 1;
  int dots = 0;
  bool in_comment = false;
  for (const char c : text) {
    if (c == '\n' || c == '=' || c == ',' || c == '(' || c == '*' || c == '+') dots = 0;
    if (c == '\n') ++line;
    if (c == '\n' || c == '#') in_comment = c == '#';
    if (c == '.' && !in_comment && ++dots > most_parts) {
      throw InputError({path, line}, fmt::format("a key has over the limit of {} parts", most_parts));
    }
  }
}

}  // namespace

void TomlNode::refuse(const std::string& message) const {
  throw InputError(place, fmt::format("'{}' {}", key, message));
}

const Value& TomlNode::scalar() const {
  if (kind != Kind::scalar) refuse("must be a number or a string");
  return value;
}

const std::string& TomlNode::text() const {
  if (kind != Kind::scalar || !value.is_string()) refuse("must be a string");
  return value.as_string();
}

double TomlNode::number() const {
  if (kind != Kind::scalar || !value.is_number()) refuse("must be a number");
  return value.as_double();
}

bool TomlNode::flag() const {
  if (!scalar().is_bool()) refuse("must be true or false");
  return value.truthy();
}

Expression TomlNode::expression() const { return Expression(scalar().text(), place); }

std::vector<TomlNode> TomlNode::items() const { return kind == Kind::array ? children : std::vector{*this}; }

std::vector<std::string> TomlNode::texts() const {
  std::vector<std::string> texts;
  for (const TomlNode& item : items()) texts.push_back(item.scalar().text());
  return texts;
}

const std::vector<TomlNode>& TomlNode::entries() const {
  if (kind != Kind::table) refuse("must be a table");
  return children;
}

void TomlNode::allow(const std::vector<std::string>& keys) const {
  for (const TomlNode& entry : entries()) {
    if (std::ranges::find(keys, entry.key) == keys.end())
      throw InputError(entry.place, unknown_name("key", entry.key, keys));
  }
}

const TomlNode* TomlNode::find(std::string_view name) const {
  const auto entry = std::ranges::find(entries(), name, &TomlNode::key);
  return entry == children.end() ? nullptr : &*entry;
}

const TomlNode& TomlNode::at(std::string_view name) const {
  if (const TomlNode* entry = find(name)) return *entry;
  refuse(fmt::format("needs '{}'", name));
}

std::vector<TomlNode> TomlNode::entries_of(std::string_view name) const {
  const TomlNode* table = find(name);
  return table != nullptr ? table->entries() : std::vector<TomlNode>();
}

std::vector<std::string> TomlNode::texts_of(std::string_view name) const {
  const TomlNode* list = find(name);
  return list != nullptr ? list->texts() : std::vector<std::string>();
}

TomlNode parse_toml(std::string_view text, const std::string& path) {
  refuse_deep_keys(text, path);
  try {
    return convert(toml::parse(text), path, {path});
  } catch (const toml::parse_error& error) {
    throw InputError({path, static_cast<int>(error.source().begin.line)},
                     fmt::format("not valid TOML in UTF-8: {}", error.description()));
  }
}

}  // namespace warpfit
