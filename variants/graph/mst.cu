// The minimum spanning forest of an undirected graph, by Boruvka's method. Rounds come in pairs: in the first, every
// tree finds the lightest edge that leaves it, and in the second those edges join the trees. A node stays listed for as
// long as it has an edge to another tree. Equal weights are ordered by the edges' numbers, so the forest is unique.
//
// A node's value sums forest_entry() over its edges in the forest. A leaf's value therefore names its edge, and peeling
// the leaves off gives the whole forest. The notes hold four words for each node, laid out as in Notes.
#include "graph/rounds.cuh"

struct SpanningForest {
  using Value = unsigned long long;
  static constexpr bool from_source = false;
  static constexpr Value no_edge = ~0ULL;

  struct Notes {
    // For a tree's root. Pairs of rounds use them in turn, so that one can be cleared while the other is read.
    Value lightest[2];
    unsigned parent;  // Toward the root, which is the tree's lowest node.
    unsigned tree;    // Its root, as the last search found it. Joining trees leaves this alone.
    unsigned listed;  // The last round that the node was listed for.
    unsigned unused;
  };

  static __device__ Notes& notes(const Graph<Value>& graph, unsigned node) {
    return reinterpret_cast<Notes*>(graph.notes)[node];
  }

  // The edge's number above a count of edges, which stays below 2^28 as the nodes do.
  static __device__ Value forest_entry(unsigned edge) { return (Value(edge) << 28) + 1; }

  // Floats that are not negative order as their bits do, once the sign of a negative zero is gone.
  static __device__ Value rank_of(const Graph<Value>& graph, unsigned edge) {
    return Value(__float_as_uint(graph.weights[edge]) & 0x7fffffffU) << 32 | edge;
  }

  static __device__ void start(const Graph<Value>& graph, unsigned node) {
    graph.values[node] = 0;
    notes(graph, node) = {{no_edge, no_edge}, node, node, 0, 0};
  }

  // It halves the path as it goes. Any ancestor will do as a parent, so threads that race there do no harm.
  static __device__ unsigned root_of(const Graph<Value>& graph, unsigned node) {
    for (unsigned parent; (parent = load_fresh(notes(graph, node).parent)) != node;) {
      const unsigned grandparent = load_fresh(notes(graph, parent).parent);
      if (grandparent != parent) atomicMin(&notes(graph, node).parent, grandparent);
      node = grandparent;
    }
    return node;
  }

  // False if they were in one tree already.
  static __device__ bool join(const Graph<Value>& graph, unsigned one, unsigned other) {
    for (;;) {
      one = root_of(graph, one);
      other = root_of(graph, other);
      if (one == other) return false;
      const unsigned higher = one > other ? one : other;
      const unsigned lower = one > other ? other : one;
      if (atomicCAS(&notes(graph, higher).parent, higher, lower) == higher) return true;
    }
  }

  // The node's tree above the node itself.
  static __device__ Value send(const Graph<Value>& graph, unsigned node, unsigned, unsigned round) {
    const bool searches = round % 2 == 0;
    const unsigned tree = searches ? root_of(graph, node) : load_fresh(notes(graph, node).tree);
    if (searches) {
      notes(graph, node).tree = tree;
    } else {
      notes(graph, tree).lightest[(round / 2 + 1) % 2] = no_edge;
    }
    return Value(tree) << 32 | node;
  }

  static __device__ bool receive(const Graph<Value>& graph, Value message, unsigned edge, unsigned target,
                                 unsigned round) {
    const auto tree = unsigned(message >> 32);
    const auto node = unsigned(message);
    const bool searches = round % 2 == 0;
    // The last search found no edge from that node to another tree, so its `tree` may be out of date.
    if (!searches && load_fresh(notes(graph, target).listed) < round) return false;
    const unsigned other_tree = searches ? root_of(graph, target) : load_fresh(notes(graph, target).tree);
    if (other_tree == tree) return false;

    // An edge is stored in both directions, and has the number of the one that leads upward.
    if (node < target) {
      const Value rank = rank_of(graph, edge);
      Value& ours = notes(graph, tree).lightest[round / 2 % 2];
      Value& theirs = notes(graph, other_tree).lightest[round / 2 % 2];
      if (searches) {
        if (rank < load_fresh(ours)) atomicMin(&ours, rank);
        if (rank < load_fresh(theirs)) atomicMin(&theirs, rank);
      } else if ((rank == load_fresh(ours) || rank == load_fresh(theirs)) && join(graph, node, target)) {
        atomicAdd(&graph.values[node], forest_entry(edge));
        atomicAdd(&graph.values[target], forest_entry(edge));
      }
    }
    return atomicExch(&notes(graph, target).listed, round + 1) != round + 1;
  }
};
