#include "variants/graph/graph_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "variants/graph/edge_list_file.hpp"
#include "variants/graph/line_reader.hpp"
#include "variants/graph/metis_file.hpp"

namespace warpfit::graph {
namespace {

// The edges of a format that numbers nodes from 1, and says beforehand how many nodes and edges it has.
class DeclaredGraph {
 public:
  DeclaredGraph(const LineReader& reader, std::size_t nodes_field, std::size_t edges_field, bool undirected)
      : reader_(reader),
        line_(reader.number()),
        list_{.nodes = static_cast<Node>(reader.whole(nodes_field, "the number of nodes", 1, max_nodes)),
              .undirected = undirected},
        declared_(reader.whole(edges_field, "the number of edges", 0, max_edges)) {
    list_.edges.reserve(std::min<std::uint64_t>(declared_, reader.bytes_left() / 4 + 1));
  }

  // The ends are in `field` and the one after.
  void add(std::size_t field, float weight) {
    if (list_.edges.size() == declared_) {
      reader_.fail(fmt::format("this is one edge more than the {} that line {} declares", declared_, line_));
    }
    list_.edges.push_back({node(field), node(field + 1), weight});
  }

  EdgeList finish() && {
    if (list_.edges.size() < declared_) {
      reader_.fail(fmt::format("the file ends after {} of the {} edges that line {} declares: is it cut short?",
                               list_.edges.size(), declared_, line_));
    }
    return std::move(list_);
  }

 private:
  Node node(std::size_t field) const { return static_cast<Node>(reader_.whole(field, "a node", 1, list_.nodes) - 1); }

  const LineReader& reader_;
  int line_;
  EdgeList list_;
  std::uint64_t declared_;
};

std::string keyword(const LineReader& reader, std::size_t field, std::string_view what,
                    const std::vector<std::string>& known) {
  std::string word = lower_case(reader.fields()[field]);
  if (std::ranges::find(known, word) == known.end()) {
    reader.fail(fmt::format("the {} is {}, and a graph needs one of: {}", what, excerpt(word), join(known, ", ")));
  }
  return word;
}

// The reader is at the banner. Entry (i, j) is an edge from i to j.
EdgeList read_matrix_market(LineReader& reader, const Needs& needs) {
  reader.expect_fields(5, "'%%MatrixMarket matrix coordinate FIELD SYMMETRY'");
  keyword(reader, 1, "object", {"matrix"});
  keyword(reader, 2, "format", {"coordinate"});
  const std::string field = keyword(reader, 3, "field", {"pattern", "integer", "real", "double", "complex"});
  const std::string symmetry = keyword(reader, 4, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (needs.weights && (field == "complex" || symmetry == "skew-symmetric")) {
    reader.fail(fmt::format("a {} {} matrix has values that cannot be the lengths of edges", field, symmetry));
  }

  if (!reader.next("%")) reader.fail("the file ends before the line 'ROWS COLUMNS ENTRIES'");
  reader.expect_fields(3, "'ROWS COLUMNS ENTRIES'");
  DeclaredGraph graph(reader, 0, 2, symmetry != "general");
  if (reader.whole(0, "rows", 1, max_nodes) != reader.whole(1, "the number of columns", 1, max_nodes)) {
    reader.fail(fmt::format("a graph's matrix must be square, and this one is {} by {}", reader.fields()[0],
                            reader.fields()[1]));
  }

  const bool valued = field != "pattern";
  const bool complex = field == "complex";
  while (reader.next("%")) {
    if (complex) {
      reader.expect_fields(4, "'ROW COLUMN REAL IMAGINARY'");
    } else {
      reader.expect_fields(valued ? 3 : 2, valued ? "'ROW COLUMN VALUE'" : "'ROW COLUMN'");
    }
    graph.add(0, valued ? read_weight(reader, 2, needs) : 1);
  }
  return std::move(graph).finish();
}

// The reader is at the problem line. `a` lines are arcs, and the `e` lines of the other problems are undirected edges.
EdgeList read_dimacs(LineReader& reader, const Needs& needs) {
  reader.expect_fields(4, "'p sp NODES ARCS' or 'p edge NODES EDGES'");
  const std::string problem = keyword(reader, 1, "problem", {"sp", "max", "edge", "edges", "col"});
  const bool arcs = problem == "sp" || problem == "max";
  DeclaredGraph graph(reader, 2, 3, !arcs);
  const std::string_view form = arcs ? "'a FROM TO WEIGHT'" : "'e FROM TO'";
  while (reader.next("cCnN")) {  // `n` lines describe nodes.
    const bool weighted = arcs || reader.fields().size() == 4;
    const bool tagged = lower_case(reader.fields()[0]) == (arcs ? "a" : "e");
    reader.expect_fields(tagged ? 3 + std::size_t{weighted} : 0, form);
    graph.add(1, weighted ? read_weight(reader, 3, needs) : 1);
  }
  return std::move(graph).finish();
}

}  // namespace

EdgeList parse_graph(std::string_view text, const std::string& file, const Needs& needs) {
  if (text.substr(0, 4096).find('\0') != std::string_view::npos) {
    throw InputError({file}, "not a UTF-8 text file: unpack it if it is compressed, or save it as UTF-8");
  }
  LineReader banner(text, file);
  if (banner.next("") && lower_case(banner.fields()[0]).ends_with("%matrixmarket")) {
    return read_matrix_market(banner, needs);
  }
  // Its line of sizes would pass for an edge.
  if (lower_case(file).ends_with(".mtx")) banner.fail("a Matrix Market file must start with '%%MatrixMarket'");

  LineReader dimacs(text, file);
  if (dimacs.next("cC")) {
    const std::string tag = lower_case(dimacs.fields()[0]);
    if (tag == "p") return read_dimacs(dimacs, needs);
    if ((tag == "a" || tag == "e") && dimacs.fields().size() > 2 && dimacs.is_number(1)) {
      dimacs.fail("a DIMACS file needs its 'p' line before the first edge");
    }
  }
  if (is_metis(text, file)) return read_metis(text, file, needs);
  return read_edge_list(text, file, needs);
}

}  // namespace warpfit::graph
