#include "variants/graph/edge_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace warpfit::graph {
namespace {

using ColumnWords = std::initializer_list<std::string_view>;

// In lower case, and with letters and digits alone: "Source_ID" is "sourceid".
std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name);
  std::erase_if(plain, [](unsigned char c) { return std::isalnum(c) == 0; });
  return plain;
}

// Whether the name is one of the words, alone or with the usual additions, as in "FromNodeId" or "edge_weight".
bool is_named(std::string_view name, ColumnWords words) {
  for (const std::string_view suffix : {"id", "index", "idx", "node", "vertex"}) {
    if (name.size() > suffix.size() && name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  for (const std::string_view prefix : {"node", "vertex", "edge", "id"}) {
    if (name.size() > prefix.size() && name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return std::ranges::find(words, name) != words.end();
}

// pandas leaves its index unnamed, and calls it "Unnamed: 0" once it has been read back. R calls it "X" or "...1".
bool is_index_name(const std::string& name) {
  const ColumnWords words = {"",   "id", "index", "idx",    "row",       "rowid", "rowname", "rownames", "rownumber",
                             "no", "nr", "edge",  "edgeid", "edgeindex", "eid",   "key",     "level0",   "linkid"};
  return name.starts_with("unnamed") || std::ranges::find(words, name) != words.end();
}

// Whether the first column counts the rows, from 0 or 1, as an index does.
bool counts_rows(LineReader rows) {
  if (!rows.is_number(0)) return false;
  const double first = rows.real(0, "an index");
  double expected = first;
  while (rows.next("%#")) {
    if (!rows.is_number(0) || rows.real(0, "an index") != ++expected) return false;
  }
  return first == 0 || first == 1;
}

// Whether the first column rises from each row to the next, as the index of a table that was filtered does.
bool rises(LineReader rows) {
  double previous = -1;
  do {
    if (!rows.is_number(0) || rows.real(0, "an index") <= previous) return false;
    previous = rows.real(0, "an index");
  } while (rows.next("%#"));
  return true;
}

// R's write.table names no column of row names, and blanks as separators hide pandas's empty name for its index.
// Without a sign of either, a column that has no name is the last.
bool has_unnamed_index(const LineReader& heading, const LineReader& first_row) {
  const std::string_view names = trim(heading.line());
  const bool last_is_unnamed = names.ends_with(',') || names.ends_with(';') || heading.line().ends_with('\t');
  if (first_row.fields().size() != heading.fields().size() + 1 || heading.fields().front().empty() || last_is_unnamed) {
    return false;
  }
  const std::string_view row = trim(first_row.line());
  if (row.starts_with('"') && std::ranges::count(row, '"') == 2) return true;
  if (!rises(first_row)) return false;
  if (heading.line().starts_with(' ') || counts_rows(first_row)) return true;
  first_row.fail(fmt::format("this row has {} fields, and the heading on line {} names {}: name every column",
                             first_row.fields().size(), heading.number(), heading.fields().size()));
}

}  // namespace

EdgeColumns edge_columns(const LineReader& heading, const LineReader& first_row, const Needs& needs) {
  std::vector<std::string> names;
  if (has_unnamed_index(heading, first_row)) names.emplace_back();
  for (const std::string_view name : heading.fields()) names.push_back(plain_name(name));

  const auto find = [&](ColumnWords words) -> std::optional<std::size_t> {
    // An exact name wins over one with additions, so "source" wins over "source_id".
    auto found = std::find_first_of(names.begin(), names.end(), words.begin(), words.end());
    if (found == names.end()) {
      found = std::ranges::find_if(names, [&](const std::string& name) { return is_named(name, words); });
    }
    return found == names.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - names.begin()));
  };
  const auto refuse = [&] {
    heading.fail("cannot tell which columns hold an edge's ends: name them 'source' and 'target'");
  };

  std::optional<std::size_t> from = find({"source", "src", "from"});
  std::optional<std::size_t> to = find({"target", "destination", "dst", "dest", "to"});
  const std::initializer_list<std::pair<std::string_view, std::string_view>> pairs = {
      {"u", "v"}, {"i", "j"}, {"row", "col"}, {"row", "column"}, {"start", "end"}, {"origin", "destination"},
      {"1", "2"}};
  for (const auto& [first, second] : pairs) {
    // R and pandas number the columns that have no names, and there "1" and "2" say nothing about the ends.
    if (from || std::ranges::count(names, "2") > 0 || !find({first}) || !find({second})) continue;
    from = find({first});
    to = find({second});
  }

  std::optional<std::size_t> weight = find({"weight", "weights", "cost", "length", "distance"});
  EdgeColumns columns;
  if (from && to) {
    columns.from = *from;
    columns.to = *to;
  } else {
    // With two columns there is no room for an index, whatever they are called.
    std::size_t first = 0;
    while (first + 2 < names.size() && first != from && is_index_name(names[first])) ++first;
    // An unknown name over 0, 1, 2, ... may be an index, or the starts of the edges of a path.
    const std::size_t unexplained = names.size() - (weight ? 1 : 0);
    if (first == 0 && from != 0U && unexplained > 2 && counts_rows(first_row)) refuse();
    columns.from = from.value_or(first);
    columns.to = to.value_or(from ? *from + 1 : first + 1);
  }
  if (columns.from == columns.to || weight == columns.from || weight == columns.to) refuse();

  // These may also name an end, as in "v,w", so they count only now.
  if (const auto short_name = find({"w", "wt"}); !weight && short_name != columns.from && short_name != columns.to)
    weight = short_name;
  // Without a known name, the weight is the first column after the ends that is no index.
  for (std::size_t i = std::max(columns.from, columns.to) + 1; needs.weights && !weight && i < names.size(); ++i) {
    if (!is_index_name(names[i])) weight = i;
  }
  if (needs.weights && weight && *weight >= first_row.fields().size()) {
    first_row.fail(
        fmt::format("the weight is empty, though the heading on line {} has a column for it", heading.number()));
  }
  columns.weight = weight.value_or(names.size());
  return columns;
}

// R quotes its row names and no other number. An index from pandas has no such mark, and a tree that lists each node's
// parent also counts the rows. So that takes more signs: the next two columns are whole numbers of like range, and the
// edges are not those of a path.
void require_no_index(const LineReader& first_row) {
  constexpr std::size_t least_rows = 5;  // Fewer rows than this show those signs too often by chance.
  if (first_row.fields().size() < 3 || !counts_rows(first_row)) return;
  const std::string_view line = trim(first_row.line());
  const bool named_row = line.starts_with('"') && std::ranges::count(line, '"') == 2;
  std::size_t rows = 0;
  std::size_t steps_off_path = 0;
  double highest_second = 0;
  double highest_third = 0;
  LineReader row = first_row;
  do {
    if (row.fields().size() < 3 || !row.is_number(1) || !row.is_number(2)) return;
    const double second = row.real(1, "a node");
    const double third = row.real(2, "a node");
    if (third < 0 || third != std::floor(third)) return;
    ++rows;
    if (std::abs(second - row.real(0, "a node")) != 1) ++steps_off_path;
    highest_second = std::max(highest_second, second);
    highest_third = std::max(highest_third, third);
  } while (row.next("%#"));
  const bool like_ranges = highest_second <= 2 * highest_third && highest_third <= 2 * highest_second;
  if (named_row || (rows >= least_rows && steps_off_path > 1 && like_ranges)) {
    first_row.fail(
        "the first column counts the rows, as an index does: add a heading that names the columns, such as "
        "'id,source,target' or 'source,target,weight'");
  }
}

}  // namespace warpfit::graph
