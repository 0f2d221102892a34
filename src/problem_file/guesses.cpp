#include "problem_file/guesses.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "problem_file/entry_lines.hpp"

namespace warpfit {
namespace {

std::string guess_text(const std::string& entry, std::string_view question) {
  return fmt::format("{}: {}", entry, question);
}

}  // namespace

void mark_guess(Problem& problem, const std::string& entry, const std::string& question) {
  problem.guesses.push_back(guess_text(entry, question));
}

std::string question_about(const Problem& problem, const std::string& entry) {
  const std::string start = guess_text(entry, "");
  std::vector<std::string> questions;
  for (const std::string& guess : problem.guesses) {
    if (guess.starts_with(start)) questions.push_back(guess.substr(start.size()));
  }
  return join(questions, "; ");
}

std::vector<std::string> read_guesses(std::string_view text, const TomlNode& root) {
  std::vector<std::string> guesses;
  if (text.find(fill_in_mark) == std::string_view::npos) return guesses;

  const std::vector<EntryLines> entries = entry_lines(root);
  int number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    const std::size_t mark = line.find(fill_in_mark);
    const bool is_commented_out = line.find_first_not_of(" \t") < mark && trim(line).starts_with('#');
    if (mark == std::string::npos || is_commented_out) continue;

    std::string_view question = std::string_view(line).substr(mark + fill_in_mark.size());
    if (question.starts_with(':')) question.remove_prefix(1);
    const auto holds_line = [number](const EntryLines& entry) { return entry.first <= number && number <= entry.last; };
    const auto entry = std::ranges::find_if(entries, holds_line);
    guesses.push_back(
        guess_text(entry != entries.end() ? entry->name() : fmt::format("line {}", number), trim(question)));
  }
  return guesses;
}

}  // namespace warpfit
