// The hydro solver's host side: three-stage Runge-Kutta steps, with one task for each stage of each sub-grid. A task is
// ready once the sub-grid and its six neighbours have done the stage before, so stages overlap and share launches.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <limits>
#include <vector>

#include "variants/hydro/executor.hpp"
#include "variants/hydro/mesh.hpp"

namespace warpfit::hydro {

// In the order of their launches.
constexpr std::array<const char*, 3> kernel_names = {"reconstruct", "flux", "update"};

struct SolverSettings {
  std::size_t subgrid = 8;                               // The module must be built with this SUBGRID.
  std::array<std::int64_t, 3> blocks = {128, 128, 128};  // Threads in a block, for each kernel.
  aggregation::Settings executor;

  LaunchShape shape(std::size_t kernel, std::size_t slices) const;
};

// Lengths are in cells, so times are in cells over speed.
class Solver : private aggregation::Work {
 public:
  Solver(Device& device, Module& module, const Index3& cells, const SolverSettings& settings);

  // Also poisons the states between stages, so that reading one too early shows.
  void set_gas(const Gas& gas);
  // Returns to the gas that was last set, several times quicker than setting it again.
  void restart();
  Gas gas() const { return mesh_.join(states_[0]); }

  // Advances by the largest stable time step, or by `limit` if that is less. Returns the step.
  double step(double limit = std::numeric_limits<double>::infinity());
  // Of the last step.
  const aggregation::Totals& totals() const { return totals_; }

 private:
  static constexpr std::size_t stages = 3;

  void pack(aggregation::Task task, std::byte* input) override;
  void launch(Stream& stream, const aggregation::DeviceBatch& batch) override;
  void unpack(aggregation::Task task, const std::byte* output) override;
  void note_signal_speed(std::size_t subgrid);
  void count_input_of(aggregation::Task task);

  SolverSettings settings_;
  Mesh mesh_;
  std::array<Kernel*, 3> kernels_;
  // Stage s reads states_[s] and writes the next, round to the first.
  std::array<std::vector<double>, stages> states_;
  std::vector<double> signal_speeds_;
  std::vector<double> first_state_;
  std::vector<double> first_signal_speeds_;
  std::vector<aggregation::Task> first_tasks_;  // Task s * subgrids + g is stage s of sub-grid g.
  std::vector<std::atomic<int>> inputs_done_;   // For each task.
  double dt_ = 0;
  aggregation::Totals totals_;
  aggregation::Executor executor_;
};

}  // namespace warpfit::hydro
