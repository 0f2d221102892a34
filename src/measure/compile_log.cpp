#include "measure/compile_log.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "core/text.hpp"

namespace warpfit {
namespace {

// Enough for an error, its source line and a few notes.
constexpr std::size_t most_diagnostic_bytes = 2000;

bool has_part(std::string_view line, std::string_view part) { return line.find(part) != std::string_view::npos; }

// Source lines that a diagnostic quotes are indented, and may well hold the word "error".
bool is_error_line(const std::string& line) {
  constexpr auto marks = std::to_array<std::string_view>(
      {"error:", "error #", "error   :", "fatal   :", "undefined reference", "undefined symbol"});
  if (line.starts_with(' ') || line.starts_with('\t')) return false;
  const std::string head = lower_case(line.substr(0, std::min(line.find(": warning"), line.find(": note"))));
  return std::ranges::any_of(marks, [&](std::string_view mark) { return has_part(head, mark); });
}

// gcc and clang say how they came to an error before they state it.
bool leads_to_an_error(const std::string& line) {
  return line.starts_with("In file included from ") || trim(line).starts_with("from ") ||
         has_part(line, ":   required ") || has_part(line, ": In ");
}

// The number that `text` starts with, and what follows it.
std::optional<std::pair<int, std::string_view>> leading_line_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || number <= 0) return std::nullopt;
  return std::pair(number, text.substr(static_cast<std::size_t>(end - text.data())));
}

// "file:3:7: ...", "file(3): ...", or "... at line 3 of file".
std::optional<Place> place_in(std::string_view line) {
  constexpr std::string_view at_line = " at line ";
  constexpr std::string_view of_file = " of ";
  if (const std::size_t at = line.rfind(at_line); at != std::string_view::npos && line.starts_with(' ')) {
    const auto number = leading_line_number(line.substr(at + at_line.size()));
    if (number && number->second.starts_with(of_file))
      return Place{std::string(trim(number->second.substr(of_file.size()))), number->first};
  }
  if (line.starts_with(' ') && !trim(line).starts_with("from ")) return std::nullopt;
  line = trim(line);
  for (const std::string_view opening : {"In file included from ", "from ", "error: "}) {
    if (line.starts_with(opening)) line.remove_prefix(opening.size());
  }
  for (std::size_t at = line.find_first_of(":("); at != std::string_view::npos; at = line.find_first_of(":(", at + 1)) {
    const auto number = leading_line_number(line.substr(at + 1));
    if (!number) continue;
    const std::string_view after = number->second;
    if (line[at] == '(' ? after.starts_with("):") : after.starts_with(':') || after.starts_with(','))
      return Place{std::string(line.substr(0, at)), number->first};
  }
  return std::nullopt;
}

}  // namespace

std::string first_diagnostics(const std::string& log) {
  std::vector<std::string> lines = split(log, '\n');
  if (const auto error = std::ranges::find_if(lines, is_error_line); error != lines.end())
    lines.erase(lines.begin(), error);
  return std::string(trim(join(lines, "\n").substr(0, most_diagnostic_bytes)));
}

std::vector<Place> places_of_first_error(const std::string& log) {
  const std::vector<std::string> lines = split(log, '\n');
  const auto error = std::ranges::find_if(lines, is_error_line);
  std::vector<Place> places;
  const auto add = [&places](const std::string& line) {
    if (auto place = place_in(line)) places.push_back(std::move(*place));
  };
  if (error == lines.end()) return places;
  add(*error);
  for (auto line = error + 1; line != lines.end() && !is_error_line(*line) && !has_part(*line, "warning"); ++line) {
    if (!leads_to_an_error(*line)) add(*line);
  }
  for (auto line = error; line != lines.begin() && leads_to_an_error(*(line - 1)); --line) add(*(line - 1));
  return places;
}

}  // namespace warpfit
