// The host's answers, held against their definitions on small random graphs with self-loops and repeated edges.
#include "variants/graph/references.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <random>

namespace warpfit::graph {
namespace {

constexpr Node node_count = 24;
constexpr float unconnected = std::numeric_limits<float>::infinity();
using Weights = std::array<std::array<float, node_count>, node_count>;

EdgeList random_edges(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&random](Node limit) { return static_cast<Node>(random() % limit); };
  EdgeList list{.nodes = node_count};
  for (unsigned edge = 0; edge < 4 * seed; ++edge)
    list.edges.push_back({below(node_count), below(node_count), static_cast<float>(below(5))});
  return list;
}

Weights lightest_weights(const EdgeList& list) {
  Weights weights{};
  for (auto& row : weights) row.fill(unconnected);
  for (const Edge& edge : list.edges) {
    if (edge.from == edge.to) continue;
    weights[edge.from][edge.to] = weights[edge.to][edge.from] = std::min(weights[edge.from][edge.to], edge.weight);
  }
  return weights;
}

TEST(GraphReferences, TheIndependentSetHasNoEdgeAndCannotGrow) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const EdgeList list = random_edges(seed);
    const Weights weights = lightest_weights(list);
    const std::vector<std::uint32_t> is_in = independent_set(Graph(list, {.undirected = true}));
    for (Node node = 0; node < node_count; ++node) {
      bool has_neighbour_in = false;
      for (Node other = 0; other < node_count; ++other)
        has_neighbour_in |= is_in[other] == 1 && weights[node][other] != unconnected;
      EXPECT_NE(is_in[node] == 1, has_neighbour_in) << "seed " << seed << ", node " << node;
    }
  }
}

TEST(GraphReferences, TrianglesAreThoseOfEveryThreeNodes) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const EdgeList list = random_edges(seed);
    const Weights weights = lightest_weights(list);
    unsigned expected = 0;
    for (Node a = 0; a < node_count; ++a) {
      for (Node b = 0; b < a; ++b) {
        for (Node c = 0; c < b; ++c) expected += weights[a][b] + weights[b][c] + weights[a][c] != unconnected ? 1 : 0;
      }
    }
    const std::vector<std::uint32_t> counts = triangles(Graph(list, {.undirected = true, .oriented = true}));
    EXPECT_EQ(std::reduce(counts.begin(), counts.end()), expected) << "seed " << seed;
  }
}

// By Prim's algorithm.
float least_forest_weight(const Weights& weights) {
  std::array<float, node_count> to_reach{};
  to_reach.fill(unconnected);
  std::vector<Node> left(node_count);
  std::iota(left.begin(), left.end(), Node{0});
  float total = 0;
  while (!left.empty()) {
    const Node next = std::ranges::min(left, {}, [&to_reach](Node node) { return to_reach[node]; });
    std::erase(left, next);
    if (to_reach[next] != unconnected) total += to_reach[next];
    for (const Node node : left) to_reach[node] = std::min(to_reach[node], weights[next][node]);
  }
  return total;
}

TEST(GraphReferences, PeelingTheForestsLeavesGivesTheLeastWeight) {
  constexpr std::uint64_t count_mask = (1U << 28U) - 1;
  for (unsigned seed = 0; seed < 30; ++seed) {
    const EdgeList list = random_edges(seed);
    const Graph graph(list, {.weights = true, .undirected = true});
    std::vector<std::uint64_t> forest = spanning_forest(graph);
    const auto is_leaf = [](std::uint64_t value) { return (value & count_mask) == 1; };
    float total = 0;
    for (auto leaf = std::ranges::find_if(forest, is_leaf); leaf != forest.end();
         leaf = std::ranges::find_if(forest, is_leaf)) {
      const std::uint64_t entry = *leaf;
      const auto edge = static_cast<std::uint32_t>(entry >> 28U);
      total += graph.weights[edge];
      forest[graph.targets[edge]] -= entry;
      forest[std::ranges::upper_bound(graph.offsets, edge) - graph.offsets.begin() - 1] -= entry;
    }
    EXPECT_EQ(forest, std::vector<std::uint64_t>(node_count)) << "seed " << seed;
    EXPECT_EQ(total, least_forest_weight(lightest_weights(list))) << "seed " << seed;
  }
}

}  // namespace
}  // namespace warpfit::graph
