#include "program/output_change.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <string_view>

namespace warpfit::program {
namespace {

// Signs, exponents and the padding of columns go with the digits, since they change when a number does.
std::string wording_of(std::string_view line) {
  std::string wording;
  bool follows_digit = false;
  for (const char letter : line) {
    const bool is_digit = std::isdigit(static_cast<unsigned char>(letter)) != 0;
    const bool is_exponent = follows_digit && (letter == 'e' || letter == 'E');
    const bool goes_with_numbers = std::string_view(" \t+-.,").find(letter) != std::string_view::npos;
    if (!is_digit && !is_exponent && !goes_with_numbers) wording += letter;
    follows_digit = is_digit;
  }
  return wording;
}

std::map<std::string, std::size_t> count_wordings(const OutputLines& lines) {
  std::map<std::string, std::size_t> counts;
  for (const std::string& line : lines) ++counts[wording_of(line)];
  return counts;
}

std::string quoted_line(const std::string& line) {
  constexpr std::size_t longest_quotation = 100;
  return fmt::format("\"{:.{}}\"", line, longest_quotation);
}

}  // namespace

void OutputChange::add_plain_run(const OutputLines& lines) {
  if (!in_every_plain_) in_every_plain_ = lines;
  std::erase_if(*in_every_plain_, [&lines](const std::string& line) { return !lines.contains(line); });
  for (const auto& [wording, count] : count_wordings(lines))
    most_in_plain_[wording] = std::max(most_plain(wording), count);
}

void OutputChange::add_substituted_run(const OutputLines& lines) {
  in_any_substituted_.insert(lines.begin(), lines.end());
  last_substituted_ = lines;
  excuse_by_delayed_substituted_run(lines);
}

void OutputChange::excuse_by_delayed_plain_run(const OutputLines& lines) {
  // A line that reports progress every second is printed more often by any slower run.
  for (const auto& [wording, count] : count_wordings(lines)) {
    if (count > most_plain(wording)) fewest_in_substituted_.value().erase(wording);
  }
  add_plain_run(lines);
}

void OutputChange::excuse_by_delayed_substituted_run(const OutputLines& lines) {
  CountByWording counts = count_wordings(lines);
  if (!fewest_in_substituted_) fewest_in_substituted_ = counts;
  for (auto& [wording, fewest] : *fewest_in_substituted_) fewest = std::min(fewest, counts[wording]);
}

std::size_t OutputChange::most_plain(const std::string& wording) const {
  const auto found = most_in_plain_.find(wording);
  return found != most_in_plain_.end() ? found->second : 0;
}

std::vector<std::string> OutputChange::lost_lines() const {
  std::vector<std::string> lost;
  std::ranges::copy_if(in_every_plain_.value(), std::back_inserter(lost),
                       [this](const std::string& line) { return !in_any_substituted_.contains(line); });
  return lost;
}

std::set<std::string> OutputChange::added_wordings() const {
  std::set<std::string> added;
  for (const auto& [wording, fewest] : fewest_in_substituted_.value()) {
    if (fewest > most_plain(wording)) added.insert(wording);
  }
  return added;
}

std::optional<std::string> OutputChange::shown_by(const OutputLines& lines) const {
  for (const std::string& line : lost_lines()) {
    if (!lines.contains(line)) return "no longer prints " + quoted_line(line);
  }
  const std::set<std::string> added = added_wordings();
  CountByWording counts = count_wordings(lines);
  for (const std::string& line : lines) {
    const std::string wording = wording_of(line);
    const bool is_too_common = added.contains(wording) && counts[wording] > most_plain(wording);
    const bool is_usual = lines.count(line) <= in_every_plain_.value().count(line);
    if (is_too_common && !is_usual) return "also prints " + quoted_line(line);
  }
  return std::nullopt;
}

std::string OutputChange::text() const { return shown_by(last_substituted_).value(); }

}  // namespace warpfit::program
