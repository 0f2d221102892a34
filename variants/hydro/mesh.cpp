#include "variants/hydro/mesh.hpp"

#include <algorithm>

namespace warpfit::hydro {
namespace {

// Copying two runs takes about as long as a load from memory, and after a kilobyte the processor prefetches by itself.
constexpr std::size_t prefetch_runs_ahead = 2;
constexpr std::size_t prefetched_values = 128;
constexpr std::size_t values_per_cache_line = 8;

}  // namespace

Mesh::Mesh(const Index3& cells, std::size_t side)
    : cells_(cells),
      side_(side),
      counts_{cells[0] / side, cells[1] / side, cells[2] / side},
      neighbours_(counts_[0] * counts_[1] * counts_[2]) {
  for (std::size_t subgrid = 0; subgrid < subgrids(); ++subgrid) {
    for (std::size_t face = 0; face < 6; ++face) {
      const std::size_t axis = face / 2;
      Index3 at = position(subgrid);
      at[axis] = (at[axis] + (face % 2 == 0 ? counts_[axis] - 1 : 1)) % counts_[axis];
      neighbours_[subgrid][face] = at[0] + counts_[0] * (at[1] + counts_[1] * at[2]);
    }
  }
  for (std::size_t face = 0; face < 6; ++face) add_ghost_runs(face);
}

Index3 Mesh::position(std::size_t subgrid) const {
  return {subgrid % counts_[0], subgrid / counts_[0] % counts_[1], subgrid / counts_[0] / counts_[1]};
}

void Mesh::add_ghost_runs(std::size_t face) {
  const auto side = static_cast<int>(side_);
  const auto axis = static_cast<int>(face / 2);
  const int first_layer = face % 2 == 0 ? side - ghost_layers : 0;
  std::vector<std::size_t> sources(ghost_layers * side_ * side_);
  for (int cell = 0; cell < side * side * side; ++cell) {
    const std::array<int, 3> at = {cell % side, cell / side % side, cell / side / side};
    if (at[axis] < first_layer || at[axis] >= first_layer + ghost_layers) continue;
    sources[cell_in_layers(side, axis, first_layer, ghost_layers, at[0], at[1], at[2])] =
        field_count * cell_in_subgrid(side, at[0], at[1], at[2]);
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (i == 0 || sources[i] != sources[i - 1] + field_count) ghost_runs_.push_back({face, sources[i], 0});
    ghost_runs_.back().count += field_count;
  }
}

template <class Visit>
void Mesh::for_each_value(Visit visit) const {
  const auto side = static_cast<int>(side_);
  const std::size_t cell_count = cells_[0] * cells_[1] * cells_[2];
  for (std::size_t subgrid = 0; subgrid < subgrids(); ++subgrid) {
    const Index3 at = position(subgrid);
    for (int z = 0; z < side; ++z) {
      for (int y = 0; y < side; ++y) {
        const std::size_t row = at[0] * side_ + cells_[0] * (at[1] * side_ + y + cells_[1] * (at[2] * side_ + z));
        for (int x = 0; x < side; ++x) {
          const std::size_t first = subgrid * values(side_) + field_count * cell_in_subgrid(side, x, y, z);
          for (std::size_t field = 0; field < field_count; ++field) visit(first + field, field * cell_count + row + x);
        }
      }
    }
  }
}

void Mesh::cut(const Gas& gas, std::span<double> state) const {
  for_each_value([&](std::size_t in_state, std::size_t in_gas) { state[in_state] = gas.conserved[in_gas]; });
}

Gas Mesh::join(std::span<const double> state) const {
  Gas gas{cells_, std::vector<double>(state.size())};
  for_each_value([&](std::size_t in_state, std::size_t in_gas) { gas.conserved[in_gas] = state[in_state]; });
  return gas;
}

void Mesh::copy_with_ghosts(std::span<const double> state, std::size_t subgrid, double* to) const {
  const std::size_t size = values(side_);
  to = std::copy_n(&state[subgrid * size], size, to);
  const auto source = [&](const GhostRun& run) { return &state[neighbours_[subgrid][run.face] * size + run.first]; };
  for (std::size_t i = 0; i < ghost_runs_.size(); ++i) {
    // Most runs end before the processor's own prefetching has noticed them.
    const GhostRun& later = ghost_runs_[std::min(i + prefetch_runs_ahead, ghost_runs_.size() - 1)];
    for (std::size_t at = 0; at < std::min(later.count, prefetched_values); at += values_per_cache_line) {
      __builtin_prefetch(source(later) + at);
    }
    to = std::copy_n(source(ghost_runs_[i]), ghost_runs_[i].count, to);
  }
}

}  // namespace warpfit::hydro
