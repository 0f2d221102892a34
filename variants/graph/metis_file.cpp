#include "variants/graph/metis_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"
#include "variants/graph/line_reader.hpp"

namespace warpfit::graph {
namespace {

// All of a hub's neighbours are on one line. This is room for several million.
constexpr std::size_t max_metis_line_bytes = std::size_t{64} << 20;

struct MetisHeader {
  int line = 0;
  Node nodes = 0;
  std::uint64_t edges = 0;
  std::size_t node_fields = 0;  // A node's size and weights, which come before its neighbours.
  bool edge_weights = false;

  std::size_t fields_per_neighbour() const { return edge_weights ? 2 : 1; }
};

// The three digits of FORMAT say whether there are node sizes, node weights and edge weights.
MetisHeader read_metis_header(LineReader& reader) {
  constexpr std::string_view form = "METIS's first line, 'NODES EDGES [FORMAT [CONSTRAINTS]]'";
  constexpr std::uint64_t max_constraints = 1000;
  if (!reader.next("%")) reader.fail_at(0, "the file has no edges");
  const std::size_t fields = reader.fields().size();
  if (fields < 2 || fields > 4) reader.expect_fields(2, form);
  MetisHeader header{.line = reader.number(),
                     .nodes = static_cast<Node>(reader.whole(0, "METIS's number of nodes", 1, max_nodes)),
                     .edges = reader.whole(1, "METIS's number of edges", 0, max_edges)};
  const std::uint64_t format = fields > 2 ? reader.whole(2, "METIS's format", 0, 111) : 0;
  if (format % 10 > 1 || format / 10 % 10 > 1) reader.fail("each digit of METIS's format must be 0 or 1");
  const std::uint64_t constraints =
      fields > 3 ? reader.whole(3, "METIS's number of constraints", 0, max_constraints) : 1;
  header.node_fields = format / 100 + format / 10 % 10 * std::max<std::uint64_t>(constraints, 1);
  header.edge_weights = format % 10 != 0;
  return header;
}

// An empty line is a node with no neighbours.
bool next_metis_node(LineReader& reader) {
  while (reader.next_line()) {
    if (!reader.starts_with_one_of("%")) return true;
  }
  return false;
}

// Whether the lines add up to the header's counts. It stops at the first line that shows that they cannot.
bool has_metis_counts(std::string_view text, const std::string& file) {
  LineReader reader(text, file, max_metis_line_bytes);
  const MetisHeader header = read_metis_header(reader);
  std::uint64_t neighbours = 0;
  for (std::uint64_t node = 1; next_metis_node(reader); ++node) {
    const std::size_t fields = reader.fields().size();
    if (fields == 0) continue;
    if (node > header.nodes || fields < header.node_fields) return false;
    neighbours += (fields - header.node_fields) / header.fields_per_neighbour();
    if (neighbours > 2 * header.edges) return false;
  }
  return neighbours == 2 * header.edges && neighbours > 0;
}

// The number of rows after the first, if all are of one length as in an edge list.
std::optional<double> later_rows_of_one_length(std::string_view text, const std::string& file) {
  LineReader reader(text, file, max_metis_line_bytes);
  reader.next("%#");
  const std::size_t length = reader.fields().size();
  double rows = 0;
  for (; reader.next("%#"); ++rows) {
    if (reader.fields().size() != length) return std::nullopt;
  }
  return rows;
}

// Whether the file starts with a number, and has rows of unlike lengths or just that many rows more.
bool has_metis_shape(std::string_view text, const std::string& file) {
  LineReader reader(text, file, max_metis_line_bytes);
  if (!reader.next("%#") || !reader.is_number(0)) return false;
  const std::optional<double> rows = later_rows_of_one_length(text, file);
  return !rows || (*rows > 0 && *rows == reader.real(0, "a node"));
}

// `upward` has each edge as its lower node lists it, and `downward` as its higher node does.
void require_both_directions(const LineReader& reader, std::vector<Edge> upward, std::vector<Edge> downward) {
  const auto ends = [](const Edge& edge) { return std::tuple(edge.from, edge.to, edge.weight); };
  std::ranges::sort(upward, {}, ends);
  std::ranges::sort(downward, {}, ends);
  const auto [up, down] = std::ranges::mismatch(upward, downward);
  if (up == upward.end() && down == downward.end()) return;
  const Edge& lone = down == downward.end() || (up != upward.end() && ends(*up) < ends(*down)) ? *up : *down;
  reader.fail_at(0, fmt::format("METIS lists each edge at both its ends, and nodes {} and {} do not agree on theirs",
                                lone.from + 1, lone.to + 1));
}

}  // namespace

bool is_metis(std::string_view text, const std::string& file) {
  const std::string name = lower_case(file);
  if (name.ends_with(".metis")) return true;
  const bool named = name.ends_with(".graph") || name.ends_with(".mgraph");
  if (named && has_metis_shape(text, file)) return true;
  try {
    if (!has_metis_counts(text, file)) return false;
    // An edge list could add up by chance, but would hardly list every edge at both ends as well.
    if (later_rows_of_one_length(text, file)) read_metis(text, file, {});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

EdgeList read_metis(std::string_view text, const std::string& file, const Needs& needs) {
  LineReader reader(text, file, max_metis_line_bytes);
  const MetisHeader header = read_metis_header(reader);
  EdgeList list{.nodes = header.nodes, .undirected = true};
  std::vector<Edge> downward;
  // Editors drop the empty lines at a file's end, so the last nodes may have none.
  for (Node node = 0; node < header.nodes && next_metis_node(reader); ++node) {
    const std::size_t fields = reader.fields().size();
    if (fields < header.node_fields || (fields - header.node_fields) % header.fields_per_neighbour() != 0) {
      reader.fail(fmt::format("by METIS's format on line {}, a node has {} numbers of its own and then {}, not {}",
                              header.line, header.node_fields,
                              header.edge_weights ? "pairs of a neighbour and a weight" : "its neighbours",
                              excerpt(reader.line())));
    }
    for (std::size_t field = header.node_fields; field < fields; field += header.fields_per_neighbour()) {
      const auto other = static_cast<Node>(reader.whole(field, "a METIS node", 1, header.nodes) - 1);
      if (other == node) reader.fail(fmt::format("node {} lists itself, and METIS has no self-loops", node + 1));
      std::vector<Edge>& edges = node < other ? list.edges : downward;
      if (edges.size() == header.edges) {
        reader.fail(
            fmt::format("there are more edges than the {} that METIS's line {} declares", header.edges, header.line));
      }
      edges.push_back({std::min(node, other), std::max(node, other),
                       header.edge_weights ? read_weight(reader, field + 1, needs) : 1});
    }
  }
  if (reader.next("%")) {
    reader.fail(
        fmt::format("this is one node more than the {} that METIS's line {} declares", header.nodes, header.line));
  }
  if (list.edges.size() + downward.size() != 2 * header.edges) {
    reader.fail(fmt::format("the file ends after {} neighbours, and METIS's line {} declares {} edges, which make {}",
                            list.edges.size() + downward.size(), header.line, header.edges, 2 * header.edges));
  }
  require_both_directions(reader, list.edges, std::move(downward));
  return list;
}

}  // namespace warpfit::graph
