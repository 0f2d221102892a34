#include "variants/graph/edge_list_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>
#include <tuple>
#include <utility>

#include "core/text.hpp"
#include "variants/graph/edge_columns.hpp"
#include "variants/graph/line_reader.hpp"

namespace warpfit::graph {
namespace {

// What the comments above the first edge say of the graph.
struct DeclaredKind {
  bool undirected = false;
  bool bipartite = false;   // The two columns number different sets of nodes.
  bool unweighted = false;  // A third column is then something else.
};

// KONECT's first line is '% sym|asym|bip WEIGHTS'. SNAP's starts '# Undirected graph' or '# Directed graph'.
DeclaredKind declared_kind(LineReader reader) {
  DeclaredKind kind;
  while (reader.next("") && reader.starts_with_one_of("%#")) {
    std::string comment = lower_case(reader.line());
    std::ranges::replace_if(comment, [](unsigned char c) { return std::isalpha(c) == 0; }, ' ');
    std::vector<std::string> words = split(comment, ' ');
    std::erase(words, "");
    if (words.empty()) continue;
    if (reader.starts_with_one_of("%") && (words[0] == "sym" || words[0] == "asym" || words[0] == "bip")) {
      return {.undirected = words[0] != "asym",
              .bipartite = words[0] == "bip",
              .unweighted = words.size() > 1 && words[1] == "unweighted"};
    }
    if (words.size() == 1 || words[1] == "graph" || words[1] == "network") kind.undirected |= words[0] == "undirected";
  }
  return kind;
}

void choose_separator(LineReader& reader) {
  // What follows the first field decides, so that a decimal comma further on is not taken for one.
  const std::string_view line = trim(reader.line());
  const std::size_t gap = line.find_first_of(" \t,;", line.starts_with('"') ? line.find('"', 1) : 0);
  const std::size_t after = line.find_first_not_of(" \t", gap);
  char separator = after != std::string_view::npos && (line[after] == ',' || line[after] == ';') ? line[after] : ' ';
  // A heading's first name may itself hold a space.
  if (separator == ' ' && !line.empty() && std::isalpha(static_cast<unsigned char>(line[0])) != 0) {
    if (const std::size_t at = line.find_first_of("\t,;"); at != std::string_view::npos && line[at] != '\t')
      separator = line[at];
  }
  reader.separate_by(separator);
}

// What a spreadsheet writes for a formula that failed. Until the separator is known, a field may be several cells.
bool is_error_cell(std::string_view field) {
  static constexpr std::array<std::string_view, 10> errors = {"#DIV/0!", "#N/A",    "#NAME?",  "#NULL!", "#NUM!",
                                                              "#REF!",   "#VALUE!", "#SPILL!", "#CALC!", "#ERROR!"};
  return std::ranges::find(errors, field.substr(0, field.find_first_of(",;\""))) != errors.end();
}

// Skips comments. A row that starts with an error cell only looks like one, and skipping it would lose an edge unseen.
bool next_row(LineReader& reader) {
  while (reader.next("%")) {
    const std::string_view first = reader.fields()[0];
    if (!first.starts_with('#') || is_error_cell(first)) return true;
  }
  return false;
}

void move_to_first_row(LineReader& reader) {
  do {
    if (!next_row(reader)) reader.fail_at(0, "the file has no edges");
    choose_separator(reader);
  } while (reader.fields().empty());
}

// For columns that have no names, pandas writes ',0,1,2': an empty cell over its index, and then their numbers.
bool is_heading(const LineReader& reader) {
  const std::vector<std::string_view>& fields = reader.fields();
  const auto is_data = [](std::string_view field) {
    return !field.empty() &&
           (std::isdigit(static_cast<unsigned char>(field[0])) != 0 || field[0] == '-' || is_error_cell(field));
  };
  const bool numbered = fields.size() >= 3 && fields[0].empty() && fields[1] == "0" && fields[2] == "1";
  return numbered || (fields.size() >= 2 && std::ranges::none_of(fields, is_data));
}

// Leaves the reader at the first edge.
EdgeColumns read_heading(LineReader& reader, const Needs& needs) {
  move_to_first_row(reader);
  LineReader by_tabs = reader;
  by_tabs.separate_by('\t');
  LineReader below = by_tabs;
  // Under a heading, each tab ends a cell. That keeps empty cells, and names with spaces, in their columns. Tabs that
  // only line columns up leave more empty cells than an index does.
  const auto has_cells = [](const LineReader& row, std::ptrdiff_t may_be_empty) {
    return row.fields().size() >= 2 && std::count(row.fields().begin() + may_be_empty, row.fields().end(), "") == 0;
  };
  const bool tabbed = is_heading(by_tabs) && has_cells(by_tabs, 1) && next_row(below) && has_cells(below, 0);
  if (!tabbed && !is_heading(reader)) {
    require_no_index(reader);
    return {};
  }

  const LineReader heading = tabbed ? by_tabs : reader;
  if (tabbed) {
    reader = below;
  } else {
    move_to_first_row(reader);
  }
  if (is_heading(reader)) {
    reader.fail(fmt::format("expected an edge with numbered nodes under the heading on line {}, and found {}",
                            heading.number(), excerpt(reader.line())));
  }
  return edge_columns(heading, reader, needs);
}

// The second column's nodes are numbered after the first's.
void separate_sides(EdgeList& list, const LineReader& reader) {
  const std::uint64_t offset = std::uint64_t{std::ranges::max(list.edges, {}, &Edge::from).from} + 1;
  const Node lowest = std::ranges::min(list.edges, {}, &Edge::to).to;
  if (offset + std::ranges::max(list.edges, {}, &Edge::to).to - lowest > std::numeric_limits<Node>::max()) {
    reader.fail_at(0, "the node numbers of this bipartite graph's two sides add up to more than 2^32");
  }
  for (Edge& edge : list.edges) edge.to = static_cast<Node>(offset + edge.to - lowest);
}

// Some files that say 'undirected' list both directions all the same, which must not double their edges.
bool lists_both_directions(const std::vector<Edge>& edges) {
  const auto upward_count = std::ranges::count_if(edges, [](const Edge& edge) { return edge.from < edge.to; });
  if (upward_count != std::ranges::count_if(edges, [](const Edge& edge) { return edge.from > edge.to; })) return false;
  std::vector<std::tuple<Node, Node, float>> upward;
  std::vector<std::tuple<Node, Node, float>> downward;
  for (const auto& [from, to, weight] : edges) {
    if (from != to) (from < to ? upward : downward).emplace_back(std::min(from, to), std::max(from, to), weight);
  }
  std::ranges::sort(upward);
  std::ranges::sort(downward);
  return upward == downward;
}

// Numbers that are mostly unused, such as user ids, are closed up in the same order. Others stay as they are.
void number_nodes(EdgeList& list, const LineReader& reader) {
  Node highest = 0;
  for (const Edge& edge : list.edges) highest = std::max({highest, edge.from, edge.to});
  if (highest < std::min<std::uint64_t>(2 * list.edges.size() + 1, max_nodes)) {
    list.nodes = highest + 1;
    return;
  }
  std::vector<Node> used;
  used.reserve(2 * list.edges.size());
  for (const Edge& edge : list.edges) used.insert(used.end(), {edge.from, edge.to});
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  if (used.size() > max_nodes) reader.fail_at(0, fmt::format("the graph is over the limit of {} nodes", max_nodes));
  const auto rank = [&](Node node) { return static_cast<Node>(std::ranges::lower_bound(used, node) - used.begin()); };
  for (Edge& edge : list.edges) edge = {rank(edge.from), rank(edge.to), edge.weight};
  list.nodes = static_cast<Node>(used.size());
}

}  // namespace

EdgeList read_edge_list(std::string_view text, const std::string& file, const Needs& needs) {
  LineReader reader(text, file);
  const DeclaredKind kind = declared_kind(reader);
  const EdgeColumns columns = read_heading(reader, needs);
  const std::size_t count = reader.fields().size();
  if (count <= std::max(columns.from, columns.to)) reader.expect_fields(0, "an edge, as 'FROM TO' or 'FROM TO WEIGHT'");
  const std::string form = fmt::format("{} fields as on line {}", count, reader.number());
  const bool weighted = needs.weights && columns.weight < count && !kind.unweighted;
  const auto node = [&](std::size_t field) {
    return static_cast<Node>(reader.whole(field, "a node", 0, std::numeric_limits<Node>::max()));
  };

  EdgeList list;
  do {
    reader.expect_fields(count, form);
    if (list.edges.size() == max_edges) reader.fail(fmt::format("the graph is over the limit of {} edges", max_edges));
    list.edges.push_back(
        {node(columns.from), node(columns.to), weighted ? read_weight(reader, columns.weight, needs) : 1});
  } while (next_row(reader));
  if (kind.bipartite) separate_sides(list, reader);
  list.undirected = kind.undirected && !lists_both_directions(list.edges);
  number_nodes(list, reader);
  return list;
}

}  // namespace warpfit::graph
