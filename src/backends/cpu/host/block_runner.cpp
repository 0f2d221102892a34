#include "backends/cpu/host/block_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/context/detail/fcontext.hpp>
#include <chrono>
#include <cstring>
#include <thread>
#include <utility>

namespace warpfit::cpu {
namespace {

// The layer under boost::context::fiber, which would unwind a faulted kernel's stack through code with no unwind
// tables.
namespace fibers = boost::context::detail;
using warpfit_cpu::Bits;
using warpfit_cpu::Block;
using warpfit_cpu::Index;
using warpfit_cpu::Size;

constexpr std::size_t max_threads = 1024;
constexpr std::size_t stacks_per_mapping = 32;
// Keeps the tops of the stacks out of each other's cache sets.
constexpr std::size_t stack_stride = BlockRunner::stack_bytes + 320;
constexpr int rounds_before_sleeping = 2000;

Index to_index(const Dimensions& size) {
  return {static_cast<unsigned>(size[0]), static_cast<unsigned>(size[1]), static_cast<unsigned>(size[2])};
}

Index index_of(std::int64_t number, const Dimensions& size) { return to_index(position_of(number, size)); }

std::string to_text(Index index) { return fmt::format("({}, {}, {})", index.x, index.y, index.z); }

void poison(std::span<std::byte> bytes) { std::ranges::fill(bytes, std::byte{shared_poison}); }

}  // namespace

struct Services {
  using Site = warpfit_cpu::Site;

  static BlockRunner& runner(Block* block) { return *static_cast<BlockRunner*>(block); }

  static constexpr warpfit_cpu::Services table = {
      .barrier = [](Block* block, unsigned rank, bool predicate,
                    Site site) { return runner(block).barrier(rank, predicate, site); },
      .exchange = [](Block* block, unsigned rank, Bits mask, Bits value,
                     Site site) { return runner(block).exchange(rank, mask, value, site); },
      .yield = [](Block* block, unsigned rank) { runner(block).wait(rank, &Warp::sleeping); },
      .fault = [](Block* block, unsigned rank, const char* what, Site site) { runner(block).fail(site, rank, what); },
      .copy_async = [](Block* block, unsigned rank, void* to, const void* from, Size bytes,
                       Size zeros) { runner(block).copies_of(rank).start(to, from, bytes, zeros); },
      .commit_copies = [](Block* block, unsigned rank) { runner(block).copies_of(rank).commit(); },
      .await_copies = [](Block* block, unsigned rank, Size left) { runner(block).copies_of(rank).await(left); },
      .check_access = [](Block* block, unsigned rank, const void* address, Size bytes, bool write,
                         const void* caller) { runner(block).check_access(rank, address, bytes, write, caller); },
  };
};

BlockRunner::BlockRunner(int lanes)
    : Block{.services = &Services::table},
      lanes_(static_cast<unsigned>(lanes)),
      lane_bits_(static_cast<unsigned>(std::countr_zero(lanes_))),
      warps_(max_threads / lanes_),
      copies_(max_threads),
      waiting_(max_threads) {
  // A fiber is saved into the list's last place, which must not move.
  idle_.reserve(max_threads + 1);
}

std::optional<std::string> BlockRunner::run(Launch& launch, std::int64_t share) {
  launch.run_blocks(
      share, [&] { prepare(launch); },
      [&](std::int64_t number) {
        run_block(number);
        return !aborted_;
      });
  if (std::exchange(aborted_, false)) {
    std::ranges::fill(warps_, Warp{});
    idle_.clear();
    stacks_used_ = arrivals_ = votes_ = 0;
  }
  return std::exchange(fault_, std::nullopt);
}

void BlockRunner::prepare(Launch& launch) {
  const LaunchShape& shape = launch.shape();
  const Index size = to_index(shape.block);
  if (size.x != block_size.x || size.y != block_size.y || size.z != block_size.z || launch.reversed() != reversed_) {
    block_size = size;
    reversed_ = launch.reversed();
    threads_.clear();
    for (unsigned rank = 0; rank < shape.threads(); ++rank) threads_.push_back({index_of(rank, shape.block), rank});
    if (reversed_) std::ranges::reverse(threads_);
    warp_count_ = (threads_.size() + lanes_ - 1) / lanes_;
  }
  launch_ = &launch;
  grid_size = to_index(shape.grid);
  arguments = launch.arguments();
  grid_arrivals = launch.grid_arrivals();

  dynamic_shared_ = launch.code().image->dynamic_shared();
  if (launch.code().sanitized) map_addresses();
  below_dynamic_ = above_dynamic_ = {};
  if (launch.code().info.shared_bytes == 0) return;
  const std::span<std::byte> storage = launch.code().image->thread_storage();
  below_dynamic_ = {storage.data(), dynamic_shared_};
  above_dynamic_ =
      storage.subspan(below_dynamic_.size() + warpfit_cpu::max_shared_bytes + warpfit_cpu::shared_guard_bytes);
}

void BlockRunner::map_addresses() {
  std::vector<Region> regions = launch_->code().image->regions();
  regions.insert(regions.end(), launch_->regions().begin(), launch_->regions().end());
  regions.emplace_back(std::span(dynamic_shared_, static_cast<std::size_t>(launch_->shape().shared_bytes)),
                       "dynamic shared memory", MemorySpace::dynamic_shared);
  regions.emplace_back(std::as_bytes(std::span(this, 1)));
  regions.emplace_back(std::as_bytes(std::span(services, 1)));
  regions.emplace_back(std::as_bytes(std::span(threads_)));
  regions.emplace_back(std::as_bytes(std::span(warps_)));
  addresses_ = AddressMap(std::move(regions));
}

void BlockRunner::run_block(std::int64_t number) {
  const auto dynamic_bytes = static_cast<std::size_t>(launch_->shape().shared_bytes);
  const std::span dynamic(dynamic_shared_, dynamic_bytes + warpfit_cpu::shared_guard_bytes);
  poison(below_dynamic_);
  poison(above_dynamic_);
  poison(dynamic);
  if (std::exchange(has_copies_, false)) {
    for (AsyncCopies& copies : std::span(copies_)) copies.forget();
  }
  block_number_ = number;
  index = index_of(number, launch_->shape().grid);
  next = threads_.data();
  end = next + threads_.size();
  has_waited_ = false;
  idle_rounds_ = 0;
  switch_to(idle_fiber(), &host_);

  const std::span guard = dynamic.subspan(dynamic_bytes);
  const bool intact =
      guard[0] == std::byte{shared_poison} && std::memcmp(guard.data(), &guard[1], guard.size() - 1) == 0;
  if (aborted_ || intact) return;
  aborted_ = true;
  fault_ = fmt::format("{} wrote past its {} bytes of dynamic shared memory, in block {}", launch_->code().info.name,
                       dynamic_bytes, to_text(index));
}

BlockRunner::Context* BlockRunner::choose_next() {
  if (!has_waited_) return &host_;
  while (next == end) {
    Warp& warp = warps_[current_warp_];
    if (warp.ready != 0 || (warp.exchanging != 0 && warp.complete_exchanges())) {
      const int lane = reversed_ ? 63 - std::countl_zero(warp.ready) : std::countr_zero(warp.ready);
      warp.ready &= ~(Bits{1} << lane);
      return &waiting_[current_warp_ * lanes_ + static_cast<std::size_t>(lane)];
    }
    current_warp_ = reversed_ ? current_warp_ - 1 : current_warp_ + 1;
    if (current_warp_ < warp_count_) {
      end = std::max(end, end_of_warp(current_warp_));
    } else if (end_round()) {
      current_warp_ = reversed_ ? warp_count_ - 1 : 0;
    } else {
      return &host_;
    }
  }
  return nullptr;
}

// Every thread has gone as far as it can. Lets some go on, or returns false if none is left.
bool BlockRunner::end_round() {
  const std::span warps = std::span(warps_).first(warp_count_);
  if (std::ranges::any_of(warps, [](const Warp& warp) { return warp.sleeping != 0; })) {
    wake_sleepers();
    return true;
  }
  for (const Warp& warp : warps) {
    if (warp.exchanging == 0) continue;
    const Warp::Offer& offer = warp.offers[static_cast<std::size_t>(std::countr_zero(warp.exchanging))];
    fail(offer.site, std::nullopt, fmt::format("not every lane of mask {:#x} reached this warp operation", offer.mask));
  }
  if (arrivals_ == 0) return false;
  release_barrier();
  return true;
}

void BlockRunner::release_barrier() {
  if (arrivals_ < threads_.size() && !launch_->code().allows_early_exit) {
    fail(barrier_site_, std::nullopt,
         fmt::format("only {} of {} threads reached this barrier (define WARPFIT_ALLOW_EARLY_EXIT if the others are "
                     "meant to have exited)",
                     arrivals_, threads_.size()));
  }
  for (Warp& warp : std::span(warps_).first(warp_count_)) warp.ready = std::exchange(warp.at_barrier, 0);
  last_votes_ = std::exchange(votes_, 0);
  arrivals_ = 0;
  idle_rounds_ = 0;
}

void BlockRunner::wake_sleepers() {
  if (launch_->abandoned()) abort_block();
  // The block that they wait for may need this core.
  if (++idle_rounds_ > rounds_before_sleeping) std::this_thread::sleep_for(std::chrono::microseconds(10));
  for (Warp& warp : std::span(warps_).first(warp_count_)) warp.ready = std::exchange(warp.sleeping, 0);
}

const warpfit_cpu::Thread* BlockRunner::end_of_warp(std::size_t warp) const {
  return threads_.data() +
         (reversed_ ? threads_.size() - warp * lanes_ : std::min((warp + 1) * lanes_, threads_.size()));
}

// A switch upsets the prediction of every return that follows it, so there are as few as possible.
[[gnu::always_inline]] inline void BlockRunner::wait(unsigned rank, Bits Warp::* set) {
  if (!has_waited_) {
    has_waited_ = true;
    current_warp_ = rank >> lane_bits_;
    end = end_of_warp(current_warp_);
  }
  warps_[current_warp_].*set |= Bits{1} << (rank & (lanes_ - 1));
  const Context* chosen = choose_next();
  if (chosen != &waiting_[rank]) switch_to(chosen != nullptr ? *chosen : idle_fiber(), &waiting_[rank]);
}

BlockRunner::Context BlockRunner::idle_fiber() {
  if (!idle_.empty()) {
    Context fiber = idle_.back();
    idle_.pop_back();
    return fiber;
  }
  const std::size_t number = stacks_used_++;
  if (number / stacks_per_mapping == stacks_.size()) {
    stacks_.emplace_back(stacks_per_mapping * stack_stride, stack_bytes).avoid_huge_pages();
  }
  std::byte* top = stacks_[number / stacks_per_mapping].data() + (number % stacks_per_mapping + 1) * stack_stride;
  return fibers::make_fcontext(top, stack_bytes, [](fibers::transfer_t from) {
    auto& runner = *static_cast<BlockRunner*>(from.data);
    *runner.save_to_ = from.fctx;
    runner.serve();
  });
}

// Only the fiber that is switched to learns where the other one stopped, so it does the saving.
[[gnu::always_inline]] inline void BlockRunner::switch_to(Context target, Context* save) {
  save_to_ = save;
  const fibers::transfer_t from = fibers::jump_fcontext(target, this);
  *save_to_ = from.fctx;
}

void BlockRunner::serve() {
  for (;;) {
    launch_->code().entry(this);
    if (const Context* chosen = choose_next()) switch_to(*chosen, &idle_.emplace_back());
  }
}

unsigned BlockRunner::barrier(unsigned rank, bool predicate, Site site) {
  if (arrivals_++ == 0) barrier_site_ = site;
  if (site.line != barrier_site_.line) {
    fail(site, rank, fmt::format("this barrier was reached while other threads wait at line {}", barrier_site_.line));
  }
  votes_ += predicate ? 1 : 0;
  wait(rank, &Warp::at_barrier);
  return last_votes_;
}

warpfit_cpu::Exchange BlockRunner::exchange(unsigned rank, Bits mask, Bits value, Site site) {
  Warp& warp = warps_[rank >> lane_bits_];
  const unsigned lane = rank & (lanes_ - 1);
  if (mask != 0 && (mask >> lane & 1) == 0) {
    fail(site, rank, fmt::format("lane {} is not in this warp operation's mask, {:#x}", lane, mask));
  }
  warp.offers[lane] = {mask, value, site};
  wait(rank, &Warp::exchanging);
  return {warp.values.data(), warp.members[lane]};
}

AsyncCopies& BlockRunner::copies_of(unsigned rank) {
  has_copies_ = true;
  return copies_[rank];
}

void BlockRunner::check_access(unsigned rank, const void* address, std::size_t bytes, bool write, const void* caller) {
  // The kernel's locals lie just above this function's.
  const auto above_here = std::bit_cast<std::uintptr_t>(address) - std::bit_cast<std::uintptr_t>(&rank);
  if (above_here < stack_bytes) return;
  const Region* region = addresses_.find(address, bytes);
  const auto fault = region != nullptr ? launch_->report_access(*region, address, bytes, write, block_number_, rank)
                                       : addresses_.describe(address, bytes, write);
  if (fault) fail(source_line_of(caller), rank, *fault);
}

void BlockRunner::fail(Site site, std::optional<unsigned> rank, const std::string& what) {
  fail(fmt::format("{}:{}", site.file, site.line), rank, what);
}

void BlockRunner::fail(const std::string& place, std::optional<unsigned> rank, const std::string& what) {
  fault_ = launch_->describe_fault(place, what, block_number_, rank);
  abort_block();
}

void BlockRunner::abort_block() {
  aborted_ = true;
  Context never_resumed = nullptr;
  switch_to(host_, &never_resumed);
}

}  // namespace warpfit::cpu
