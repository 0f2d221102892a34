#include "backends/cuda/ptx_pruning.hpp"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "core/text.hpp"

namespace warpfit::cuda {
namespace {

// A function, a variable or a directive at the top level of a module.
struct PtxItem {
  std::string_view text;
  std::string_view name;  // Empty for a directive.
  bool is_kept = false;
};

bool is_ptx_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '.' || c == '%';
}

// The next token from `at`, past spaces and comments: a word, a string or one character. Empty at the end.
std::string_view next_ptx_token(std::string_view ptx, std::size_t& at) {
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
  if (ptx[at] == '"') {
    at = past("\"", at + 1);
  } else if (is_ptx_name_character(ptx[at++])) {
    while (at < ptx.size() && is_ptx_name_character(ptx[at])) ++at;
  }
  return ptx.substr(start, at - start);
}

bool is_ptx_identifier(std::string_view token) {
  return std::isalpha(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_' || token[0] == '$';
}

PtxItem next_ptx_item(std::string_view ptx, std::size_t& at) {
  const std::size_t start = at;
  const std::string_view first = next_ptx_token(ptx, at);
  if (first == ".version" || first == ".target" || first == ".address_size" || first == ".file") {
    at = std::min(ptx.find('\n', at), ptx.size());
    return {ptx.substr(start, at - start)};
  }
  // The name is the first identifier outside brackets. A body ends with its brace, and anything else with a semicolon.
  std::string_view name;
  bool has_initializer = false;
  int depth = 0;
  for (std::string_view token = first; !token.empty(); token = next_ptx_token(ptx, at)) {
    if (token == "(" || token == "{") ++depth;
    if (token == ")" || token == "}") --depth;
    if (depth > 0) continue;
    if (name.empty() && is_ptx_identifier(token)) name = token;
    has_initializer = has_initializer || token == "=";
    if (token == ";" || (token == "}" && !has_initializer)) break;
  }
  return {ptx.substr(start, at - start), name};
}

bool is_provided_by_the_driver(std::string_view name) {
  return name == "vprintf" || name == "malloc" || name == "free" || name.starts_with("__") || name.starts_with("cuda");
}

}  // namespace

PrunedPtx pruned_to(std::string_view ptx, const std::vector<std::string>& names) {
  std::vector<PtxItem> items;
  std::unordered_multimap<std::string_view, std::size_t> unreached;
  for (std::size_t at = 0; at < ptx.size();) {
    const PtxItem& item = items.emplace_back(next_ptx_item(ptx, at));
    if (!item.name.empty()) unreached.emplace(item.name, items.size() - 1);
  }

  PrunedPtx pruned;
  std::vector<std::string_view> wanted(names.begin(), names.end());
  for (const PtxItem& item : items) {
    if (item.name.starts_with("warpfit_")) wanted.push_back(item.name);
  }
  while (!wanted.empty()) {
    const auto node = unreached.extract(wanted.back());
    if (!node) {
      wanted.pop_back();
      continue;
    }
    PtxItem& item = items[node.mapped()];
    item.is_kept = true;
    const std::string_view head = item.text.substr(0, item.text.find('('));
    if (mentions(head, "extern") && mentions(head, "func") && !is_provided_by_the_driver(item.name))
      pruned.undefined.emplace_back(item.name);
    for (std::size_t at = 0; at < item.text.size();) {
      if (const std::string_view token = next_ptx_token(item.text, at); unreached.contains(token))
        wanted.push_back(token);
    }
  }
  const bool has_debug_information = ptx.find(".debug_info") != std::string_view::npos;
  for (const PtxItem& item : items) {
    if (item.is_kept || item.name.empty() || has_debug_information) pruned.text += item.text;
  }
  return pruned;
}

}  // namespace warpfit::cuda
