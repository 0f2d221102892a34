// The tile kernel's arithmetic as plain multiply-adds. Each step adds one outer product to a thread's sums.
#pragma once

#include "gemm/tile_shape.cuh"

struct Fragment {
  static constexpr int steps = BLOCK_K;

  Chunk a[THREAD_M / chunk];
  Chunk b[THREAD_N / chunk];

  // Each four lanes form a 2 x 2 square. Pairs of them then read the same chunk, which shared memory serves as one.
  WARPFIT_INLINE static Position lane_position() {
    const int lane = lane_index();
    return {lane / 4 % (lanes_m / 2) * 2 + lane % 2, lane / 4 / (lanes_m / 2) * 2 + lane / 2 % 2};
  }

  // Where a lane starts reading, within its warp's part of each tile.
  WARPFIT_INLINE static int a_offset(Position lane) { return lane.row * chunk; }
  WARPFIT_INLINE static int b_offset(Position lane) { return lane.column * chunk; }

  WARPFIT_INLINE void read(const Real* a_tile, const Real* b_tile, int step) {
#pragma unroll
    for (int i = 0; i < THREAD_M / chunk; ++i) {
      a[i] = load_pack<chunk>(a_tile + LayoutA::offset(i * lanes_m * chunk, step));
    }
#pragma unroll
    for (int j = 0; j < THREAD_N / chunk; ++j) {
      b[j] = load_pack<chunk>(b_tile + LayoutB::offset(j * lanes_n * chunk, step));
    }
  }

  using Accumulators = Sums;

  WARPFIT_INLINE static Real sum(const Accumulators& sums, int i, int j) { return sums[j][i]; }

  WARPFIT_INLINE void add_to(Accumulators& sums, int /*step*/) const {
#pragma unroll
    for (int j = 0; j < THREAD_N; ++j) {
#pragma unroll
      for (int i = 0; i < THREAD_M; ++i) sums[j][i] += a[i / chunk].at[i % chunk] * b[j / chunk].at[j % chunk];
    }
  }
};
