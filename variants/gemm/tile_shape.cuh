// The tile kernel's sizes that follow from its parameters.
#pragma once

#include "common/portable.cuh"

using Real = REAL;

constexpr int chunk = 16 / sizeof(Real);
using Chunk = Pack<Real, chunk>;
using Sums = Real[THREAD_N][THREAD_M];

constexpr int threads = (BLOCK_M / THREAD_M) * (BLOCK_N / THREAD_N);
constexpr int lanes_m = WARP_M / THREAD_M;
constexpr int lanes_n = warp_size / lanes_m;
constexpr int warp_n = lanes_n * THREAD_N;
static_assert(lanes_m >= 2 && lanes_n >= 2 && BLOCK_M % WARP_M == 0 && BLOCK_N % warp_n == 0,
              "warp tiles must fill the block tile");

// In shared memory, an operand's element (outer, k) is at outer * outer_stride + k * k_stride. The host chooses the
// pitches, and so the padding against bank conflicts.
template <int Outer, int Pitch, bool AlongK>
struct TileLayout {
  static constexpr int outer = Outer;
  static constexpr int outer_stride = AlongK ? Pitch : 1;
  static constexpr int k_stride = AlongK ? 1 : Pitch;
  static constexpr int size = Pitch * (AlongK ? Outer : BLOCK_K);

  WARPFIT_INLINE static int offset(int outer_index, int k) { return outer_index * outer_stride + k * k_stride; }
};

// Matrix instructions read either layout equally well, so they take an operand as it lies in global memory. Plain
// multiply-adds need chunks along the rows of A and the columns of B.
using LayoutA = TileLayout<BLOCK_M, A_PITCH, MMA_K != 0 && A_ALONG_K>;
using LayoutB = TileLayout<BLOCK_N, B_PITCH, MMA_K != 0 && B_ALONG_K>;

struct Position {
  int row;
  int column;
};
