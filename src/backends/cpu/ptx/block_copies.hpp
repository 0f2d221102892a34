// A block's asynchronous copies that are waited for through a barrier object, or as a thread's bulk groups. Their data
// arrives as late as PTX allows, so a kernel that does not wait reads poison.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <vector>

#include "backends/cpu/host/async_copies.hpp"

namespace warpfit::ptx {

class BlockCopies {
 public:
  // `deliver` is called by the first wait that succeeds once the barrier's present phase has ended.
  void tie(const void* barrier, std::function<void()> deliver) {
    tied_[barrier].under_way.push_back(std::move(deliver));
  }
  void phase_ended(const void* barrier);
  void wait_succeeded(const void* barrier);

  // Those from shared to global memory.
  cpu::AsyncCopies& stores_of(unsigned rank) { return stores_[rank]; }
  // At the block's end, which later kernels wait for.
  void finish_stores();

 private:
  struct Tied {
    std::vector<std::function<void()>> under_way;
    std::vector<std::function<void()>> complete;
  };

  std::map<const void*, Tied> tied_;
  std::map<unsigned, cpu::AsyncCopies> stores_;
};

}  // namespace warpfit::ptx
