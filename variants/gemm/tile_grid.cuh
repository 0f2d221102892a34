// Which tile of C, and which part of k, each block of the tile kernel computes. The host includes this file too.
#pragma once

#if defined(__CUDACC__) || defined(__CUDACC_RTC__) || defined(__HIP__)
#define WARPFIT_HOST_AND_DEVICE __host__ __device__
#else
#define WARPFIT_HOST_AND_DEVICE
#endif

// A tile's place, counted in tiles.
struct TilePosition {
  int row;
  int column;
  int matrix;  // In a batch.
};

// The first `whole_tiles` tiles have one block each. Each of the `split_tiles` after them has one block for every
// `slice_depth` of k, and those blocks leave partial sums in scratch memory for a second kernel to add.
struct TileGrid {
  unsigned tiles_m;
  unsigned tiles_n;
  unsigned group;     // Consecutive tiles walk down this many rows before moving right, so that their blocks share L2.
  unsigned mirrored;  // Starts at the bottom right, so that an upper triangle ends with its full rows.
  unsigned whole_tiles;
  unsigned split_tiles;
  int slice_depth;

  WARPFIT_HOST_AND_DEVICE TilePosition position(unsigned tile) const {
    const unsigned in_matrix = tile % (tiles_m * tiles_n);
    const unsigned first_row = in_matrix / (group * tiles_n) * group;
    const unsigned in_group = in_matrix - first_row * tiles_n;
    const unsigned height = tiles_m - first_row < group ? tiles_m - first_row : group;
    const unsigned row = first_row + in_group % height;
    const unsigned column = in_group / height;
    return {int(mirrored != 0 ? tiles_m - 1 - row : row), int(mirrored != 0 ? tiles_n - 1 - column : column),
            int(tile / (tiles_m * tiles_n))};
  }
};
