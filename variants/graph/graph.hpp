// Graphs on the host: as a list of edges, and in the compressed rows that the kernels read.
#pragma once

#include <cstdint>
#include <vector>

namespace warpfit::graph {

using Node = std::uint32_t;

// With these, every index in the kernels fits 32 bits, even once each edge has its reverse.
constexpr std::uint64_t max_nodes = std::uint64_t{1} << 28;
constexpr std::uint64_t max_edges = std::uint64_t{1} << 30;

struct Edge {
  Node from = 0;
  Node to = 0;
  float weight = 1;

  bool operator==(const Edge&) const = default;
};

struct EdgeList {
  Node nodes = 0;
  std::vector<Edge> edges;
  bool undirected = false;  // Each edge stands for its reverse too.
};

// What an algorithm asks of its input.
struct Needs {
  bool weights = false;  // Finite and not negative. Otherwise they are dropped.
  bool undirected = false;
  // Of an undirected graph, only each edge's direction toward the node with more neighbours, or else the higher number.
  // Rows are sorted, and have no self-loop and no repeat. No row is then longer than the root of twice the edges.
  bool oriented = false;
  std::size_t notes_per_node = 1;
};

struct Graph {
  std::vector<std::uint32_t> offsets;  // One more than there are nodes.
  std::vector<Node> targets;
  std::vector<float> weights;

  // Self-loops and repeated edges are kept, unless it is oriented.
  Graph(const EdgeList& list, const Needs& needs);

  Node nodes() const { return static_cast<Node>(offsets.size() - 1); }
  std::uint32_t degree(Node node) const { return offsets[node + 1] - offsets[node]; }
  // Where searches start: the first node with the most edges, which is seldom outside the largest component.
  Node source() const;

 private:
  void orient();
};

}  // namespace warpfit::graph
