#include "command/output_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <regex>

#include "core/text.hpp"

namespace warpfit {
namespace {

// What programs print for a figure: a number in any notation, or what C and Fortran print when they have none.
constexpr std::string_view any_figure =
    R"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eEdD][-+]?[0-9]+)?|[-+]?(?:[Nn][Aa][Nn]|[Ii][Nn][Ff](?:inity)?)\b|\*{3,})";

// Where the content of the first capturing group begins. The expression is valid, and has one.
std::size_t start_of_first_group(std::string_view regex) {
  bool is_in_class = false;
  for (std::size_t i = 0; i < regex.size(); ++i) {
    if (regex[i] == '\\') {
      ++i;
    } else if (is_in_class) {
      is_in_class = regex[i] != ']';
    } else if (regex[i] == '[') {
      is_in_class = true;
    } else if (regex[i] == '(' && !regex.substr(i + 1).starts_with('?')) {
      return i + 1;
    }
  }
  return 0;
}

// A report that the user's group cannot match, such as "took nan" for `took ([0-9.]+)`, is a report all the same.
// If it went unseen, an earlier one would count.
std::string matching_any_figure(std::string regex) {
  return regex.insert(start_of_first_group(regex), std::string(any_figure) + "|");
}

// One place in the output where a pattern matches. All three lie in the same text.
struct Report {
  std::string_view line;
  std::string_view match;
  std::string_view group;
};

std::string_view view_of(const std::csub_match& part) { return {part.first, part.second}; }

std::optional<Report> last_report_in_line(std::string_view line, const std::regex& regex) {
  // std::regex recurses on each character, so a very long line would overflow the stack. It is read in pieces that
  // overlap, from the end.
  constexpr std::size_t piece_bytes = 4096;
  constexpr std::size_t overlap_bytes = 512;
  for (std::size_t end = line.size();; end -= piece_bytes - overlap_bytes) {
    const std::size_t begin = end - std::min(end, piece_bytes);
    auto flags = std::regex_constants::match_default;
    if (begin > 0) flags |= std::regex_constants::match_not_bol;
    if (end < line.size()) flags |= std::regex_constants::match_not_eol;
    std::optional<Report> last;
    for (std::cregex_iterator match(line.data() + begin, line.data() + end, regex, flags), none; match != none;
         ++match) {
      if ((*match)[1].matched) last = Report{line, view_of((*match)[0]), view_of((*match)[1])};
    }
    if (last || begin == 0) return last;
  }
}

// Lines are read from the end and in place, since a program may print millions. A progress display ends its with '\r'.
std::optional<Report> last_report(std::string_view output, const std::regex& regex) {
  while (!output.empty()) {
    const std::size_t start = output.find_last_of("\r\n") + 1;
    const std::string_view line = output.substr(start);
    output = output.substr(0, start == 0 ? 0 : start - 1);
    if (line.empty()) continue;
    if (const std::optional<Report> report = last_report_in_line(line, regex)) return report;
  }
  return std::nullopt;
}

// A line with places that are safe to look at on either side.
class LineScanner {
 public:
  explicit LineScanner(std::string_view line) : line_(line) {}

  std::ptrdiff_t place_of(std::string_view part) const { return part.data() - line_.data(); }
  bool is_one_of(std::ptrdiff_t place, std::string_view letters) const {
    return place >= 0 && place < std::ssize(line_) && letters.find(line_[static_cast<std::size_t>(place)]) != npos;
  }
  bool is_digit(std::ptrdiff_t place) const { return is_one_of(place, "0123456789"); }
  bool is_letter_or_digit(std::ptrdiff_t place) const {
    if (place < 0 || place >= std::ssize(line_)) return false;
    return std::isalnum(static_cast<unsigned char>(line_[static_cast<std::size_t>(place)])) != 0;
  }

  // Of the number that has a character at `place`.
  std::ptrdiff_t start_of_number(std::ptrdiff_t place) const {
    while (is_inside_number(place - 1)) --place;
    const bool has_sign = is_one_of(place - 1, "-") && !is_letter_or_digit(place - 2) && !is_one_of(place - 2, "-");
    return has_sign ? place - 1 : place;
  }
  std::ptrdiff_t end_of_number(std::ptrdiff_t place) const {
    if (is_one_of(place, "+-")) ++place;
    while (is_inside_number(place)) ++place;
    return place;
  }
  std::string text(std::ptrdiff_t begin, std::ptrdiff_t end) const {
    return {line_.data() + begin, line_.data() + end};
  }

 private:
  static constexpr std::size_t npos = std::string_view::npos;

  bool begins_exponent(std::ptrdiff_t place) const {
    const bool follows_mantissa = is_digit(place - 1) || (is_one_of(place - 1, ".") && is_digit(place - 2));
    const bool has_power = is_digit(place + 1) || (is_one_of(place + 1, "+-") && is_digit(place + 2));
    return is_one_of(place, "eEdD") && follows_mantissa && has_power;
  }
  // The dots of "took....12" and the full stop of "took 12." are no decimal points.
  bool is_decimal_point(std::ptrdiff_t place) const {
    const bool has_more = is_digit(place + 1) || begins_exponent(place + 1);
    return is_one_of(place, ".") && has_more && !is_one_of(place - 1, ".");
  }
  bool is_inside_number(std::ptrdiff_t place) const {
    const bool is_exponents_sign = is_one_of(place, "+-") && begins_exponent(place - 1);
    return is_digit(place) || is_decimal_point(place) || begins_exponent(place) || is_exponents_sign;
  }

  std::string_view line_;
};

std::optional<double> parse_figure(std::string text) {
  // Fortran writes a double's exponent with a D.
  std::ranges::replace_if(text, [](char letter) { return letter == 'd' || letter == 'D'; }, 'e');
  if (text.starts_with('+')) text.erase(0, 1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_whole = error == std::errc() && end == text.data() + text.size();
  return is_whole && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

// The whole number of which the group holds all or a part.
std::optional<double> number_in(const Report& report) {
  const std::string_view group = trim(report.group);
  if (group.empty()) return std::nullopt;
  const LineScanner line(report.line);
  const std::ptrdiff_t group_begin = line.place_of(group);
  const std::ptrdiff_t begin = line.start_of_number(group_begin);
  const std::ptrdiff_t end = line.end_of_number(begin);
  const std::ptrdiff_t group_end = group_begin + std::ssize(group) - (group.ends_with('.') ? 1 : 0);
  if (end < group_end) return std::nullopt;

  // "1,234.5" and "2:07" are one figure each, unless the pattern itself spells the separator out.
  constexpr std::string_view separators = ",:'_";
  const std::ptrdiff_t match_begin = line.place_of(report.match);
  const std::ptrdiff_t match_end = match_begin + std::ssize(report.match);
  const bool goes_on = end >= match_end && line.is_one_of(end, separators) && line.is_digit(end + 1);
  const bool began_earlier = begin <= match_begin && line.is_one_of(begin - 1, separators) && line.is_digit(begin - 2);
  if (goes_on || began_earlier) return std::nullopt;
  return parse_figure(line.text(begin, end));
}

// With a little of the line on either side.
std::string excerpt_of(const Report& report) {
  constexpr std::size_t context_bytes = 40;
  const auto place = static_cast<std::size_t>(report.group.data() - report.line.data());
  return std::string(trim(report.line.substr(place - std::min(place, context_bytes), 2 * context_bytes)));
}

}  // namespace

struct OutputReader::Pattern {
  OutputPattern spec;
  std::regex regex;
};

OutputReader::OutputReader(const CommandSpec& command) : reads_time_(command.time), unit_ms_(command.unit_ms) {
  std::vector<OutputPattern> specs = command.metrics;
  if (command.time) specs.insert(specs.begin(), *command.time);
  for (const OutputPattern& spec : specs) {
    try {
      if (std::regex(spec.regex).mark_count() == 0)
        throw InputError(spec.place, fmt::format("'{}' needs a group round the number, such as (\\S+)", spec.name));
      patterns_.push_back({spec, std::regex(matching_any_figure(spec.regex))});
    } catch (const std::regex_error& error) {
      throw InputError(spec.place, fmt::format("'{}' is not a regular expression: {}", spec.name, error.what()));
    }
  }
}

OutputReader::~OutputReader() = default;

Outcome OutputReader::read(const ProcessResult& run) const {
  Sample sample = {{"time_ms", run.wall_ms}};
  for (const Pattern& pattern : patterns_) {
    const bool is_time = reads_time_ && &pattern == patterns_.data();
    const std::string what = is_time ? "a time above zero" : pattern.spec.name;
    std::optional<Report> report = last_report(run.err, pattern.regex);
    if (!report) report = last_report(run.out, pattern.regex);
    if (!report) {
      return Outcome::failure(Status::wrong_result,
                              fmt::format("no line of the output gives {} as '{}'", what, pattern.spec.regex));
    }
    const std::optional<double> number = number_in(*report);
    if (!number || (is_time && *number <= 0)) {
      return Outcome::failure(Status::wrong_result,
                              fmt::format("the last report of '{}' does not give {} as one number: {}",
                                          pattern.spec.regex, what, excerpt_of(*report)));
    }
    sample.set(is_time ? "time_ms" : pattern.spec.name, is_time ? *number * unit_ms_ : *number);
  }
  Outcome outcome;
  outcome.add(sample);
  return outcome;
}

}  // namespace warpfit
