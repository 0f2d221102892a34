// Whether a launch may be replaced, by the rules that hold for OpenCL, CUDA and HIP alike.
#pragma once

#include <span>
#include <vector>

#include "capture/bundle.hpp"
#include "capture/injected/kernel_identity.hpp"
#include "capture/injected/observed_launch.hpp"
#include "capture/launch_outcome.hpp"

namespace warpfit::capture {

struct Winner {
  const BundleRow* row;
  ParsedShape shape;
};

struct WinnerChoice {
  const Winner* winner = nullptr;
  LaunchOutcome outcome = LaunchOutcome::replaced;  // Or else why there is no winner.
};

// The winners of one kernel on one device.
class KernelWinners {
 public:
  // `rows` must outlive this.
  KernelWinners(std::span<const BundleRow> rows, const KernelIdentity& kernel);

  bool empty() const { return winners_.empty(); }
  // Where it is empty.
  LaunchOutcome why_none() const { return why_none_; }
  // Where it is not: the sizes of the kernel's arguments, as they were recorded.
  const std::vector<std::uint64_t>& argument_bytes() const { return winners_.front().shape.argument_bytes; }

  WinnerChoice choose(const ObservedLaunch& launch) const;

 private:
  std::vector<Winner> winners_;
  LaunchOutcome why_none_ = LaunchOutcome::no_winner;
};

// The spool's. Empty unless the task is to substitute and the bundle is whole.
std::span<const BundleRow> bundle_rows();

}  // namespace warpfit::capture
