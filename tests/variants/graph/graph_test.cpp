#include <gtest/gtest.h>

#include <algorithm>
#include <limits>

#include "core/error.hpp"
#include "system/files.hpp"
#include "variants/graph/generators.hpp"
#include "variants/graph/input.hpp"
#include "variants/graph/references.hpp"

namespace warpfit::graph {
namespace {

using Numbers = std::vector<std::uint32_t>;

// Node 1 has the most edges. Node 0 only points at it, node 4 only at itself, and node 5 has no edge.
EdgeList small() { return {6, {{0, 1, 1}, {1, 2, 9}, {1, 3, 2}, {3, 2, 3}, {4, 4, 1}}}; }

TEST(Graph, RowsHoldEachEdgeAndItsReverseButASelfLoopOnce) {
  const Graph graph(small(), {.weights = true, .undirected = true});
  EXPECT_EQ(graph.offsets, (Numbers{0, 1, 4, 6, 8, 9, 9}));
  EXPECT_EQ(graph.targets, (Numbers{1, 0, 2, 3, 1, 3, 1, 2, 4}));
  EXPECT_EQ(graph.weights, (std::vector<float>{1, 1, 9, 2, 9, 3, 2, 3, 1}));
}

TEST(GraphReferences, GiveTheAnswersWorkedOutOnPaper) {
  const Graph graph(small(), {.weights = true});
  constexpr float far = std::numeric_limits<float>::infinity();
  EXPECT_EQ(levels(graph), (Numbers{unreached, 0, 1, 1, unreached, unreached}));
  EXPECT_EQ(distances(graph), (std::vector<float>{far, 0, 5, 2, far, far}));
  EXPECT_EQ(components({small(), {.undirected = true}}), (Numbers{0, 0, 0, 0, 4, 5}));

  const double one = 0.15 + 0.85 * 0.15;
  const double three = 0.15 + 0.85 * one / 2;
  const std::vector<double> expected = {0.15, one, three + 0.85 * three, three, 1, 0.15};
  const std::vector<double> ranks = page_ranks(graph);
  for (Node node = 0; node < 6; ++node) EXPECT_NEAR(ranks[node], expected[node], 1e-6) << node;
}

TEST(GraphGenerators, EachKindHasItsShape) {
  constexpr Node nodes = 10000;
  const auto reached = [](const Graph& graph) {
    Numbers found = levels(graph);
    std::erase(found, unreached);
    return found;
  };
  const Graph road(road_graph(nodes), {});
  EXPECT_EQ(road.degree(road.source()), 4U);
  EXPECT_EQ(reached(road).size(), nodes);
  EXPECT_GT(std::ranges::max(reached(road)), 150U);

  const Graph rmat(rmat_graph(nodes, 80000), {});
  EXPECT_GT(rmat.degree(rmat.source()), 2000U);
  EXPECT_GT(reached(rmat).size(), nodes / 2);

  const Graph uniform(uniform_graph(nodes, 80000), {});
  EXPECT_LT(uniform.degree(uniform.source()), 50U);
  EXPECT_LT(std::ranges::max(reached(uniform)), 8U);
}

TEST(GraphInput, AFileIsKeyedByItsContentAlone) {
  const TemporaryFolder folder;
  const auto key = [&](const char* name, const char* text, int nodes) {
    write_file_atomically(folder / name, text);
    return stored_graph_size({{"graph", folder / name}, {"nodes", nodes}, {"degree", 8}});
  };
  const Size first = key("a.txt", "0 1\n", 10);
  EXPECT_EQ(first, key("réseau 2.txt", "0 1\n", 20));
  EXPECT_NE(first, key("a.txt", "0 2\n", 10));
  EXPECT_EQ(first, stored_graph_size(first));
  EXPECT_EQ(stored_graph_size(Size::parse("graph=Road,nodes=9,degree=4")), Size::parse("graph=road,nodes=9"));
}

TEST(GraphInput, RefusesSizesThatNameNoGraph) {
  const auto error_of = [](const std::string& size) -> std::string {
    try {
      return std::to_string(Input({.size = Size::parse(size)}, {}).nodes());
    } catch (const InputError& error) {
      return error.what();
    }
  };
  for (const auto& [size, part] :
       std::vector<std::pair<std::string, std::string>>{{"graph=raod", "'road'"},
                                                        {"graph=missing.mtx", "missing.mtx: cannot be read"},
                                                        {"graph=/", "regular file"},
                                                        {"graph=file:0123", "--size graph=FILE"},
                                                        {"graph=rmat,nodes=0,degree=4", "size nodes must be"},
                                                        {"graph=rmat,nodes=268435456,degree=100", "over the limit"}}) {
    EXPECT_NE(error_of(size).find(part), std::string::npos) << error_of(size);
  }
}

}  // namespace
}  // namespace warpfit::graph
