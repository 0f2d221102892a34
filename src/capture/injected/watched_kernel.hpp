// What happens at every launch of a kernel: it is counted, and chosen for timing, recording or replacing.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "capture/injected/kernel_identity.hpp"
#include "capture/injected/observed_launch.hpp"
#include "capture/injected/recording.hpp"
#include "capture/injected/winners.hpp"
#include "capture/protocol.hpp"

namespace warpfit::capture {

// One for each code and device. It lives as long as the process, and any thread may use it.
class WatchedKernel {
 public:
  static WatchedKernel& of(const KernelIdentity& identity);
  explicit WatchedKernel(KernelIdentity identity);

  const KernelIdentity& identity() const { return identity_; }

  struct Choice {
    std::unique_ptr<Recording> recording;     // If this launch is to be saved. It has the kernel's identity already.
    TallyRecord::Timings* timings = nullptr;  // Where its time goes, if it is to be timed.
  };
  // While listing or recording.
  Choice count_launch(const ObservedLaunch& launch);

  // While substituting.
  const KernelWinners& winners() const { return winners_; }
  void count_outcome(LaunchOutcome outcome);
  // So that warpfit learns which rows a run has tried, and with which integers.
  void note_replaced(const BundleRow& row, const ObservedLaunch& launch);

 private:
  struct Wanted;
  static std::vector<Wanted*> wanted_of(const KernelIdentity& identity);
  TallyRecord& tally_of(const ObservedLaunch& launch);
  std::unique_ptr<Recording> claim_recording(const ShapeKey& shape) const;

  KernelIdentity identity_;
  KernelWinners winners_;
  std::vector<Wanted*> wanted_;
  TallyRecord& other_shapes_;

  std::mutex mutex_;
  std::vector<std::pair<ShapeKey, TallyRecord*>> shapes_;
  std::map<const BundleRow*, TallyRecord*> used_rows_;
};

}  // namespace warpfit::capture
