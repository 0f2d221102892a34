// C = alpha op(A) op(B) + beta C, column-major, in three levels of tiles.
//
// A block computes BLOCK_M x BLOCK_N of C, and walks k in tiles of BLOCK_K through STAGES buffers of shared memory.
// A warp has WARP_M rows of that. A thread holds THREAD_M x THREAD_N sums in registers, in 16-byte chunks that
// interleave with those of the other lanes, so that a warp reads shared memory and writes C in unbroken runs.
//
// The host also defines REAL, the matrix instruction's shape (MMA_K is 0 for none), and for each operand whether it
// runs along k, its pitch in shared memory and how wide its accesses may be.
#include "gemm/operand.cuh"
#include "gemm/output.cuh"
#include "gemm/tile_grid.cuh"
#include "gemm/tile_shape.cuh"

#if MMA_K
#include "gemm/mma_fragment.cuh"
#else
#include "gemm/fma_fragment.cuh"
#endif

// Caps a kernel's registers so that `blocks` blocks fit on one multiprocessor. HIP's second bound counts waves on each
// of a compute unit's four SIMDs instead.
#if defined(__HIP__)
#define WARPFIT_LAUNCH_BOUNDS(threads, blocks) \
  __launch_bounds__(threads, ((threads) * (blocks) + 4 * warp_size - 1) / (4 * warp_size))
#else
#define WARPFIT_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads, blocks)
#endif

static_assert(ASYNC ? STAGES >= 2 : STAGES <= 2, "copies need a second buffer; registers can fill only one ahead");

constexpr int stage_size = LayoutA::size + LayoutB::size;

// Goes round the stages. Pointers move by what next() returns, so that every access is a register plus a constant.
struct Ring {
  int stage = 0;

  WARPFIT_INLINE int next() {
    const bool wraps = stage == STAGES - 1 || STAGES == 1;
    stage = wraps ? 0 : stage + 1;
    return wraps ? -(STAGES - 1) * stage_size : stage_size;
  }
};

// Keeps shared memory filled ahead of the arithmetic, by asynchronous copies or through registers.
struct Pipeline {
  static constexpr int ahead = ASYNC ? STAGES - 1 : 1;

  Operand<Real, LayoutA, BLOCK_K, threads, A_ALONG_K, A_WIDTH> a;
  Operand<Real, LayoutB, BLOCK_K, threads, B_ALONG_K, B_WIDTH> b;
  int left;  // Of k, still to be fetched.
  Ring ring;

  // The first tile takes the remainder of k, so that all later ones are whole.
  template <bool First>
  WARPFIT_INLINE void fetch() {
    const int depth = First ? (left - 1) % BLOCK_K + 1 : BLOCK_K;
    if (First || left > 0) {
#if ASYNC
      a.copy<First>(depth);
      b.copy<First>(depth);
#else
      a.load<First>(depth);
      b.load<First>(depth);
#endif
    }
    left -= depth;
    if constexpr (ASYNC) {
      commit_copies();
      next_stage();
    }
  }

  // Makes the oldest fetched tile visible to the block.
  WARPFIT_INLINE void publish() {
    if constexpr (ASYNC) {
      wait_for_copies<ahead - 1>();
    } else {
      if constexpr (STAGES == 1) __syncthreads();
      a.store();
      b.store();
      next_stage();
    }
    __syncthreads();
  }

  WARPFIT_INLINE void next_stage() {
    const int distance = ring.next();
    a.move_target(distance);
    b.move_target(distance);
  }
};

// Fragments are read one step early, across the ends of tiles too, so arithmetic never waits for shared memory.
WARPFIT_INLINE void accumulate(Sums& sums, Pipeline& pipeline, const Real* a_tile, const Real* b_tile) {
  int tiles = (pipeline.left + BLOCK_K - 1) / BLOCK_K;
  pipeline.fetch<true>();
#pragma unroll
  for (int stage = 1; stage < Pipeline::ahead; ++stage) pipeline.fetch<false>();
  pipeline.publish();

  Ring ring;
  Fragment::Accumulators accumulators = {};
  Fragment next;
  next.read(a_tile, b_tile, 0);
#pragma unroll 1
  for (; tiles > 0; --tiles) {
    pipeline.fetch<false>();
#pragma unroll
    for (int step = 0; step < Fragment::steps; ++step) {
      if (step == Fragment::steps - 1) {
        pipeline.publish();
        const int distance = ring.next();
        a_tile += distance;
        b_tile += distance;
      }
      const Fragment current = next;
      next.read(a_tile, b_tile, (step + 1) % Fragment::steps);
      current.add_to(accumulators, step);
    }
  }

#pragma unroll
  for (int j = 0; j < THREAD_N; ++j) {
#pragma unroll
    for (int i = 0; i < THREAD_M; ++i) sums[j][i] = Fragment::sum(accumulators, i, j);
  }
}

// The strides lie between the matrices of a batch. `partial_sums` has one dense tile for each block of a split tile.
extern "C" __global__ void WARPFIT_LAUNCH_BOUNDS(threads, MIN_BLOCKS)
    gemm(const Real* a, int lda, long long a_stride, const Real* b, int ldb, long long b_stride, Real* c,
         long long c_stride, Update update, int k, TileGrid grid, Real* partial_sums) {
  extern __shared__ Chunk shared[];

  const bool is_split = blockIdx.x >= grid.whole_tiles;
  const unsigned split_block = blockIdx.x - grid.whole_tiles;
  const int slice = is_split ? split_block / grid.split_tiles : 0;
  const TilePosition tile = grid.position(blockIdx.x - slice * grid.split_tiles);
  const int first_row = tile.row * BLOCK_M;
  const int first_column = tile.column * BLOCK_N;
  const int diagonal = first_row - first_column;
  if (diagonal + BLOCK_M <= update.lowest || diagonal - BLOCK_N >= update.highest) return;

  Real* a_tile = reinterpret_cast<Real*>(shared);
  Real* b_tile = a_tile + LayoutA::size;
  const int first_k = slice * grid.slice_depth;
  Pipeline pipeline = {{a + tile.matrix * a_stride, lda, update.rows, first_row, first_k, a_tile},
                       {b + tile.matrix * b_stride, ldb, update.columns, first_column, first_k, b_tile},
                       is_split && grid.slice_depth < k - first_k ? grid.slice_depth : k - first_k};

  constexpr int warps_m = BLOCK_M / WARP_M;
  const Position warp = {warp_index() % warps_m * WARP_M, warp_index() / warps_m * warp_n};
  const Position lane = Fragment::lane_position();
  Sums sums;
  accumulate(sums, pipeline, a_tile + LayoutA::offset(warp.row, 0) + Fragment::a_offset(lane),
             b_tile + LayoutB::offset(warp.column, 0) + Fragment::b_offset(lane));

  Position first = {warp.row + lane.row * chunk, warp.column + lane.column * chunk};
  if (is_split) {
    c = partial_sums + (long long)split_block * (BLOCK_M * BLOCK_N);
    update = {1, 0, BLOCK_M, BLOCK_M, BLOCK_N, -BLOCK_N, BLOCK_M};
  } else {
    c += tile.matrix * c_stride;
    first = {first_row + first.row, first_column + first.column};
  }
  using Output = ThreadOutput<Real, THREAD_M, THREAD_N, chunk, lanes_m * chunk, lanes_n * chunk, C_WIDTH>;
  Output(c, update, first.row, first.column).write(sums);
}
