// What the graph algorithms work on: a graph in compressed rows, and the lists of this round's and the next round's
// nodes.
#pragma once

#include "common/portable.cuh"

// Round r reads sizes[r % 3], adds to the next and clears the third, so that one barrier a round is enough.
struct Control {
  unsigned sizes[3];
  unsigned rounds;  // Done so far.
  // Round r lists hub_pieces[r % 2] pieces, and clears the other count.
  unsigned hub_pieces[2];
  // Of blocks at the grid barrier, over all rounds. In a cache line of its own, or spinning would slow pushes.
  alignas(128) unsigned arrivals;
};

// Consecutive edges of a hub, which any block may take. Every piece has Graph::piece_edges of them.
struct HubPiece {
  unsigned long long first;
  unsigned long long value;  // What the hub sends along them.
};

template <class Value>
struct Graph {
  const unsigned* offsets;  // Node n's edges are offsets[n] to offsets[n + 1]. There are 2^31 at most.
  const unsigned* targets;
  const float* weights;
  Value* values;    // The result, for each node.
  Value* notes;     // Whatever else the algorithm keeps for each node.
  unsigned* lists;  // Two of `nodes` entries, used in turn.
  HubPiece*
      hub_pieces;  // A node is listed once a round, so there is room for all the pieces that the edges could make.
  Control* control;
  unsigned nodes;
  unsigned source;
  unsigned piece_edges;
};

// For whatever other blocks write during the launch: a plain load may come from a stale line of this unit's cache.
template <class Value>
WARPFIT_INLINE Value load_fresh(const Value& place) {
  return *const_cast<const volatile Value*>(&place);
}

// Lowers a node's value, and says whether this call is the one that puts it on the next list. Its note holds the last
// round that it was listed for, so it is listed once however often it falls.
WARPFIT_INLINE bool lower_and_claim(const Graph<unsigned>& graph, unsigned node, unsigned value, unsigned round) {
  return value < load_fresh(graph.values[node]) && value < atomicMin(&graph.values[node], value) &&
         atomicExch(&graph.notes[node], round + 1) != round + 1;
}

// It has room for every node, and an algorithm pushes a node at most once a round: it cannot overflow.
struct NextList {
  unsigned* nodes;
  unsigned* size;

  // With COMBINE_ATOMICS, every lane of the warp must call it.
  WARPFIT_INLINE void push(bool wanted, unsigned node) const {
    if constexpr (COMBINE_ATOMICS) {
      const LaneMask pushing = warp_ballot(wanted);
      if (pushing == 0) return;
      unsigned first = 0;
      if (lane_index() == 0) first = atomicAdd(size, unsigned(count_lanes(pushing)));
      first = shuffle(first, 0);
      if (wanted) nodes[first + count_lanes(pushing & lanes_below())] = node;
    } else if (wanted) {
      nodes[atomicAdd(size, 1U)] = node;
    }
  }
};
