// The tile kernel's arithmetic as FP64 matrix instructions of MMA_M x MMA_N x MMA_K.
//
// An instruction's rows and columns may stand for any of the matrix's, as long as the operands and the sums agree.
// They are chosen so that a thread's sums are the same elements of C as with plain multiply-adds: pairs of rows, which
// move as 16 bytes. Each step multiplies one such pair, in every lane, by all of the warp's columns.
#pragma once

#include "gemm/matrix_instruction.cuh"
#include "gemm/tile_shape.cuh"

static_assert(sizeof(Real) == 8 && lanes_n == 4 && MMA_N == lanes_m && BLOCK_K % MMA_K == 0,
              "the warp's tile must be made of whole matrix instructions");

struct Fragment {
  static constexpr int row_pairs = THREAD_M / 2;
  static constexpr int column_tiles = warp_n / MMA_N;
  static constexpr int values_along_k = MMA_K / 4;  // The four lanes of a row share k between them.
  static constexpr int steps = BLOCK_K / MMA_K * row_pairs;

  Chunk a[values_along_k];
  Real b[column_tiles][values_along_k];

  WARPFIT_INLINE static Position lane_position() {
    const int lane = lane_index();
    return warp_size == 32 ? Position{lane / 4, lane % 4} : Position{lane % 16, lane / 16};
  }

  // Where a lane starts reading, within its warp's part of each tile. AMD's instruction leaves a lane with its columns
  // q, q + 4, q + 8 and q + 12, which here stand for the matrix's 2q, 2q + 1, 2q + 8 and 2q + 9.
  WARPFIT_INLINE static int a_offset(Position lane) { return LayoutA::offset(2 * lane.row, lane.column); }
  WARPFIT_INLINE static int b_offset(Position lane) {
    const int column = warp_size == 32 ? lane.row : lane.row / 8 * 8 + lane.row % 4 * 2 + lane.row / 4 % 2;
    return LayoutB::offset(column, lane.column);
  }

  // B stays in registers until every pair of rows has used it.
  WARPFIT_INLINE void read(const Real* a_tile, const Real* b_tile, int step) {
    const int pair = step % row_pairs;
#pragma unroll
    for (int v = 0; v < values_along_k; ++v) {
      const int k = step / row_pairs * MMA_K + 4 * v;
      const Real* rows = a_tile + LayoutA::offset(2 * pair * lanes_m, k);
      if constexpr (LayoutA::outer_stride == 1) {
        a[v] = load_pack<2>(rows);
      } else {
        a[v] = {{rows[0], rows[LayoutA::outer_stride]}};
      }
      if (pair == 0) {
#pragma unroll
        for (int tile = 0; tile < column_tiles; ++tile) b[tile][v] = b_tile[LayoutB::offset(tile * MMA_N, k)];
      }
    }
  }

#if WARPFIT_WARP_SIZE == 64
  using Accumulators = MfmaSums[column_tiles][THREAD_M];

  WARPFIT_INLINE static Real sum(const Accumulators& sums, int i, int j) { return sums[j / 4][i][j % 4]; }

  // The product is transposed, so that the 16 neighbouring lanes lie down a column of C.
  WARPFIT_INLINE void add_to(Accumulators& sums, int step) const {
#pragma unroll
    for (int tile = 0; tile < column_tiles; ++tile) {
#pragma unroll
      for (int h = 0; h < 2; ++h) mfma_m16n16k4(sums[tile][2 * (step % row_pairs) + h], b[tile][0], a[0].at[h]);
    }
  }
#else
  using Accumulators = Sums;

  WARPFIT_INLINE static Real sum(const Accumulators& sums, int i, int j) { return sums[j][i]; }

  WARPFIT_INLINE void add_to(Accumulators& sums, int step) const {
    const int i = 2 * (step % row_pairs);
#pragma unroll
    for (int j = 0; j < THREAD_N; j += 2) {
      if constexpr (MMA_M == 8) {
        mma_m16n8_in_parts(sums[j][i], sums[j + 1][i], sums[j][i + 1], sums[j + 1][i + 1], a, b[j / 2]);
      } else {
        mma_m16n8(sums[j][i], sums[j + 1][i], sums[j][i + 1], sums[j + 1][i + 1], a, b[j / 2]);
      }
    }
  }
#endif
};
