// A periodic grid cut into cubic sub-grids. Their values lie [sub-grid][cell][field], with the cells in the order of
// bricks.cuh.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "variants/hydro/bricks.cuh"
#include "variants/hydro/gas.hpp"

namespace warpfit::hydro {

class Mesh {
 public:
  // `side` divides the cells in each direction, and is at least ghost_layers.
  Mesh(const Index3& cells, std::size_t side);

  const Index3& cells() const { return cells_; }
  std::size_t side() const { return side_; }
  std::size_t subgrids() const { return neighbours_.size(); }
  // The values of a box of a sub-grid's cross-section and that length.
  std::size_t values(std::size_t length) const { return field_count * length * side_ * side_; }
  // By axis, then the low and the high end. On a narrow grid they repeat, or are the sub-grid itself.
  const std::array<std::size_t, 6>& neighbours(std::size_t subgrid) const { return neighbours_[subgrid]; }

  void cut(const Gas& gas, std::span<double> state) const;
  Gas join(std::span<const double> state) const;
  // Writes a sub-grid and then its six slabs of ghost cells, as the kernels' `Input`.
  void copy_with_ghosts(std::span<const double> state, std::size_t subgrid, double* to) const;

 private:
  // Consecutive values of the neighbour at one face, which are also consecutive among the ghost cells.
  struct GhostRun {
    std::size_t face = 0;
    std::size_t first = 0;
    std::size_t count = 0;
  };

  Index3 position(std::size_t subgrid) const;
  void add_ghost_runs(std::size_t face);
  // Calls `visit` with each value's index in a state and in Gas::conserved.
  template <class Visit>
  void for_each_value(Visit visit) const;

  Index3 cells_;
  std::size_t side_;
  Index3 counts_;
  std::vector<std::array<std::size_t, 6>> neighbours_;
  std::vector<GhostRun> ghost_runs_;
};

}  // namespace warpfit::hydro
