// One queued launch, whose blocks several cores claim and run.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "backends/cpu/module.hpp"

namespace warpfit::cpu {

struct DeviceState {
  std::atomic<bool> reversed = false;
  Allocations allocations;
  AccessObserver* observer = nullptr;
};

// The coordinates of the `number`th thread of a block or block of a grid, with x fastest.
inline Dimensions position_of(std::int64_t number, const Dimensions& size) {
  return {number % size[0], number / size[0] % size[1], number / size[0] / size[1]};
}

class Launch {
 public:
  // Copies the arguments. Throws DeviceError if the shape is over a limit or the arguments are not the kernel's.
  Launch(const CpuKernel& kernel, const LaunchShape& shape, std::span<const Argument> arguments,
         const DeviceState& device);

  const KernelCode& code() const { return *code_; }
  const LaunchShape& shape() const { return shape_; }
  // Whether a block's threads run from last to first.
  bool reversed() const { return reversed_; }
  void* const* arguments() const { return arguments_.data(); }
  warpfit_cpu::Bits* grid_arrivals() { return shape_.cooperative ? &grid_arrivals_ : nullptr; }

  // For a sanitized kernel: the buffers that were alive when it was queued, and this object.
  const std::vector<Region>& regions() const { return regions_; }

  bool is_observed() const { return observer_ != nullptr; }
  // Tells the observer, if there is one, of an access inside `region`. Returns the fault if it stops the launch.
  std::optional<std::string> report_access(const Region& region, const void* address, std::size_t bytes, bool write,
                                           std::int64_t block, unsigned rank) const;

  std::int64_t blocks() const { return blocks_; }
  bool has_unclaimed_blocks() const { return claimed_.load(std::memory_order_relaxed) < blocks_; }
  // Claims blocks, `share` at a time, until none is left; a co-operative launch gives each caller one. Calls
  // `prepare()` before the first, and `run(block)` for each. If that returns false, the launch is abandoned.
  template <class Prepare, class Run>
  void run_blocks(std::int64_t share, Prepare prepare, Run run) {
    std::int64_t first = claimed_.fetch_add(share, std::memory_order_relaxed);
    if (first < blocks_) prepare();
    for (; first < blocks_; first = claimed_.fetch_add(share, std::memory_order_relaxed)) {
      for (std::int64_t block = first; block < std::min(first + share, blocks_); ++block) {
        if (!run(block)) return abandon();
      }
      if (shape_.cooperative) return;
    }
  }
  // "place: what, in thread (1, 0, 0) of block (2, 0, 0) of kernel".
  std::string describe_fault(const std::string& place, const std::string& what, std::int64_t block,
                             std::optional<unsigned> rank) const;

  // After a fault no block starts, and one that waits for another gives up.
  void abandon();
  bool abandoned() const { return abandoned_; }

 private:
  struct alignas(32) Slot {
    std::array<std::byte, 32> bytes;
  };

  std::shared_ptr<const KernelCode> code_;
  LaunchShape shape_;
  bool reversed_;
  AccessObserver* observer_;
  std::int64_t blocks_ = 0;
  std::vector<Slot> values_;
  std::vector<void*> arguments_;
  std::vector<Region> regions_;
  warpfit_cpu::Bits grid_arrivals_ = 0;
  std::atomic<std::int64_t> claimed_ = 0;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace warpfit::cpu
