#include "variants/graph/line_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpfit::graph {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

bool parse(std::string_view text, double& number) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size();
}

}  // namespace

std::string excerpt(std::string_view text) {
  constexpr std::size_t most = 40;
  std::string shown(text.substr(0, most));
  std::ranges::replace_if(shown, [](char c) { return c != '\t' && (c < ' ' || c > '~'); }, '?');
  return fmt::format("'{}{}'", shown, text.size() > most ? "..." : "");
}

float read_weight(const LineReader& reader, std::size_t field, const Needs& needs) {
  const double weight = reader.real(field, "the weight");
  if (!needs.weights) return 1;
  if (std::isnan(weight) || weight < 0 || weight > std::numeric_limits<float>::max()) {
    reader.fail(fmt::format("the weight is {}, and shortest paths need weights that are not negative and fit a float",
                            excerpt(reader.fields()[field])));
  }
  return static_cast<float>(weight);
}

bool LineReader::next_line() {
  if (rest_.empty()) return false;
  if (number_ == std::numeric_limits<int>::max()) fail("the file has too many lines");
  ++number_;
  const auto end = std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; });
  line_ = {rest_.begin(), end};
  rest_.remove_prefix(line_.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
  if (line_.size() > max_line_bytes_) fail(fmt::format("the line is over the limit of {} MiB", max_line_bytes_ >> 20));
  split();
  return true;
}

bool LineReader::starts_with_one_of(std::string_view marks) const {
  return !fields_.empty() && !fields_[0].empty() && marks.find(fields_[0][0]) != std::string_view::npos;
}

bool LineReader::next(std::string_view comment_marks) {
  while (next_line()) {
    if (!fields_.empty() && !starts_with_one_of(comment_marks)) return true;
  }
  return false;
}

bool LineReader::is_number(std::size_t field) const {
  double number = 0;
  return parse(fields_[field], number);
}

void LineReader::separate_by(char separator) {
  separator_ = separator;
  split();
}

void LineReader::split() {
  fields_.clear();
  const char* const end = line_.data() + line_.size();
  const auto is_padding = [this](char c) { return is_blank(c) && (c != separator_ || c == ' '); };
  for (const char* at = line_.data(); (at = std::find_if_not(at, end, is_padding)) != end;) {
    // A separator between quotes is part of the field.
    const char* const closing = *at == '"' ? std::find(at + 1, end, '"') : end;
    const char* const from = closing != end ? closing : at;
    const char* const stop = separator_ == ' ' ? std::find_if(from, end, is_blank) : std::find(from, end, separator_);
    std::string_view field(at, stop);
    if (separator_ != ' ') field = trim(field);
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"') field = field.substr(1, field.size() - 2);
    fields_.push_back(field);
    at = stop == end ? end : stop + 1;
  }
  // Spreadsheets pad rows with separators.
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
}

void LineReader::expect_fields(std::size_t count, std::string_view form) const {
  if (fields_.size() != count) fail(fmt::format("expected {}, and found {}", form, excerpt(line_)));
}

std::uint64_t LineReader::whole(std::size_t field, std::string_view what, std::uint64_t low, std::uint64_t high) const {
  const std::string_view text = fields_[field];
  double number = 0;  // Exact far past every limit, and NumPy and pandas write whole numbers as 1.0 or 1.000e+00.
  if (!parse(text, number) || number != std::floor(number)) {
    fail(fmt::format("{} must be a whole number from {} to {}, not {}", what, low, high, excerpt(text)));
  }
  if (number < static_cast<double>(low) || number > static_cast<double>(high)) {
    fail(fmt::format("{} is {}, outside the limits of {} to {}", what, excerpt(text), low, high));
  }
  return static_cast<std::uint64_t>(number);
}

double LineReader::real(std::size_t field, std::string_view what) const {
  const std::string_view text = fields_[field];
  double number = 0;
  if (!parse(text, number)) {
    const bool has_comma = text.find(',') != std::string_view::npos;
    fail(fmt::format("{} must be a number, not {}{}", what, excerpt(text),
                     has_comma ? ": write a decimal point, and no commas" : ""));
  }
  return number;
}

void LineReader::fail_at(int line, const std::string& message) const { throw InputError({file_, line}, message); }

}  // namespace warpfit::graph
