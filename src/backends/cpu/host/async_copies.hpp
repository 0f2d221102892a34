// One thread's asynchronous copies into shared memory. Their data arrives as late as CUDA allows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <vector>

namespace warpfit::cpu {

// Shared memory starts as this byte, which makes every float a NaN.
inline constexpr int shared_poison = 0xFF;

class AsyncCopies {
 public:
  // The last `zeros` of the `bytes` are not read but cleared.
  void start(void* to, const void* from, std::size_t bytes, std::size_t zeros) {
    std::memset(to, shared_poison, bytes);
    pending_.push_back({static_cast<std::byte*>(to), from, bytes - zeros, zeros, committed_});
    ++started_;
  }

  void commit() { ++committed_; }

  void await(std::size_t newest_batches_left) {
    finish_until(std::ranges::find_if(
        pending_, [&](const Copy& copy) { return copy.batch + newest_batches_left >= committed_; }));
  }

  // How many have ever been started, and the end of the first `count` of those, committed or not.
  std::size_t started() const { return started_; }
  void finish_first(std::size_t count) {
    const std::size_t later = std::min(started_ - count, pending_.size());
    finish_until(pending_.end() - static_cast<std::ptrdiff_t>(later));
  }

  void forget() { pending_.clear(); }

 private:
  struct Copy {
    std::byte* to;
    const void* from;
    std::size_t bytes;
    std::size_t zeros;
    std::size_t batch;
  };

  void finish_until(std::vector<Copy>::iterator end) {
    for (auto copy = pending_.begin(); copy != end; ++copy) {
      if (copy->bytes > 0) std::memcpy(copy->to, copy->from, copy->bytes);
      std::memset(copy->to + copy->bytes, 0, copy->zeros);
    }
    pending_.erase(pending_.begin(), end);
  }

  std::vector<Copy> pending_;
  std::size_t started_ = 0;
  std::size_t committed_ = 0;
};

}  // namespace warpfit::cpu
