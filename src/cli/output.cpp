#include "cli/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace warpfit {
namespace {

// Control characters in a name or a diagnostic must not reach the terminal as commands.
std::string printable(std::string text, bool keep_lines) {
  std::ranges::replace_if(
      text, [keep_lines](unsigned char c) { return (c < ' ' && (c != '\n' || !keep_lines)) || c == 0x7F; }, ' ');
  return text;
}

std::size_t display_width(const std::string& text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0U) != 0x80U; }));
}

std::string csv_field(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0 && !Value::parse(text).is_number()) text.insert(0, "'");
  if (text.find_first_of(",;\"\r\n\t") == std::string::npos) return text;
  return '"' + join(split(text, '"'), "\"\"") + '"';
}

void print_csv_row(std::vector<std::string> row) {
  std::ranges::transform(row, row.begin(), csv_field);
  fmt::print("{}\n", join(row, ","));
}

void print_aligned_row(const std::vector<std::string>& row, const std::vector<std::size_t>& widths) {
  std::string line;
  for (std::size_t column = 0; column < row.size(); ++column) {
    line += printable(row[column], false) + std::string(widths[column] - display_width(row[column]) + 2, ' ');
  }
  fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
}

}  // namespace

void print_json(const Json& json) { fmt::print("{}\n", json_text(json, 2)); }

void print_table(const Table& table, const std::string& format) {
  if (format == "csv") {
    if (!table.header.empty()) print_csv_row(table.header);
    for (const auto& row : table.rows) print_csv_row(row);
    return;
  }
  std::vector<std::size_t> widths;
  const auto widen = [&widths](const std::vector<std::string>& row) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], display_width(row[column]));
  };
  widen(table.header);
  std::ranges::for_each(table.rows, widen);
  if (!table.header.empty()) print_aligned_row(table.header, widths);
  for (const auto& row : table.rows) print_aligned_row(row, widths);
}

void print_text(const std::string& text) { fmt::print("{}\n", printable(text, true)); }

std::string short_number(double number) {
  return std::abs(number) >= 1e4 && std::abs(number) < 1e12 ? fmt::format("{:.0f}", number)
                                                            : fmt::format("{:.4g}", number);
}

// A job's log may be on the disk that filled, and a notice that cannot be written must not end the run.
void notice(const std::string& text) { std::fputs(("warpfit: " + printable(text, true) + "\n").c_str(), stderr); }

}  // namespace warpfit
