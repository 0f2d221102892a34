#include "cli/output.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "system/process.hpp"

namespace warpfit {
namespace {

// Control characters in a name or a diagnostic must not reach the terminal as commands.
std::string printable(std::string text, bool keep_lines) {
  std::ranges::replace_if(
      text, [keep_lines](unsigned char c) { return (c < ' ' && (c != '\n' || !keep_lines)) || c == 0x7F; }, ' ');
  return text;
}

std::optional<std::size_t> width_of(int stream) {
  // Nothing can be laid out in less.
  constexpr std::size_t least_width = 40;
  winsize window{};
  if (ioctl(stream, TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
    return std::max<std::size_t>(least_width, window.ws_col);
  const Value columns = Value::parse(environment_variable("COLUMNS").value_or(""));
  if (!columns.is_int() || columns.as_int() <= 0) return std::nullopt;
  return std::max(least_width, static_cast<std::size_t>(columns.as_int()));
}

bool is_to_be_copied(const std::string& line) {
  return line.starts_with(' ') || line.find(": warpfit ") != std::string::npos;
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

}  // namespace

std::optional<std::size_t> output_width() { return width_of(STDOUT_FILENO); }

std::optional<std::size_t> notice_width() { return width_of(STDERR_FILENO); }

void print_json(const Json& json) { fmt::print("{}\n", json_text(json, 2)); }

void print_table(const Table& table, const std::string& format) {
  if (format == "csv") {
    if (!table.header.empty()) print_csv_row(table.header);
    for (const auto& row : table.rows) print_csv_row(row);
    return;
  }
  Table shown = table;
  const auto make_printable = [](std::vector<std::string>& row) {
    for (std::string& cell : row) cell = printable(std::move(cell), false);
  };
  make_printable(shown.header);
  std::ranges::for_each(shown.rows, make_printable);
  for (const std::string& line : table_lines(std::move(shown), output_width())) fmt::print("{}\n", line);
}

void print_text(const std::string& text) { fmt::print("{}\n", printable(text, true)); }

void print_paragraph(const std::string& text) {
  const std::optional<std::size_t> width = output_width();
  for (const std::string& line : split(text, '\n')) print_text(width ? join(wrapped(line, *width), "\n") : line);
}

std::string short_number(double number) {
  return std::abs(number) >= 1e4 && std::abs(number) < 1e12 ? fmt::format("{:.0f}", number)
                                                            : fmt::format("{:.4g}", number);
}

std::string percent(double fraction) { return fmt::format("{:.0f}%", 100 * fraction); }

void notice(const std::string& text) { notice_within(text, notice_width()); }

void notice_within(const std::string& text, std::optional<std::size_t> width) {
  const std::string indent = "  ";
  std::string shown;
  for (const std::string& line : split("warpfit: " + printable(text, true), '\n')) {
    const bool stays_whole = !width || display_width(line) <= *width || is_to_be_copied(line);
    shown += (stays_whole ? line : join(wrapped(line, *width - indent.size()), "\n" + indent)) + "\n";
  }
  // A job's log may be on the disk that filled, and a notice that cannot be written must not end the run.
  std::fputs(shown.c_str(), stderr);
}

}  // namespace warpfit
