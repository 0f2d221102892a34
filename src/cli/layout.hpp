// Fitting text and tables to a number of columns.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit {

struct Table {
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
};

std::size_t display_width(std::string_view text);

// One line of text as several, broken at spaces and after commas. A word that is too long gets a line to itself.
std::vector<std::string> wrapped(std::string_view text, std::size_t width);

// A C++ name, with less detail until it fits: first no parameters, then fewer template arguments, then no namespaces.
std::string shortened_name(std::string name, std::size_t width);

// Aligned columns. Within a `width`, long C++ names are shortened, cells are wrapped between words, and columns that
// still find no room go beneath their row. Without one, each row is one whole line.
std::vector<std::string> table_lines(Table table, std::optional<std::size_t> width);

}  // namespace warpfit
