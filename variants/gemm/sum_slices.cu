// The second half of split-K: adds the slices' partial sums in a fixed order, so that results repeat bit for bit.
#include "gemm/output.cuh"
#include "gemm/tile_grid.cuh"

using Real = REAL;

// `partial_sums` holds every split tile for the first slice, then for the second, and so on. A thread has one element.
extern "C" __global__ void sum_slices(const Real* partial_sums, int slices, int block_m, int block_n, TileGrid grid,
                                      Real* c, long long c_stride, Update update) {
  const unsigned tile_size = block_m * block_n;
  const unsigned blocks_per_tile = tile_size / blockDim.x;
  const unsigned split_tile = blockIdx.x / blocks_per_tile;
  const unsigned in_tile = blockIdx.x % blocks_per_tile * blockDim.x + threadIdx.x;
  const TilePosition tile = grid.position(grid.whole_tiles + split_tile);
  const int row = tile.row * block_m + int(in_tile % block_m);
  const int column = tile.column * block_n + int(in_tile / block_m);
  if (!is_written(update, row, column)) return;

  Real sum = 0;
#pragma unroll 4
  for (long long slice = 0; slice < slices; ++slice) {
    sum += partial_sums[(slice * grid.split_tiles + split_tile) * tile_size + in_tile];
  }
  Real& result = c[tile.matrix * c_stride + row + column * update.ld];
  result = Real(update.alpha) * sum + (update.beta != 0 ? Real(update.beta) * result : Real(0));
}
