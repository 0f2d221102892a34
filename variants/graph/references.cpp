#include "variants/graph/references.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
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

}  // namespace warpfit::graph
