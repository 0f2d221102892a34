// The order of a sub-grid's cells in memory. The host includes this file too.
//
// Two cuts along each axis, where the layers that neighbours read as ghost cells end, divide a sub-grid into 27 bricks.
// Bricks lie one after another, as do the cells of a brick, with x running fastest in both. The layers at any face are
// then whole bricks, and the host packs them with at most 9 long copies instead of one short copy for each row.
#pragma once

#if defined(__CUDACC__) || defined(__CUDACC_RTC__) || defined(__HIP__)
#define WARPFIT_HOST_AND_DEVICE __host__ __device__
#else
#define WARPFIT_HOST_AND_DEVICE
#endif

constexpr int ghost_layers = 3;

// A cell's place along one axis of a box that is made of whole bricks.
struct BrickCoordinate {
  int box_length;
  int brick_start;
  int brick_length;
  int in_brick;
};

// The box covers `length` of the sub-grid's `side` cells, from `first`. `at` counts from the sub-grid's start.
WARPFIT_HOST_AND_DEVICE inline BrickCoordinate brick_coordinate(int side, int at, int first, int length) {
  const int low_cut = 2 * ghost_layers < side ? ghost_layers : side - ghost_layers;
  const int high_cut = side - low_cut;
  const int start = at < low_cut ? 0 : at < high_cut ? low_cut : high_cut;
  const int end = at < low_cut ? low_cut : at < high_cut ? high_cut : side;
  return {length, start - first, end - start, at - start};
}

WARPFIT_HOST_AND_DEVICE inline int brick_order(BrickCoordinate x, BrickCoordinate y, BrickCoordinate z) {
  const int earlier_bricks = z.brick_start * y.box_length * x.box_length +
                             z.brick_length * (y.brick_start * x.box_length + y.brick_length * x.brick_start);
  return earlier_bricks + (z.in_brick * y.brick_length + y.in_brick) * x.brick_length + x.in_brick;
}

// Where a cell lies among the `layers` layers across `axis` that start at `first_layer`. Those are the whole sub-grid,
// or the ghost_layers at one of its faces.
WARPFIT_HOST_AND_DEVICE inline int cell_in_layers(int side, int axis, int first_layer, int layers, int x, int y,
                                                  int z) {
  return brick_order(brick_coordinate(side, x, axis == 0 ? first_layer : 0, axis == 0 ? layers : side),
                     brick_coordinate(side, y, axis == 1 ? first_layer : 0, axis == 1 ? layers : side),
                     brick_coordinate(side, z, axis == 2 ? first_layer : 0, axis == 2 ? layers : side));
}

WARPFIT_HOST_AND_DEVICE inline int cell_in_subgrid(int side, int x, int y, int z) {
  return cell_in_layers(side, 0, 0, side, x, y, z);
}
