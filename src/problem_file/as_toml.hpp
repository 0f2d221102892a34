// Values as TOML spells them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/expression.hpp"

namespace warpfit::as_toml {

// Keys, each with a value that is already TOML.
using Fields = std::vector<std::pair<std::string, std::string>>;

std::string value(const Value& value);
// A plain integer goes without quotes.
std::string expression(const Expression& expression);
std::string key(const std::string& name);

// The items are already TOML.
std::string list(const std::vector<std::string>& items);
std::string table(const Fields& fields);
std::string table(const NamedValues& values);

// The TOML of each item.
template <class Item, class Spell>
std::vector<std::string> each(const std::vector<Item>& items, Spell spell) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const Item& item : items) texts.push_back(spell(item));
  return texts;
}

}  // namespace warpfit::as_toml
