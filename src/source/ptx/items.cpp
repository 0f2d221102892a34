#include "source/ptx/items.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "core/demangle.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warpfit::ptx_text {
namespace {

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '.' || c == '%';
}

// A modifier may have a scope, as in "ld.shared::cta.f32".
std::size_t end_of_word(std::string_view ptx, std::size_t at) {
  while (at < ptx.size()) {
    if (ptx.substr(at, 2) == "::") {
      at += 2;
    } else if (is_word_character(ptx[at])) {
      ++at;
    } else {
      break;
    }
  }
  return at;
}

Item::Kind kind_declared_by(std::string_view token) {
  if (token == ".entry") return Item::Kind::kernel;
  if (token == ".func") return Item::Kind::function;
  return token == ".global" || token == ".const" || token == ".shared" ? Item::Kind::variable : Item::Kind::directive;
}

Item next_item(std::string_view ptx, std::size_t& at) {
  const std::size_t start = at;
  const std::string_view first = next_token(ptx, at);
  if (first == ".version" || first == ".target" || first == ".address_size" || first == ".file") {
    at = std::min(ptx.find('\n', at), ptx.size());
    return {.text = ptx.substr(start, at - start)};
  }
  // The name is the first one outside brackets. A body ends with its brace, and anything else with a semicolon.
  Item item{.is_extern = first == ".extern"};
  bool has_initializer = false;
  std::ptrdiff_t depth = 0;
  for (std::string_view token = first; !token.empty(); token = next_token(ptx, at)) {
    if (token == "(" || token == "{") ++depth;
    if (token == ")" || token == "}") --depth;
    if (depth > 0) continue;
    if (item.kind == Item::Kind::directive) item.kind = kind_declared_by(token);
    if (item.name.empty() && is_name(token)) item.name = token;
    has_initializer = has_initializer || token == "=";
    item.has_body = token == "}" && !has_initializer;
    if (token == ";" || item.has_body) break;
  }
  item.text = ptx.substr(start, at - start);
  return item;
}

// "flux" for "void sim::flux<float>(float*)".
std::string unqualified(std::string name) {
  constexpr std::string_view unnamed = "(anonymous namespace)";
  for (std::size_t at = name.find(unnamed); at != std::string::npos; at = name.find(unnamed, at))
    name.erase(at, unnamed.size());
  name.erase(std::min(name.find_first_of("<("), name.size()));
  return name.substr(name.find_last_of(": ") + 1);
}

}  // namespace

std::string_view next_token(std::string_view ptx, std::size_t& at) {
  const auto past = [&](std::string_view closing, std::size_t from) {
    const std::size_t found = ptx.find(closing, from);
    return found == std::string_view::npos ? ptx.size() : found + closing.size();
  };
  for (;;) {
    at = std::min(ptx.find_first_not_of(" \t\r\n", at), ptx.size());
    const std::string_view pair = ptx.substr(at, 2);
    if (pair != "//" && pair != "/*") break;
    at = past(pair == "//" ? "\n" : "*/", at + 2);
  }
  const std::size_t start = at;
  if (at == ptx.size()) return {};
  at = ptx[at] == '"' ? past("\"", at + 1) : std::max(end_of_word(ptx, at), at + 1);
  return ptx.substr(start, at - start);
}

bool is_name(std::string_view token) {
  if (token.empty()) return false;
  return std::isalpha(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_' || token[0] == '$' ||
         token[0] == '%';
}

std::vector<Item> items_of(std::string_view ptx) {
  std::vector<Item> items;
  for (std::size_t at = 0; at < ptx.size();) items.push_back(next_item(ptx, at));
  return items;
}

std::vector<bool> reached_from(const std::vector<Item>& items, std::vector<std::string_view> names) {
  // A function may be declared, and defined later under the same name.
  std::unordered_multimap<std::string_view, std::size_t> unreached;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (!items[index].name.empty()) unreached.emplace(items[index].name, index);
  }
  std::vector<bool> reached(items.size());
  while (!names.empty()) {
    const auto node = unreached.extract(names.back());
    if (!node) {
      names.pop_back();
      continue;
    }
    reached[node.mapped()] = true;
    const std::string_view text = items[node.mapped()].text;
    for (std::size_t at = 0; at < text.size();) {
      if (const std::string_view token = next_token(text, at); unreached.contains(token)) names.push_back(token);
    }
  }
  return reached;
}

const Item& item_named(const std::vector<Item>& items, Item::Kind kind, const std::string& name) {
  const bool is_kernel = kind == Item::Kind::kernel;
  std::vector<const Item*> namesakes;
  std::vector<std::string> known;
  for (const Item& item : items) {
    if (item.kind != kind || item.is_extern || (is_kernel && !item.has_body)) continue;
    if (item.name == name) return item;
    known.push_back(unqualified(demangled(std::string(item.name))));
    if (known.back() == unqualified(name)) namesakes.push_back(&item);
  }
  if (namesakes.empty()) throw InputError(unknown_name(is_kernel ? "kernel" : "variable", name, known));

  // Namespaces may be private ones that the source cannot write, so they only break ties. Template arguments must fit.
  std::vector<const Item*> fitting = namesakes;
  if (namesakes.size() > 1 || name.find('<') != std::string::npos) {
    std::erase_if(fitting, [&name](const Item* item) { return !mentions(demangled(std::string(item->name)), name); });
  }
  if (fitting.size() == 1) return *fitting.front();
  std::vector<std::string> symbols(namesakes.size());
  std::ranges::transform(namesakes, symbols.begin(), [](const Item* item) { return std::string(item->name); });
  throw InputError(fmt::format("'{}' does not name one symbol of the PTX; give one of {}", name, join(symbols, ", ")));
}

}  // namespace warpfit::ptx_text
