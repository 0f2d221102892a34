// How a launch follows its parameters. `init` and `capture` each know one launch that is right; this module proposes a
// few rules for the others, runs them on perturbed data, and keeps what verifies.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/outcome.hpp"
#include "core/problem.hpp"
#include "device/device_info.hpp"
#include "problem_file/problem_writer.hpp"
#include "tune/environment.hpp"

namespace warpfit {

// A guess at a launch in terms of the source's constants, such as a block of "BM * BN // TM".
struct LaunchFormula {
  std::vector<Expression> grid;
  std::vector<Expression> block;
  NamedValues constants;  // The present values of the macros and template parameters that it names.
};

struct LaunchRequest {
  // It has one launch, which is right at the default configuration, at its size and at its `other_sizes`. That launch's
  // grid, block and shared or local sizes are numbers or expressions in sizes, with no parameter in them. A block of
  // zeros is one that OpenCL's driver chose.
  //
  // Its parameters, which may be none, are those that the user asked for, each with its right value as the default.
  // They keep all their values. One that is called BLOCK, BLOCK_X, BLOCK_Y or BLOCK_Z, and that the source does not
  // use, gives the values for that axis.
  Problem problem;
  // For each axis of the grid, the threads that the kernel needs, in sizes: "n" where the grid is "ceil_div(n, 256)".
  // No rule launches fewer unless it was tried. Empty for all the threads of the launch.
  std::vector<Expression> threads;
  // A guess at `threads` that may be too small, and is used only where trying shows that it is exact.
  std::vector<Expression> guessed_threads;
  // It is one more rule to try when a constant that it names changes.
  std::optional<LaunchFormula> formula;
  // Further macros or template parameters, with their right values as defaults, that are kept only if another value
  // verifies. The launch's `kernel` may name them. The constants that the source module offers need not be here.
  std::vector<Parameter> offers;
  // If the caller knows that the block must stay as it is: the reason, as a clause that follows "because".
  std::string why_block_is_fixed;
  DeviceInfo device;
  // After it, no further reading of macros or results is tried and nothing more is offered. The likeliest rules for the
  // block are always tried.
  std::optional<std::chrono::steady_clock::time_point> deadline;
};

struct SettledLaunch {
  // With its parameters, constraints, grid, block, shared memory, `combine` and `unordered`. Its default configuration
  // is the launch that was given, and it has at least one parameter.
  Problem problem;
  ProblemComments comments;  // For the file: the rule that was found, or why there is none.
  std::vector<std::string> notices;
  bool is_block_fixed = false;  // No other block that was tried holds, or none could be tried.
  bool was_cut_short = false;   // By the deadline, so that another try may find more.
};

// The launch that was given does not itself verify on this device.
class GivenLaunchFails : public JobError {
 public:
  explicit GivenLaunchFails(const Outcome& outcome) : JobError(outcome.message), status_(outcome.status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

// One of `other_sizes` at which the given launch fails is left out, with a notice. Throws GivenLaunchFails for the
// problem's own size, and InputError if the problem cannot run as written.
SettledLaunch settle_launch(const LaunchRequest& request, const Environment& environment);

// The given launch with nothing tried, and only the parameters that were asked for. `reason` follows "because".
SettledLaunch fixed_launch(const LaunchRequest& request, const std::string& reason);

}  // namespace warpfit
