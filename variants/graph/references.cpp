#include "variants/graph/references.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

namespace warpfit::graph {
namespace {

std::span<const Node> neighbours(const Graph& graph, Node node) {
  return std::span(graph.targets).subspan(graph.offsets[node], graph.degree(node));
}

// A search would otherwise wait for memory at every node.
constexpr std::size_t nodes_fetched_ahead = 8;

void fetch_edges(const Graph& graph, Node node) {
  __builtin_prefetch(graph.targets.data() + graph.offsets[node]);
  if (!graph.weights.empty()) __builtin_prefetch(graph.weights.data() + graph.offsets[node]);
}

// A radix heap: a priority queue whose keys never fall below the last one taken. Floats that are not negative have the
// order of their bits, and an entry lies in the bucket of the highest bit in which it differs from that last key.
class DistanceQueue {
 public:
  struct Entry {
    float distance = 0;
    Node node = 0;
  };

  void push(const Entry& entry) {
    buckets_[std::bit_width(std::bit_cast<std::uint32_t>(entry.distance) ^ last_)].push_back(entry);
  }

  // All the entries of the least distance; none once the queue is empty.
  void take_nearest(std::vector<Entry>& nearest) {
    nearest.clear();
    const auto bucket =
        std::ranges::find_if(buckets_, [](const std::vector<Entry>& entries) { return !entries.empty(); });
    if (bucket != buckets_.begin() && bucket != buckets_.end()) {
      last_ = std::bit_cast<std::uint32_t>(std::ranges::min(*bucket, {}, &Entry::distance).distance);
      for (const Entry& entry : *bucket) push(entry);
      bucket->clear();
    }
    nearest.swap(buckets_.front());
  }

 private:
  std::array<std::vector<Entry>, 33> buckets_;
  std::uint32_t last_ = 0;
};

// Breadth first from `start`, over the nodes that are still unreached. Each is marked `step` more than its parent.
void flood(const Graph& graph, Node start, std::uint32_t mark, std::uint32_t step, std::vector<std::uint32_t>& marks) {
  marks[start] = mark;
  std::vector<Node> queue = {start};
  for (std::size_t head = 0; head < queue.size(); ++head) {
    if (head + nodes_fetched_ahead < queue.size()) fetch_edges(graph, queue[head + nodes_fetched_ahead]);
    const Node node = queue[head];
    for (const Node target : neighbours(graph, node)) {
      if (marks[target] != unreached) continue;
      marks[target] = marks[node] + step;
      queue.push_back(target);
    }
  }
}

}  // namespace

std::vector<std::uint32_t> levels(const Graph& graph) {
  std::vector<std::uint32_t> result(graph.nodes(), unreached);
  flood(graph, graph.source(), 0, 1, result);
  return result;
}

std::vector<Node> components(const Graph& graph) {
  std::vector<Node> result(graph.nodes(), unreached);
  for (Node node = 0; node < graph.nodes(); ++node) {
    if (result[node] == unreached) flood(graph, node, node, 0, result);
  }
  return result;
}

// Dijkstra's algorithm.
std::vector<float> distances(const Graph& graph) {
  std::vector<float> result(graph.nodes(), std::numeric_limits<float>::infinity());
  DistanceQueue queue;
  const Node source = graph.source();
  result[source] = 0;
  for (std::vector<DistanceQueue::Entry> nearest = {{0, source}}; !nearest.empty(); queue.take_nearest(nearest)) {
    std::erase_if(nearest,
                  [&result](const DistanceQueue::Entry& entry) { return entry.distance > result[entry.node]; });
    for (std::size_t i = 0; i < nearest.size(); ++i) {
      if (i + nodes_fetched_ahead < nearest.size()) fetch_edges(graph, nearest[i + nodes_fetched_ahead].node);
      const auto [distance, node] = nearest[i];
      for (std::uint32_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
        const Node target = graph.targets[edge];
        const float through = distance + graph.weights[edge];
        if (through >= result[target]) continue;
        result[target] = through;
        queue.push({through, target});
      }
    }
  }
  return result;
}

// Sums the power series by passing on each node's residual in place, which takes far fewer sweeps than a term at a
// time. Once every residual is under a fraction of the first term, the rest of the sum is under that fraction of a
// rank.
std::vector<double> page_ranks(const Graph& graph) {
  constexpr double damping = 0.85;
  constexpr double negligible = 1e-6 * (1 - damping);
  std::vector<double> ranks(graph.nodes());
  std::vector<double> residuals(graph.nodes(), 1 - damping);
  for (bool moved = true; moved;) {
    moved = false;
    for (Node node = 0; node < graph.nodes(); ++node) {
      if (residuals[node] <= negligible) continue;
      moved = true;
      const double residual = std::exchange(residuals[node], 0);
      ranks[node] += residual;
      const double share = damping * residual / std::max(graph.degree(node), 1U);
      for (const Node target : neighbours(graph, node)) residuals[target] += share;
    }
  }
  return ranks;
}

std::vector<std::uint32_t> independent_set(const Graph& graph) {
  std::vector<Node> order(graph.nodes());
  std::iota(order.begin(), order.end(), Node{0});
  std::ranges::sort(order, {}, [](Node node) {
    const std::uint32_t spread = node * 0x9E3779B1U;
    return (spread ^ (spread >> 15U)) * 0x85EBCA6BU;
  });
  std::vector<std::uint32_t> is_picked(graph.nodes());
  for (const Node node : order) {
    const bool is_free =
        std::ranges::none_of(neighbours(graph, node), [&](Node other) { return is_picked[other] != 0; });
    is_picked[node] = is_free ? 1 : 0;
  }
  return is_picked;
}

// Kruskal's algorithm.
std::vector<std::uint64_t> spanning_forest(const Graph& graph) {
  struct Candidate {
    float weight = 0;
    std::uint32_t edge = 0;
    Node from = 0;
  };
  std::vector<Candidate> candidates;
  for (Node node = 0; node < graph.nodes(); ++node) {
    for (std::uint32_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
      if (node < graph.targets[edge]) candidates.push_back({graph.weights[edge], edge, node});
    }
  }
  std::ranges::sort(candidates, {}, [](const Candidate& one) { return std::pair(one.weight, one.edge); });

  std::vector<Node> parents(graph.nodes());
  std::iota(parents.begin(), parents.end(), Node{0});
  const auto root_of = [&parents](Node node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
  };
  std::vector<std::uint64_t> forest(graph.nodes());
  for (const Candidate& candidate : candidates) {
    const Node to = graph.targets[candidate.edge];
    const Node one = root_of(candidate.from);
    const Node other = root_of(to);
    if (one == other) continue;
    parents[one] = other;
    for (const Node end : {candidate.from, to}) forest[end] += (std::uint64_t{candidate.edge} << 28U) + 1;
  }
  return forest;
}

// Marks a node's targets, and counts the marks among their targets.
std::vector<std::uint32_t> triangles(const Graph& graph) {
  std::vector<std::uint32_t> counts(graph.nodes());
  std::vector<Node> marked_by(graph.nodes(), unreached);
  for (Node first = 0; first < graph.nodes(); ++first) {
    for (const Node second : neighbours(graph, first)) marked_by[second] = first;
    for (const Node second : neighbours(graph, first)) {
      for (const Node third : neighbours(graph, second)) counts[first] += marked_by[third] == first ? 1 : 0;
    }
  }
  return counts;
}

}  // namespace warpfit::graph
