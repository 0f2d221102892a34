// What hydro's host pays to pack one sub-grid with its ghost cells, beside two yardsticks that write as many bytes.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <vector>

#include "variants/hydro/mesh.hpp"

namespace warpfit::hydro {
namespace {

using Packer = void (*)(const Mesh& mesh, std::span<const double> state, std::size_t subgrid, double* to);

std::size_t packed_values(const Mesh& mesh) { return mesh.values(mesh.side()) + 6 * mesh.values(ghost_layers); }

void in_bricks(const Mesh& mesh, std::span<const double> state, std::size_t subgrid, double* to) {
  mesh.copy_with_ghosts(state, subgrid, to);
}

// For sub-grids that lie as [field][z][y][x], which takes one copy for each row of a face across x.
void in_rows(const Mesh& mesh, std::span<const double> state, std::size_t subgrid, double* to) {
  const std::size_t side = mesh.side();
  const std::size_t size = mesh.values(side);
  to = std::copy_n(&state[subgrid * size], size, to);
  const Index3 strides = {1, side, side * side};
  for (std::size_t face = 0; face < 6; ++face) {
    const std::size_t stride = strides[face / 2];
    const double* neighbour = &state[mesh.neighbours(subgrid)[face] * size];
    for (std::size_t offset = face % 2 == 0 ? (side - ghost_layers) * stride : 0; offset < size;
         offset += side * stride) {
      to = std::copy_n(neighbour + offset, ghost_layers * stride, to);
    }
  }
}

// No gathering at all, and so the least that any layout could cost.
void as_one_copy(const Mesh& mesh, std::span<const double> state, std::size_t subgrid, double* to) {
  const std::size_t count = packed_values(mesh);
  std::copy_n(&state[std::min(subgrid * mesh.values(mesh.side()), state.size() - count)], count, to);
}

// The default size, and the default configuration's ten staging buffers. The time is for one task.
void pack(benchmark::State& state, Packer packer) {
  constexpr std::size_t stages = 3;
  constexpr std::size_t staging_buffers = 10;
  const Mesh mesh({64, 64, 64}, 8);
  const std::vector states(stages, std::vector<double>(mesh.subgrids() * mesh.values(mesh.side()), 1));
  std::vector<double> staging(staging_buffers * packed_values(mesh));
  const std::size_t tasks = stages * mesh.subgrids();
  while (state.KeepRunningBatch(static_cast<std::int64_t>(tasks))) {
    for (std::size_t task = 0; task < tasks; ++task) {
      packer(mesh, states[task / mesh.subgrids()], task % mesh.subgrids(),
             &staging[task % staging_buffers * packed_values(mesh)]);
      benchmark::ClobberMemory();
    }
  }
}

BENCHMARK_CAPTURE(pack, in_bricks, in_bricks);
BENCHMARK_CAPTURE(pack, in_rows, in_rows);
BENCHMARK_CAPTURE(pack, as_one_copy, as_one_copy);

}  // namespace
}  // namespace warpfit::hydro
