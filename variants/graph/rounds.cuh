// The kernels of every graph algorithm. A round takes each listed node's value along its edges and lists the targets
// that this wakes; the run ends with an empty list. An Algorithm gives:
//
//   Value                                      what it keeps for a node and sends along an edge
//   from_source                                whether the first list is the source alone, or every node
//   start(graph, node)                         sets the node's value and note
//   send(graph, node, degree, round)           the value for a listed node's edges
//   receive(graph, value, edge, target, round) whether to list the target: true at most once a round for each
#pragma once

#include "graph/edges.cuh"
#include "graph/worklist.cuh"

template <class Algorithm>
using GraphOf = Graph<typename Algorithm::Value>;

// Takes a value along one edge, as edges.cuh asks of `visit`.
template <class Algorithm>
struct EdgeVisitor {
  const GraphOf<Algorithm>& graph;
  unsigned round;

  WARPFIT_INLINE void operator()(bool active, typename Algorithm::Value value, unsigned edge, unsigned target) const {
    const NextList next = {graph.lists + (round + 1) % 2 * graph.nodes, &graph.control->sizes[(round + 1) % 3]};
    next.push(active && Algorithm::receive(graph, value, edge, target, round), target);
  }
};

// Leaves all of a node's whole pieces for the grid to share once the round's list is done. The node keeps the rest.
template <class Value>
WARPFIT_INLINE void set_aside_pieces(const Graph<Value>& graph, unsigned round, Edges<Value>& mine) {
  if (mine.count < graph.piece_edges) return;
  HubPiece* piece = graph.hub_pieces + atomicAdd(&graph.control->hub_pieces[round % 2], mine.count / graph.piece_edges);
  for (; mine.count >= graph.piece_edges; mine.count -= graph.piece_edges, mine.first += graph.piece_edges) {
    *piece++ = {mine.first, mine.value};
  }
}

template <class Algorithm>
WARPFIT_INLINE void run_hub_pieces(const GraphOf<Algorithm>& graph, unsigned round, unsigned pieces) {
  using Value = typename Algorithm::Value;
  for (unsigned index = blockIdx.x; index < pieces; index += gridDim.x) {
    const HubPiece& piece = graph.hub_pieces[index];
    const Edges<Value> edges = {unsigned(load_fresh(piece.first)), graph.piece_edges, Value(load_fresh(piece.value))};
    stride_over(edges, threadIdx.x, blockDim.x, graph.targets, EdgeVisitor<Algorithm>{graph, round});
  }
}

template <class Algorithm>
WARPFIT_INLINE void run_round(const GraphOf<Algorithm>& graph, unsigned round, unsigned size) {
  using Value = typename Algorithm::Value;
  const unsigned* const list = graph.lists + round % 2 * graph.nodes;
  const EdgeVisitor<Algorithm> visit = {graph, round};
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    graph.control->sizes[(round + 2) % 3] = 0;
    graph.control->rounds = round + 1;
    if constexpr (SHARE_GRID) graph.control->hub_pieces[(round + 1) % 2] = 0;
  }

  for (unsigned first = blockIdx.x * blockDim.x; first < size; first += gridDim.x * blockDim.x) {
    Edges<Value> mine = {};
    if (first + threadIdx.x < size) {
      const unsigned node = load_fresh(list[first + threadIdx.x]);
      mine.first = graph.offsets[node];
      mine.count = graph.offsets[node + 1] - mine.first;
      mine.value = Algorithm::send(graph, node, mine.count, round);
    }
    if constexpr (SHARE_GRID) set_aside_pieces(graph, round, mine);
    if constexpr (SHARE_BLOCK) share_over_block(mine, graph.targets, visit);
    if constexpr (SHARE_WARP) share_over_warp(mine, graph.targets, visit);
#if FINE_EDGES > 0
    share_finely<FINE_EDGES>(mine, graph.targets, visit);
#else
    keep_to_thread<COMBINE_ATOMICS>(mine, graph.targets, visit);
#endif
  }
}

// Only for a co-operative launch, where every block is resident. One thread's fences cover its whole block, since
// block barriers stand on both sides of them. The counter only rises, so it needs no reset, and may wrap.
WARPFIT_INLINE void sync_grid(unsigned& arrivals, unsigned barriers_so_far) {
  __syncthreads();
  if (threadIdx.x == 0) {
    const unsigned everyone = (barriers_so_far + 1) * gridDim.x;
    __threadfence();
    atomicAdd(&arrivals, 1U);
    while (int(load_fresh(arrivals) - everyone) < 0) {
#if defined(__HIP__)
      __builtin_amdgcn_s_sleep(1);
#elif defined(WARPFIT_CPU) || __CUDA_ARCH__ >= 700
      __nanosleep(20);
#endif
    }
    __threadfence();
  }
  __syncthreads();
}

template <class Algorithm>
__global__ void start(const GraphOf<Algorithm> graph) {
  const unsigned node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node >= graph.nodes) return;
  Algorithm::start(graph, node);
  const unsigned size = Algorithm::from_source ? 1 : graph.nodes;
  if (node < size) graph.lists[node] = Algorithm::from_source ? graph.source : node;
  if (node == 0) *graph.control = {{size, 0, 0}, 0, {0, 0}, 0};
}

template <class Algorithm>
__global__ void one_round(const GraphOf<Algorithm> graph, unsigned round, unsigned size) {
  run_round<Algorithm>(graph, round, size);
}

template <class Algorithm>
__global__ void hub_round(const GraphOf<Algorithm> graph, unsigned round, unsigned pieces) {
  run_hub_pieces<Algorithm>(graph, round, pieces);
}

// All threads read the same size: it is final before one barrier, and is not cleared until after the next. So is a
// count of pieces, unless it is 0 already. Only a round that met a hub pays for a second barrier.
template <class Algorithm>
__global__ void all_rounds(const GraphOf<Algorithm> graph) {
  unsigned barriers = 0;
  for (unsigned round = 0;; ++round) {
    const unsigned size = load_fresh(graph.control->sizes[round % 3]);
    if (size == 0) return;
    run_round<Algorithm>(graph, round, size);
    sync_grid(graph.control->arrivals, barriers++);
    if constexpr (SHARE_GRID) {
      if (const unsigned pieces = load_fresh(graph.control->hub_pieces[round % 2]); pieces != 0) {
        run_hub_pieces<Algorithm>(graph, round, pieces);
        sync_grid(graph.control->arrivals, barriers++);
      }
    }
  }
}
