#include "cli/layout.hpp"

#include <algorithm>
#include <numeric>
#include <regex>

#include "core/text.hpp"

namespace warpfit {
namespace {

using Row = std::vector<std::string>;
using Widths = std::vector<std::size_t>;

constexpr std::size_t column_gap = 2;
// A column that is wrapped more narrowly is harder to read than a line beneath the row.
constexpr std::size_t narrowest_wrapped_column = 24;
constexpr std::size_t widest_name_in_a_table = 36;

// Each with the spaces that follow it. A comma inside a number, or before a space, breaks nothing.
std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  std::size_t start = 0;
  for (std::size_t i = 1; i < text.size(); ++i) {
    const bool is_digit = text[i] >= '0' && text[i] <= '9';
    const bool follows_a_break = text[i - 1] == ' ' || (text[i - 1] == ',' && !is_digit);
    if (!follows_a_break || text[i] == ' ') continue;
    words.push_back(text.substr(start, i - start));
    start = i;
  }
  words.push_back(text.substr(start));
  return words;
}

std::string without_trailing_spaces(std::string_view line) {
  return std::string(line.substr(0, line.find_last_not_of(' ') + 1));
}

// The name without what lies more than `depth` deep in angle brackets, and without a function's parameters.
std::string pruned(std::string_view name, int depth) {
  std::string kept;
  int open = 0;
  for (const char letter : name) {
    if (letter == '(' && open == 0) break;
    if (letter == '>') --open;
    if (open <= depth) kept += letter;
    if (letter == '<' && ++open == depth + 1) kept += "...";
  }
  return kept;
}

// A configuration or a constraint may hold the same characters, but does not begin and end as a name does.
bool is_cpp_name(const std::string& cell) {
  static const std::regex beginning(R"(^(void )?(\(anonymous namespace\)|\w+)(::|<|\())");
  constexpr std::size_t most_bytes_of_beginning = 200;
  const std::string head = cell.substr(0, most_bytes_of_beginning);
  if (!std::regex_search(head, beginning)) return false;
  const bool is_balanced = std::ranges::count(cell, '<') == std::ranges::count(cell, '>');
  const bool has_scope_or_template = cell.find("::") != std::string::npos || cell.find('<') != std::string::npos;
  const bool has_pointer_parameters = cell.ends_with(')') && cell.find("*,") != std::string::npos;
  return is_balanced && cell.find('=') == std::string::npos && (has_scope_or_template || has_pointer_parameters);
}

template <class Measure>
Widths widest_in_each_column(const Table& table, Measure measure) {
  Widths widths;
  const auto widen = [&](const Row& row) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], measure(row[column]));
  };
  widen(table.header);
  std::ranges::for_each(table.rows, widen);
  return widths;
}

std::size_t narrowest_for(const std::string& cell) {
  std::size_t width = std::min(display_width(cell), narrowest_wrapped_column);
  for (const std::string_view word : words_of(cell)) width = std::max(width, display_width(trim(word)));
  return width;
}

std::size_t line_width(const Widths& widths) {
  return std::accumulate(widths.begin(), widths.end(), column_gap * (widths.size() - 1));
}

// Of as many leading columns as can stand side by side.
Widths widths_within(const Table& table, std::size_t width) {
  Widths widths = widest_in_each_column(table, narrowest_for);
  while (widths.size() > 1 && line_width(widths) > width) widths.pop_back();
  const Widths unwrapped = widest_in_each_column(table, display_width);
  for (std::size_t column = 0; column < widths.size(); ++column) {
    const std::size_t spare = width - std::min(width, line_width(widths));
    widths[column] = std::min(unwrapped[column], widths[column] + spare);
  }
  return widths;
}

void add_columns(std::vector<std::string>& lines, const Row& row, const Widths& widths) {
  std::vector<std::string> of_row(1);
  std::size_t start = 0;
  for (std::size_t column = 0; column < std::min(row.size(), widths.size()); ++column) {
    const std::vector<std::string> pieces = wrapped(row[column], widths[column]);
    of_row.resize(std::max(of_row.size(), pieces.size()));
    for (std::size_t i = 0; i < pieces.size(); ++i)
      of_row[i] += std::string(start - display_width(of_row[i]), ' ') + pieces[i];
    start += widths[column] + column_gap;
  }
  std::ranges::transform(of_row, std::back_inserter(lines), without_trailing_spaces);
}

void add_beneath(std::vector<std::string>& lines, const std::string& label, const std::string& cell,
                 std::size_t width) {
  if (cell.empty()) return;
  std::string lead = label.empty() ? "  " : "  " + label + ": ";
  for (const std::string& piece : wrapped(cell, width - std::min(width, display_width(lead)))) {
    lines.push_back(lead + piece);
    lead.assign(display_width(lead), ' ');
  }
}

}  // namespace

std::size_t display_width(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0U) != 0x80U; }));
}

std::vector<std::string> wrapped(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return {std::string(text)};
  std::vector<std::string> lines(1);
  for (const std::string_view word : words_of(text)) {
    const bool fits = display_width(lines.back()) + display_width(without_trailing_spaces(word)) <= width;
    if (!fits && !trim(lines.back()).empty()) lines.emplace_back();
    lines.back() += word;
  }
  std::ranges::transform(lines, lines.begin(), without_trailing_spaces);
  return lines;
}

std::string shortened_name(std::string name, std::size_t width) {
  constexpr int deepest_arguments = 4;
  const auto fits = [&] { return display_width(name) <= width; };
  if (fits()) return name;
  static const std::regex says_nothing(R"(^void |\(anonymous namespace\)::)");
  name = std::regex_replace(name, says_nothing, "");
  for (int depth = deepest_arguments; depth >= 0 && !fits(); --depth) name = pruned(name, depth);
  while (!fits() && name.find("::") != std::string::npos) name.erase(0, name.find("::") + 2);
  return name;
}

std::vector<std::string> table_lines(Table table, std::optional<std::size_t> width) {
  Widths widths = widest_in_each_column(table, display_width);
  if (width && !widths.empty() && line_width(widths) > *width) {
    for (Row& row : table.rows) {
      for (std::string& cell : row) {
        if (is_cpp_name(cell)) cell = shortened_name(cell, widest_name_in_a_table);
      }
    }
    widths = widths_within(table, *width);
  }

  std::vector<std::string> lines;
  if (!table.header.empty()) add_columns(lines, table.header, widths);
  for (const Row& row : table.rows) {
    add_columns(lines, row, widths);
    for (std::size_t column = widths.size(); column < row.size(); ++column)
      add_beneath(lines, column < table.header.size() ? table.header[column] : "", row[column], width.value());
  }
  return lines;
}

}  // namespace warpfit
