// Counts triangles in one round. The graph is oriented: each edge appears once, leading from the node with fewer
// neighbours, and each row is sorted. So a triangle is found exactly once, from its first corner along the edge to its
// second. A node's value is the number of triangles whose first corner it is.
#include "graph/rounds.cuh"

struct Triangles {
  using Value = unsigned;
  static constexpr bool from_source = false;

  static __device__ void start(const Graph<Value>& graph, unsigned node) { graph.values[node] = 0; }

  static __device__ Value send(const Graph<Value>&, unsigned node, unsigned, unsigned) { return node; }

  // The third corners are the targets that the two rows share, which one merge finds.
  static __device__ bool receive(const Graph<Value>& graph, Value first, unsigned, unsigned second, unsigned) {
    const unsigned first_end = graph.offsets[first + 1];
    const unsigned second_end = graph.offsets[second + 1];
    unsigned shared = 0;
    for (unsigned i = graph.offsets[first], j = graph.offsets[second]; i < first_end && j < second_end;) {
      const unsigned ours = graph.targets[i];
      const unsigned theirs = graph.targets[j];
      shared += ours == theirs;
      i += ours <= theirs;
      j += theirs <= ours;
    }
    if (shared != 0) atomicAdd(&graph.values[first], shared);
    return false;
  }
};
