#include "variants/graph/graph.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <utility>

#include "data/parallel.hpp"
#include "variants/common/huge_pages.hpp"

namespace warpfit::graph {
namespace {

// Every thread reads all the edges, so a thread for fewer rows than this gains nothing.
constexpr std::size_t least_rows_for_thread = 65536;
constexpr std::size_t edges_in_batch = 256;

// Calls `visit` with batches of the edges that start in [first, end), from the list's last to its first. Working on a
// batch lets the cache misses of its scattered accesses overlap.
template <class Visit>
void for_edges_backwards(const EdgeList& list, bool both_ways, std::size_t first, std::size_t end, const Visit& visit) {
  std::array<Edge, edges_in_batch> batch;
  std::size_t held = 0;
  for (std::size_t index = list.edges.size(); index-- > 0;) {
    const Edge edge = list.edges[index];
    batch[held] = edge;
    held += static_cast<std::size_t>(edge.from - first < end - first);
    batch[held] = {edge.to, edge.from, edge.weight};
    held += static_cast<std::size_t>(both_ways && edge.from != edge.to) &
            static_cast<std::size_t>(edge.to - first < end - first);
    if (held + 2 > batch.size() || index == 0) {
      visit(std::span<const Edge>(batch).first(held));
      held = 0;
    }
  }
}

}  // namespace

Graph::Graph(const EdgeList& list, const Needs& needs) {
  const bool both_ways = list.undirected || needs.undirected;
  const auto resize = [](auto& values, std::size_t count) {
    reserve_in_huge_pages(values, count);
    values.resize(count);
  };
  // Each offset starts at the end of its row, and moves to the start as the row fills.
  resize(offsets, std::size_t{list.nodes} + 1);
  for_ranges(list.nodes, least_rows_for_thread, [&](std::size_t first, std::size_t end) {
    for_edges_backwards(list, both_ways, first, end, [&](std::span<const Edge> edges) {
      for (const Edge& edge : edges) ++offsets[edge.from];
    });
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  resize(targets, offsets.back());
  if (needs.weights) resize(weights, offsets.back());
  for_ranges(list.nodes, least_rows_for_thread, [&](std::size_t first, std::size_t end) {
    std::array<std::uint32_t, edges_in_batch> places{};
    for_edges_backwards(list, both_ways, first, end, [&](std::span<const Edge> edges) {
      for (std::size_t i = 0; i < edges.size(); ++i) {
        places[i] = --offsets[edges[i].from];
        __builtin_prefetch(&targets[places[i]], 1);
        if (needs.weights) __builtin_prefetch(&weights[places[i]], 1);
      }
      for (std::size_t i = 0; i < edges.size(); ++i) {
        targets[places[i]] = edges[i].to;
        if (needs.weights) weights[places[i]] = edges[i].weight;
      }
    });
  });
  if (needs.oriented) orient();
}

void Graph::orient() {
  std::vector<std::uint32_t> neighbours(nodes());
  for_ranges(nodes(), least_rows_for_thread, [&](std::size_t first, std::size_t end) {
    for (std::size_t node = first; node < end; ++node) {
      const std::span<Node> row = std::span(targets).subspan(offsets[node], offsets[node + 1] - offsets[node]);
      std::ranges::sort(row);
      neighbours[node] = static_cast<std::uint32_t>(std::unique(row.begin(), row.end()) - row.begin());
    }
  });
  std::uint32_t kept = 0;
  for (Node node = 0; node < nodes(); ++node) {
    const std::uint32_t first = std::exchange(offsets[node], kept);
    for (std::uint32_t edge = first; edge < first + neighbours[node]; ++edge) {
      const Node target = targets[edge];
      if (std::pair(neighbours[node], node) < std::pair(neighbours[target], target)) targets[kept++] = target;
    }
  }
  offsets.back() = kept;
  targets.resize(kept);
}

Node Graph::source() const {
  Node best = 0;
  for (Node node = 1; node < nodes(); ++node) {
    if (degree(node) > degree(best)) best = node;
  }
  return best;
}

}  // namespace warpfit::graph
