// The entries of a problem file by name, with the lines that hold each.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "problem_file/toml_node.hpp"

namespace warpfit {

struct EntryLines {
  std::string table;  // Empty above the first table.
  std::string key;    // Empty for the table's heading.
  int first = 0;      // Lines count from 1.
  int last = 0;
  const TomlNode* node = nullptr;  // Inside the root that it was found in.

  // "constraints", "size" for a heading, "size.n", "launch.grid", or "launch[2].grid" for a second launch.
  std::string name() const;
};

// What entries call the `index`th table of a list such as [[launch]]. The first has the list's own name.
std::string listed_table_name(const std::string& list, std::size_t index);

// In the order of the file.
std::vector<EntryLines> entry_lines(const TomlNode& root);

}  // namespace warpfit
