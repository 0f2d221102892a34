#include "source/unified_diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "source/edits.hpp"

namespace warpfit {
namespace {

constexpr std::size_t context_lines = 3;

// Each keeps its line end, which the last may lack.
std::vector<std::string> lines_with_ends(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    lines.emplace_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return lines;
}

// Whole lines of the file, and those that take their place.
struct ChangedLines {
  std::size_t first = 0;
  std::size_t count = 0;
  std::vector<std::string> replacement;

  std::size_t end() const { return first + count; }
};

// The edits are in order. Those that share a line become one change.
std::vector<ChangedLines> changed_lines(const std::string& name, const std::string& text,
                                        const std::vector<SourceEdit>& edits) {
  const auto line_end = [&text](std::size_t at) { return std::min(text.find('\n', at), text.size() - 1) + 1; };
  std::vector<ChangedLines> changes;
  for (auto edit = edits.begin(); edit != edits.end();) {
    const std::size_t begin = edit->offset == 0 ? 0 : text.rfind('\n', edit->offset - 1) + 1;
    std::size_t end = begin;
    std::vector<SourceEdit> together;
    do {
      end = std::max(end, line_end(edit->offset + edit->length));
      together.push_back({name, edit->offset - begin, edit->length, edit->text});
      ++edit;
    } while (edit != edits.end() && (edit->offset < end || end == text.size()));

    const std::string before = text.substr(begin, end - begin);
    const std::string after = edited_text({name, before}, together);
    if (after == before) continue;
    const auto first = static_cast<std::size_t>(std::ranges::count(std::string_view(text).substr(0, begin), '\n'));
    changes.push_back({first, lines_with_ends(before).size(), lines_with_ends(after)});
  }
  return changes;
}

std::string marked_lines(char mark, std::span<const std::string> lines) {
  std::string text;
  for (const std::string& line : lines)
    text += mark + line + (line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
  return text;
}

// `added` is by how many lines the earlier hunks have made the file longer.
std::string hunk(std::span<const std::string> lines, std::span<const ChangedLines> changes, std::ptrdiff_t& added) {
  const std::size_t first = changes.front().first - std::min(changes.front().first, context_lines);
  const std::size_t end = std::min(changes.back().end() + context_lines, lines.size());
  const std::ptrdiff_t added_before = added;
  std::string body;
  std::size_t next = first;
  for (const ChangedLines& change : changes) {
    body += marked_lines(' ', lines.subspan(next, change.first - next));
    body += marked_lines('-', lines.subspan(change.first, change.count)) + marked_lines('+', change.replacement);
    added += std::ssize(change.replacement) - static_cast<std::ptrdiff_t>(change.count);
    next = change.end();
  }
  body += marked_lines(' ', lines.subspan(next, end - next));
  const auto start = static_cast<std::ptrdiff_t>(first) + 1;
  const auto count = static_cast<std::ptrdiff_t>(end - first);
  return fmt::format("@@ -{},{} +{},{} @@\n{}", start, count, start + added_before, count + added - added_before, body);
}

// As GNU diff and git write a name that has more in it than letters, digits and plain punctuation.
std::string quoted_name(const std::string& name) {
  const auto is_plain = [](unsigned char c) { return c > ' ' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(name, is_plain)) return name;
  std::string quoted = "\"";
  for (const char c : name) quoted += is_plain(c) || c == ' ' ? std::string(1, c) : fmt::format("\\{:03o}", c);
  return quoted + '"';
}

}  // namespace

std::string unified_diff(const std::string& relative_path, const std::string& text, std::vector<SourceEdit> edits) {
  std::ranges::stable_sort(edits, {}, &SourceEdit::offset);
  const std::vector<ChangedLines> changes = changed_lines(relative_path, text, edits);
  if (changes.empty()) return "";

  const std::vector<std::string> lines = lines_with_ends(text);
  std::string diff =
      fmt::format("--- {}\n+++ {}\n", quoted_name("a/" + relative_path), quoted_name("b/" + relative_path));
  std::ptrdiff_t added = 0;
  for (auto first = changes.begin(); first != changes.end();) {
    auto end = first + 1;
    while (end != changes.end() && end->first <= (end - 1)->end() + 2 * context_lines) ++end;
    diff += hunk(lines, {first, end}, added);
    first = end;
  }
  return diff;
}

}  // namespace warpfit
