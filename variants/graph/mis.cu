// A maximal independent set of an undirected graph: the one that a greedy pass picks if it meets the nodes in a
// scrambled order. A node joins once every earlier neighbour has stayed out, and stays out once one has joined. The
// scrambling keeps those chains short, so there are few rounds.
//
// A node's value says whether it is in the set. Its note counts the edges that it has yet to hear from: the first round
// strikes off those to later nodes, and after that each node is listed once, when it is decided.
#include "graph/rounds.cuh"

struct IndependentSet {
  using Value = unsigned;
  static constexpr bool from_source = false;
  static constexpr Value outside = 0;
  static constexpr Value inside = 1;
  static constexpr Value undecided = 2;

  // Each step can be undone, so no two nodes share a place.
  static __device__ unsigned place_in_order(unsigned node) {
    const unsigned spread = node * 0x9E3779B1U;
    return (spread ^ (spread >> 15)) * 0x85EBCA6BU;
  }

  static __device__ void start(const Graph<Value>& graph, unsigned node) {
    const unsigned degree = graph.offsets[node + 1] - graph.offsets[node];
    graph.values[node] = degree == 0 ? inside : undecided;
    graph.notes[node] = degree;
  }

  // The node, and in the lowest bit whether it has joined.
  static __device__ Value send(const Graph<Value>& graph, unsigned node, unsigned, unsigned) {
    return 2 * node + (load_fresh(graph.values[node]) == inside ? 1 : 0);
  }

  static __device__ bool receive(const Graph<Value>& graph, Value message, unsigned, unsigned target, unsigned round) {
    const bool sender_is_earlier = place_in_order(message / 2) < place_in_order(target);
    if (round == 0) return !sender_is_earlier && strike_off_edge(graph, target);
    if (!sender_is_earlier) return false;
    const bool sender_joined = message % 2 == 1;
    if (sender_joined) return atomicCAS(&graph.values[target], undecided, outside) == undecided;
    return strike_off_edge(graph, target);
  }

  // An edge from a neighbour that joined is never struck off, so a node that loses its last edge can join.
  static __device__ bool strike_off_edge(const Graph<Value>& graph, unsigned node) {
    if (atomicSub(&graph.notes[node], 1U) != 1) return false;
    atomicExch(&graph.values[node], inside);
    return true;
  }
};
