// The `hydro` problem: the wall time of one step of a blast wave.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "variants/common/sizes.hpp"
#include "variants/family.hpp"
#include "variants/hydro/solver.hpp"
#include "verify/compare.hpp"

namespace warpfit {
namespace hydro {
namespace {

std::size_t count_of(const Configuration& config, std::string_view name) {
  return static_cast<std::size_t>(config.at(name).as_int());
}

std::size_t subgrids_in(std::size_t n, std::size_t side) { return (n / side) * (n / side) * (n / side); }

SolverSettings settings_of(const Configuration& config, std::size_t n) {
  SolverSettings settings{.subgrid = count_of(config, "subgrid")};
  for (std::size_t kernel = 0; kernel < kernel_names.size(); ++kernel) {
    settings.blocks[kernel] = config.at(fmt::format("{}_block", kernel_names[kernel])).as_int();
  }
  // A sub-grid has one task at a time, so more slices or streams than sub-grids would never be used.
  const std::size_t subgrids = subgrids_in(n, settings.subgrid);
  const bool when_idle = config.at("launch_policy") == Value("idle");
  settings.executor = {.max_fused = std::min(count_of(config, "max_kernels_fused"), subgrids),
                       .streams = std::min(count_of(config, "executors_per_gpu"), subgrids),
                       .threads = count_of(config, "host_threads")};
  if (when_idle && settings.executor.max_fused > 1) settings.executor.policy = aggregation::LaunchPolicy::idle;
  return settings;
}

Program program_for(std::size_t subgrid) {
  Program program = builtin_program("hydro/hydro.cu");
  program.defines.emplace_back("SUBGRID", std::to_string(subgrid));
  program.kernels.assign(kernel_names.begin(), kernel_names.end());
  return program;
}

struct Step {
  Gas before;
  Gas after;  // By one stream, with no merging.
};

class StepRunner : public Runner {
 public:
  StepRunner(Device& device, Module& module, const SolverSettings& settings, const Step& step)
      : step_(step), solver_(device, module, step.before.cells, settings) {}

  void reset(Stream& /*stream*/) override { solver_.set_gas(step_.before); }
  void rewind(Stream& /*stream*/) override { solver_.restart(); }
  void run(Stream& /*stream*/) override { solver_.step(); }

  // The reference comes from the same kernels, so conservation is checked too: it holds them to the physics.
  std::optional<std::string> check(Stream& /*stream*/) override {
    const Gas gas = solver_.gas();
    const auto means = gas.means();
    const auto before = step_.before.means();
    if (auto wrong = differs("the mean of field", means, before)) return wrong;
    return differs("state", gas.conserved, step_.after.conserved);
  }

  NamedValues counters() const override {
    const auto [tasks, batches] = solver_.totals();
    return {{"launches", kernel_names.size() * batches}, {"launches_saved", kernel_names.size() * (tasks - batches)}};
  }

 private:
  // Sub-grids of another size may fuse multiplies and adds differently.
  static std::optional<std::string> differs(std::string_view name, std::span<const double> got,
                                            std::span<const double> expected) {
    return compare(name, ElementType::f64, std::as_bytes(got), std::as_bytes(expected), {.rtol = 1e-11, .atol = 1e-12});
  }

  const Step& step_;
  Solver solver_;
};

class BlastFixture : public Fixture {
 public:
  BlastFixture(Device& device, Module& reference, std::size_t n, std::size_t subgrid)
      : device_(device), step_{.before = blast_wave(n)} {
    Solver plain(device, reference, step_.before.cells, {.subgrid = subgrid});
    plain.set_gas(step_.before);
    plain.step();
    step_.after = plain.gas();
  }

  std::unique_ptr<Runner> load(const Configuration& config, Modules modules) override {
    return std::make_unique<StepRunner>(device_, *modules[0], settings_of(config, step_.before.cells[0]), step_);
  }

 private:
  Device& device_;
  Step step_;
};

class Hydro : public Workload {
 public:
  explicit Hydro(const Instance& instance)
      : n_(static_cast<std::size_t>(extent_size(instance.size, "n", ghost_layers))), defaults_(instance.defaults) {
    constexpr std::size_t most = 512;  // Its states then take about 40 GiB of the host's memory.
    if (n_ > most) throw InputError(fmt::format("size n of hydro is {}, over the limit of {}", n_, most));
  }

  Plan plan(const Configuration& config) const override {
    const SolverSettings settings = settings_of(config, n_);
    const aggregation::Settings& executor = settings.executor;
    Plan plan{.programs = {program_for(settings.subgrid)},
              .details = fmt::format("{} streams, {} threads, policy {}", executor.streams, executor.threads,
                                     static_cast<int>(executor.policy))};
    for (std::size_t kernel = 0; kernel < kernel_names.size(); ++kernel) {
      plan.launches.push_back({0, kernel_names[kernel], settings.shape(kernel, executor.max_fused)});
    }
    return plan;
  }

  std::vector<Program> reference_programs() const override { return {program_for(count_of(defaults_, "subgrid"))}; }

  std::unique_ptr<Fixture> prepare(Device& device, Stream& /*stream*/, Modules reference) const override {
    return std::make_unique<BlastFixture>(device, *reference[0], n_, count_of(defaults_, "subgrid"));
  }

  Clock clock() const override { return Clock::host; }

  // The default with one remedy: as the winner takes it, or in a moderate dose if the winner does without.
  std::vector<Baseline> baselines(const Configuration& best) const override {
    const Configuration plain =
        defaults_.with({{"max_kernels_fused", 1}, {"executors_per_gpu", 1}, {"launch_policy", "full"}});
    const auto dose = [&](const char* name, std::size_t moderate) {
      return count_of(best, name) > count_of(plain, name) ? count_of(best, name) : moderate;
    };
    std::vector<Baseline> alone;
    if (const std::size_t side = dose("subgrid", 2 * count_of(plain, "subgrid")); n_ % side == 0) {
      alone.push_back({fmt::format("larger sub-grids alone ({0}x{0}x{0})", side), plain.with({{"subgrid", side}})});
    }
    const std::size_t streams = dose("executors_per_gpu", 4);
    alone.push_back({fmt::format("more streams alone ({})", streams), plain.with({{"executors_per_gpu", streams}})});
    const std::size_t fused = dose("max_kernels_fused", 8);
    alone.push_back({fmt::format("merged launches alone (up to {})", fused),
                     plain.with({{"max_kernels_fused", fused}, {"launch_policy", best.at("launch_policy")}})});
    return alone;
  }

 private:
  std::size_t n_;
  Configuration defaults_;
};

}  // namespace
}  // namespace hydro

Family hydro_family() {
  return {.name = "hydro",
          .sources = {"hydro/hydro.cu"},
          .make = [](const Instance& instance) -> std::unique_ptr<Workload> {
            return std::make_unique<hydro::Hydro>(instance);
          },
          .counters = {"launches", "launches_saved"}};
}

}  // namespace warpfit
