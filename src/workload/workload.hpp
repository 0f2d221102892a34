// What is measured. A Workload plans with no device; its Fixture holds the data on one; a Runner is one variant.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/outcome.hpp"
#include "core/problem.hpp"
#include "device/device.hpp"
#include "verify/data_set.hpp"

namespace warpfit {

// A problem at one size on one device.
struct Instance {
  Problem problem;
  Size size;
  DeviceInfo device;
  Configuration defaults;  // The problem's own, or the nearest configuration that is valid here.
  std::string compiler;    // The one that builds its variants, as --compiler names it. Empty until it is chosen.
};

struct PlannedLaunch {
  std::size_t program = 0;  // An index into Plan::programs.
  std::string kernel;
  LaunchShape shape;
};

// All that is known of a variant before it is built.
struct Plan {
  // Only what changes the code may be in a program, or a change of launch would recompile.
  std::vector<Program> programs;
  // Each kernel with its largest shape: for limits, occupancy and exports.
  std::vector<PlannedLaunch> launches;
  // Whatever else the configuration changes. Equal binaries, launches and details are measured once.
  std::string details;
};

class Runner {
 public:
  virtual ~Runner() = default;

  // Before a checked run: restores inputs, and poisons outputs and scratch.
  virtual void reset(Stream& stream) = 0;
  // Before a timed run: restores all that a run writes, so that it has the same work to do as a checked one.
  virtual void rewind(Stream& stream) = 0;
  // Under Clock::events it only queues work on `stream`. Under Clock::host it may use threads and streams of its own,
  // and those are idle when it returns.
  virtual void run(Stream& stream) = 0;
  // After reset() or rewind(), and one run(): what is wrong, if anything.
  virtual std::optional<std::string> check(Stream& stream) = 0;
  // Whether that run wrote beside its buffers, and so perhaps anywhere.
  virtual bool wrote_out_of_bounds(Stream& /*stream*/) const { return false; }

  // Counted in the last run, such as launches or edges. They are stored, and metrics may use them.
  virtual NamedValues counters() const { return {}; }
};

// Something else that does the same job on the same data, such as a vendor's library.
struct Rival {
  std::string name;
  std::unique_ptr<Runner> runner;
};

using Modules = std::span<const std::unique_ptr<Module>>;

// Runs a runner once, as it stands, under the time limit of a run. It returns the milliseconds that this took.
using WatchedRun = std::function<double(Runner&)>;

// Inputs and expected results, made once for all the variants that a worker measures.
class Fixture {
 public:
  virtual ~Fixture() = default;

  // `modules` match the plan's programs and outlive the runner. Several runners may be alive, and take turns.
  virtual std::unique_ptr<Runner> load(const Configuration& config, Modules modules) = 0;
  // Those that this machine has.
  virtual std::vector<Rival> rivals() { return {}; }
  // What the user should be told about the data and the expected results.
  virtual std::vector<std::string> notices() const { return {}; }

  // These two run the reference on data that it was not written for. They throw JobError or DeviceError where it cannot
  // take that, and the fixture must then not be used again. The first may be left out: it finds the buffers of integers
  // that are only overwritten, which can then be perturbed too. The second makes the perturbed data and its expected
  // results. If its answer has `passed`, use() may choose that data.
  virtual void find_overwritten_integers(const WatchedRun& /*run*/) {}
  virtual PerturbedCheck add_perturbed_data(const WatchedRun& /*run*/) { return {}; }
  // Chooses the data that runners are reset to and checked against.
  virtual void use(DataSet /*data*/) {}
};

enum class Clock : std::uint8_t { events, host };

// A configuration that the summary shows beside the winner.
struct Baseline {
  std::string label;
  Configuration config;
};

class Workload {
 public:
  virtual ~Workload() = default;

  virtual Plan plan(const Configuration& config) const = 0;
  // What prepare() needs built, if the expected results are computed on the device.
  virtual std::vector<Program> reference_programs() const { return {}; }
  // `stream` is the one that runners will be given. Both it and `reference` outlive the fixture.
  virtual std::unique_ptr<Fixture> prepare(Device& device, Stream& stream, Modules reference) const = 0;

  // False if the buffers are all so small that verifying on the host is quicker than building kernels for it.
  virtual bool has_large_buffers() const { return true; }
  // What the user should be told before tuning, such as a check that cannot be made on this machine.
  virtual std::vector<std::string> notices() const { return {}; }

  virtual Clock clock() const { return Clock::events; }
  virtual std::vector<Baseline> baselines(const Configuration& /*best*/) const { return {}; }
};

}  // namespace warpfit
