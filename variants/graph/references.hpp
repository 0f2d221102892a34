// The answers, by textbook methods that share nothing with the kernels.
#pragma once

#include <cstdint>
#include <vector>

#include "variants/graph/graph.hpp"

namespace warpfit::graph {

constexpr std::uint32_t unreached = ~std::uint32_t{0};

// Edges from the source, or `unreached`.
std::vector<std::uint32_t> levels(const Graph& graph);
// From the source, or infinity. Rounded sums still rise with their terms, so any order of search gives these very bits.
std::vector<float> distances(const Graph& graph);
// The lowest node of each node's component, in an undirected graph.
std::vector<Node> components(const Graph& graph);
// With damping 0.85, each to 1 part in a million. Divided by their sum, they are the usual PageRank.
std::vector<double> page_ranks(const Graph& graph);
// 1 for each node that a greedy pass picks, which meets the nodes in the order that mis.cu defines.
std::vector<std::uint32_t> independent_set(const Graph& graph);
// In the form that mst.cu defines.
std::vector<std::uint64_t> spanning_forest(const Graph& graph);
// Of an oriented graph: for each node, the triangles whose other corners it both leads to.
std::vector<std::uint32_t> triangles(const Graph& graph);

}  // namespace warpfit::graph
