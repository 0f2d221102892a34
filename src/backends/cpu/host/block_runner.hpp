// Runs blocks on one core. A thread runs until it ends or must wait; only a waiting thread keeps a fiber.
//
// A warp goes as far as it can before the next one starts. That is as unlike lock step as a GPU may be, so a missing
// barrier shows in one of the two orders.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "backends/cpu/host/async_copies.hpp"
#include "backends/cpu/host/warp.hpp"
#include "backends/cpu/launch.hpp"
#include "backends/cpu/mapping.hpp"

namespace warpfit::cpu {

class BlockRunner : private warpfit_cpu::Block {
 public:
  static constexpr std::size_t stack_bytes = std::size_t{128} * 1024;

  explicit BlockRunner(int lanes);

  // Claims blocks, `share` at a time, and runs them. A co-operative launch gets one block from each call. Returns the
  // fault that stopped it, if any.
  std::optional<std::string> run(Launch& launch, std::int64_t share);

 private:
  using Context = void*;  // A suspended fiber.
  using Site = warpfit_cpu::Site;
  friend struct Services;

  void prepare(Launch& launch);
  void map_addresses();
  void run_block(std::int64_t number);

  // The scheduler. Null stands for "start the next thread".
  Context* choose_next();
  bool end_round();
  void release_barrier();
  void wake_sleepers();
  const warpfit_cpu::Thread* end_of_warp(std::size_t warp) const;
  void wait(unsigned rank, Warp::Bits Warp::* set);

  // Fibers.
  Context idle_fiber();
  void switch_to(Context target, Context* save);
  [[noreturn]] void serve();

  // What a kernel calls.
  unsigned barrier(unsigned rank, bool predicate, Site site);
  warpfit_cpu::Exchange exchange(unsigned rank, Warp::Bits mask, Warp::Bits value, Site site);
  AsyncCopies& copies_of(unsigned rank);
  void check_access(unsigned rank, const void* address, std::size_t bytes, bool write, const void* caller);
  // None of these returns, and nothing on the fiber's stack is destroyed.
  void fail(const std::string& place, std::optional<unsigned> rank, const std::string& what);
  void fail(Site site, std::optional<unsigned> rank, const std::string& what);
  void abort_block();

  unsigned lanes_;
  unsigned lane_bits_;
  Launch* launch_ = nullptr;
  std::int64_t block_number_ = 0;
  bool reversed_ = false;
  std::vector<warpfit_cpu::Thread> threads_;  // In the order in which they start.
  std::byte* dynamic_shared_ = nullptr;
  std::span<std::byte> below_dynamic_;  // The image's thread-local storage, which holds static shared memory,
  std::span<std::byte> above_dynamic_;  // on either side of the dynamic array.

  std::vector<Warp> warps_;
  std::size_t warp_count_ = 0;
  std::size_t current_warp_ = 0;
  bool has_waited_ = false;
  int idle_rounds_ = 0;
  unsigned arrivals_ = 0;
  unsigned votes_ = 0;
  unsigned last_votes_ = 0;
  Site barrier_site_{};
  std::vector<AsyncCopies> copies_;
  bool has_copies_ = false;
  std::optional<std::string> fault_;
  bool aborted_ = false;
  AddressMap addresses_;

  std::deque<Mapping> stacks_;
  std::size_t stacks_used_ = 0;
  std::vector<Context> idle_;
  std::vector<Context> waiting_;  // By rank.
  Context host_ = nullptr;
  Context* save_to_ = nullptr;
};

}  // namespace warpfit::cpu
