#include "variants/hydro/solver.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::hydro {
namespace {

// Of the signal speeds summed over the three axes.
constexpr double courant_number = 0.6;
// Shu and Osher's scheme: each stage is a forward-Euler step, blended with the state at the start by this weight.
constexpr std::array<double, 3> stage_weights = {1, 1.0 / 4, 2.0 / 3};

// The sizes of Input, Scratch and Cells in hydro.cu.
aggregation::SliceBytes slice_bytes(const Mesh& mesh) {
  const std::size_t side = mesh.side();
  return {.input = sizeof(double) * (mesh.values(side) + 6 * mesh.values(ghost_layers)),
          .scratch = sizeof(double) * (6 * mesh.values(side + 2) + 3 * mesh.values(side + 1)),
          .output = sizeof(double) * mesh.values(side)};
}

}  // namespace

LaunchShape SolverSettings::shape(std::size_t kernel, std::size_t slices) const {
  constexpr std::array<std::size_t, 3> extra_layers = {2, 1, 0};
  constexpr std::array<std::int64_t, 3> axes = {3, 3, 1};
  const auto items = static_cast<std::int64_t>((subgrid + extra_layers[kernel]) * subgrid * subgrid);
  return {.grid = {(items + blocks[kernel] - 1) / blocks[kernel], axes[kernel], static_cast<std::int64_t>(slices)},
          .block = {blocks[kernel], 1, 1}};
}

Solver::Solver(Device& device, Module& module, const Index3& cells, const SolverSettings& settings)
    : settings_(settings),
      mesh_(cells, settings.subgrid),
      kernels_{&module.kernel(kernel_names[0]), &module.kernel(kernel_names[1]), &module.kernel(kernel_names[2])},
      signal_speeds_(mesh_.subgrids()),
      first_tasks_(mesh_.subgrids()),
      inputs_done_(stages * mesh_.subgrids()),
      executor_(device, settings.executor, slice_bytes(mesh_)) {
  std::iota(first_tasks_.begin(), first_tasks_.end(), 0);
}

void Solver::set_gas(const Gas& gas) {
  for (auto& state : states_) state.assign(gas.conserved.size(), std::numeric_limits<double>::quiet_NaN());
  mesh_.cut(gas, states_[0]);
  for (std::size_t subgrid = 0; subgrid < mesh_.subgrids(); ++subgrid) note_signal_speed(subgrid);
  first_state_ = states_[0];
  first_signal_speeds_ = signal_speeds_;
}

void Solver::restart() {
  states_[0] = first_state_;
  signal_speeds_ = first_signal_speeds_;
}

double Solver::step(double limit) {
  dt_ = std::min(limit, courant_number / std::ranges::max(signal_speeds_));
  for (auto& count : inputs_done_) count.store(0, std::memory_order_relaxed);
  totals_ = executor_.run(*this, first_tasks_);
  return dt_;
}

void Solver::pack(aggregation::Task task, std::byte* input) {
  mesh_.copy_with_ghosts(states_[task / mesh_.subgrids()], task % mesh_.subgrids(), reinterpret_cast<double*>(input));
}

void Solver::launch(Stream& stream, const aggregation::DeviceBatch& batch) {
  warpfit::launch(stream, *kernels_[0], settings_.shape(0, batch.slices), batch.scratch, batch.input);
  warpfit::launch(stream, *kernels_[1], settings_.shape(1, batch.slices), batch.scratch);
  warpfit::launch(stream, *kernels_[2], settings_.shape(2, batch.slices), batch.output, batch.input, batch.scratch,
                  dt_);
}

// The last stage overwrites the start, which is safe: the neighbours read it for their first stage, and that is done.
void Solver::unpack(aggregation::Task task, const std::byte* output) {
  const std::size_t stage = task / mesh_.subgrids();
  const std::size_t subgrid = task % mesh_.subgrids();
  const std::size_t size = mesh_.values(mesh_.side());
  const double* start = &states_[0][subgrid * size];
  std::transform(
      start, start + size, reinterpret_cast<const double*>(output), &states_[(stage + 1) % stages][subgrid * size],
      [weight = stage_weights[stage]](double old, double stepped) { return old + weight * (stepped - old); });

  if (stage + 1 == stages) {
    note_signal_speed(subgrid);
    return;
  }
  const aggregation::Task next_stage = (stage + 1) * mesh_.subgrids();
  count_input_of(next_stage + subgrid);
  for (const std::size_t neighbour : mesh_.neighbours(subgrid)) count_input_of(next_stage + neighbour);
}

void Solver::count_input_of(aggregation::Task task) {
  constexpr int inputs = 7;
  if (++inputs_done_[task] == inputs) executor_.submit(task);
}

void Solver::note_signal_speed(std::size_t subgrid) {
  const std::size_t size = mesh_.values(mesh_.side());
  const auto conserved = std::span(states_[0]).subspan(subgrid * size, size);
  double fastest = 0;
  for (std::size_t cell = 0; cell < size / field_count; ++cell) {
    const Primitive w = primitive_at(conserved.subspan(cell * field_count, field_count), 0);
    double speed = 3 * std::sqrt(adiabatic_index * w.pressure / w.density);
    for (const double velocity : w.velocity) speed += std::abs(velocity);
    fastest = std::max(fastest, speed);
  }
  signal_speeds_[subgrid] = fastest;
}

}  // namespace warpfit::hydro
