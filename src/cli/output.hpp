// Results go to standard output, and notices to standard error.
#pragma once

#include <optional>
#include <string>

#include "cli/layout.hpp"
#include "formats/json.hpp"

namespace warpfit {

// Of standard output: a terminal's columns, or else COLUMNS. Nothing for a file or a pipe, whose lines stay whole.
std::optional<std::size_t> output_width();
// The same of standard error.
std::optional<std::size_t> notice_width();

void print_json(const Json& json);

// `format` is "table" or "csv". In CSV, text that a spreadsheet would take for a formula stays text.
void print_table(const Table& table, const std::string& format);
// And a newline. Control characters but newlines become spaces.
void print_text(const std::string& text);
// Prose, wrapped to the width.
void print_paragraph(const std::string& text);
// Four significant digits, for people.
std::string short_number(double number);
// "62%" for 0.62.
std::string percent(double fraction);
// "warpfit: <text>" on standard error, wrapped to the width. A line that is indented, such as a command to copy, or one
// that quotes a command, stays whole.
void notice(const std::string& text);
void notice_within(const std::string& text, std::optional<std::size_t> width);

}  // namespace warpfit
