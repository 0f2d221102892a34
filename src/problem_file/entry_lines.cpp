#include "problem_file/entry_lines.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfit {
namespace {

void add_table_lines(const std::string& name, const TomlNode& table, std::vector<EntryLines>& entries) {
  entries.push_back({name, "", table.place.line, table.place.line, &table});
  for (const TomlNode& entry : table.children)
    entries.push_back({name, entry.key, entry.place.line, entry.last_line, &entry});
}

}  // namespace

std::string EntryLines::name() const { return table.empty() || key.empty() ? table + key : table + "." + key; }

std::string listed_table_name(const std::string& list, std::size_t index) {
  return index == 0 ? list : fmt::format("{}[{}]", list, index + 1);
}

std::vector<EntryLines> entry_lines(const TomlNode& root) {
  std::vector<EntryLines> entries;
  for (const TomlNode& part : root.children) {
    const bool lists_launches = part.key == "launch" || part.key == "reference";
    if (part.kind == TomlNode::Kind::table) {
      add_table_lines(part.key, part, entries);
    } else if (lists_launches) {
      for (std::size_t i = 0; i < part.children.size(); ++i) {
        add_table_lines(listed_table_name(part.key, i), part.children[i], entries);
      }
    } else {
      entries.push_back({"", part.key, part.place.line, part.last_line, &part});
    }
  }
  std::ranges::stable_sort(entries, {}, &EntryLines::first);
  return entries;
}

}  // namespace warpfit
