#include "backends/cpu/ptx/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "backends/cpu/ptx/limits.hpp"

namespace warpfit::ptx {
namespace {

// A loop may be waiting for another thread. It lets the others run after this many polls, or else this many turns.
constexpr unsigned polls_before_yielding = 64;
constexpr unsigned loops_before_yielding = 1 << 14;
// After this many rounds in which threads only waited, the block that they wait for may need this core.
constexpr int idle_rounds_before_sleeping = 16;
// A read this far past a block's shared memory finds poison, as a GPU lets it pass too. A write there is a fault.
constexpr std::size_t shared_overread_bytes = 16384;
// This much after it must still be poison at the end, which catches writes through generic pointers.
constexpr std::size_t shared_checked_bytes = 256;

Lanes passing(const Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Bits* guard = warp.row(instruction.guard);
  Lanes set = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) set |= static_cast<Lanes>(guard[lane] & 1) << lane;
  return lanes & (instruction.guard_value ? set : ~set);
}

Lanes members_of(const Warp& warp, const Instruction& instruction, unsigned lane) {
  return static_cast<Lanes>(warp.row(instruction.operands.back())[lane]);
}

void offer(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Bits* values = warp.row(instruction.operands[1]);
  for_lanes(lanes, [&](unsigned lane) { warp.offers[lane] = values[lane]; });
}

void copy_slots(const Warp& warp, Bits to_frame, const std::vector<Slot>& to, Bits from_frame,
                const std::vector<Slot>& from) {
  auto* local = std::bit_cast<std::byte*>(warp.window(Space::local).base);
  for (std::size_t i = 0; i < std::min(to.size(), from.size()); ++i) {
    std::memcpy(local + to_frame + to[i].offset, local + from_frame + from[i].offset,
                std::min(to[i].bytes, from[i].bytes));
  }
}

}  // namespace

void Interpreter::prepare(const std::shared_ptr<const Kernel>& kernel, const Grid& grid) {
  if (kernel != kernel_) storage_.clear();
  kernel_ = kernel;
  grid_ = &grid;
  threads_.clear();
  for (std::uint32_t z = 0; z < grid.threads[2]; ++z) {
    for (std::uint32_t y = 0; y < grid.threads[1]; ++y) {
      for (std::uint32_t x = 0; x < grid.threads[0]; ++x) threads_.push_back({x, y, z});
    }
  }
  shared_end_ = kernel->dynamic_shared_offset + grid.dynamic_shared_bytes;
  shared_storage_.assign(max_alignment + shared_end_ + shared_overread_bytes, std::byte{cpu::shared_poison});
  shared_ = std::bit_cast<std::byte*>(align_up(std::bit_cast<std::size_t>(shared_storage_.data()), max_alignment));

  warps_.resize((threads_.size() + warp_size - 1) / warp_size);
  for (std::size_t i = 0; i < warps_.size(); ++i) {
    WarpState& warp = warps_[i];
    warp.kernel = kernel.get();
    warp.grid = &grid;
    warp.block_copies = &block_copies_;
    warp.sanitized = grid.check_access != nullptr;
    warp.first_rank = static_cast<unsigned>((grid.reversed ? warps_.size() - 1 - i : i) * warp_size);
    const std::size_t local_bytes = kernel->local_bytes * warp_size;
    warp.windows = {Window{},
                    {std::bit_cast<Bits>(shared_), low_bits(32), shared_end_ + shared_overread_bytes, shared_end_},
                    {0, low_bits(32), local_bytes, local_bytes},
                    {std::bit_cast<Bits>(grid.parameters), low_bits(32), align_up(kernel->parameter_bytes, 16), 0}};
    // An earlier launch may have ended in a fault.
    for (auto& stack : warp.stacks) stack.clear();
  }
  free_storage_.clear();
  for (const Storage& storage : storage_) free_storage_.push_back(storage.get());
}

void Interpreter::run_block(const Extents& index) {
  block_ = index;
  barriers_ = {};
  block_copies_ = {};
  idle_rounds_ = 0;
  std::memset(shared_, cpu::shared_poison, shared_end_);
  for (WarpState& warp : warps_) {
    warp.registers = nullptr;
    warp.alive = static_cast<Lanes>(low_bits(static_cast<unsigned>(threads_.size()) - warp.first_rank));
    warp.wrote = warp.polls = warp.loops = 0;
    warp.groups.assign(1, {.lanes = warp.alive});
  }
  do {
    for (WarpState& warp : warps_) run_warp(warp);
  } while (end_round());
  block_copies_.finish_stores();

  const std::span guard(shared_ + shared_end_, shared_checked_bytes);
  if (guard[0] != std::byte{cpu::shared_poison} || std::memcmp(&guard[0], &guard[1], guard.size() - 1) != 0) {
    throw Fault{
        kernel_->code.front().site, std::nullopt,
        fmt::format("the kernel wrote past its {} bytes of dynamic shared memory", grid_->dynamic_shared_bytes)};
  }
}

void Interpreter::start(WarpState& warp) {
  const Kernel& kernel = *kernel_;
  const std::size_t register_values = std::size_t{kernel.registers} * warp_size;
  if (free_storage_.empty()) {
    const std::size_t values = register_values + (kernel.local_bytes * warp_size + max_alignment) / sizeof(Bits);
    warp.registers = storage_.emplace_back(std::make_unique_for_overwrite<Bits[]>(values)).get();
    std::fill_n(warp.registers, register_values, 0);
    for (const auto& [row, value] : kernel.constants) std::fill_n(warp.row(row), warp_size, value);
  } else {
    warp.registers = free_storage_.back();
    free_storage_.pop_back();
  }
  warp.windows[static_cast<std::size_t>(Space::local)].base =
      align_up(std::bit_cast<Bits>(warp.registers + register_values), max_alignment);
  for_lanes(warp.alive, [&](unsigned lane) {
    const ThreadPlace place = {kernel, *grid_, block_, threads_[warp.first_rank + lane], warp.first_rank + lane};
    for (const auto& [row, special] : kernel.specials) warp.row(row)[lane] = special(place);
    warp.row(kernel.routines.front().frame)[lane] = lane * kernel.local_bytes;
  });
  if (std::exchange(warp.has_copies, false)) {
    for (cpu::AsyncCopies& copies : warp.copies) copies.forget();
  }
}

void Interpreter::run_warp(WarpState& warp) {
  if (warp.groups.empty()) return;
  if (warp.registers == nullptr) start(warp);
  const auto priority = [](const Group& group) { return std::tuple(group.state, ~group.depth, group.next); };
  while (!warp.groups.empty()) {
    const auto chosen = std::ranges::min_element(warp.groups, {}, priority);
    if (chosen->state != State::ready) {
      if (!complete_exchanges(warp)) return;
      continue;
    }
    const Group group = *chosen;
    warp.groups.erase(chosen);
    std::size_t stop = kernel_->code.size();
    for (const Group& other : warp.groups) {
      if (other.state == State::ready && other.next > group.next) stop = std::min(stop, other.next);
    }
    run_group(warp, group, stop);
  }
  free_storage_.push_back(warp.registers);
}

// Runs until the group splits, waits, or comes to `stop`, where other lanes are ready to join it.
void Interpreter::run_group(WarpState& warp, Group group, std::size_t stop) {
  const Instruction* code = kernel_->code.data();
  const auto width = static_cast<unsigned>(std::popcount(group.lanes));
  while (group.next != stop) {
    const Instruction& instruction = code[group.next];
    const Lanes lanes = instruction.guard == zero_register ? group.lanes : passing(warp, instruction, group.lanes);
    thread_instructions_ += width;
    if (instruction.flow == Flow::next) instruction.run(warp, instruction, lanes);
    if (instruction.flow == Flow::next || lanes == 0 ||
        (instruction.flow == Flow::exchange && try_exchange(warp, instruction, lanes))) {
      ++group.next;
      continue;
    }
    add(warp, {group.next + 1, group.lanes & ~lanes, State::ready, group.depth});
    group.lanes = lanes;
    switch (instruction.flow) {
      case Flow::branch:
        if (instruction.offset <= group.next && should_yield(warp)) group.state = State::sleeping;
        group.next = instruction.offset;
        if (warp.groups.empty() && group.state == State::ready) continue;
        return add(warp, group);
      case Flow::call:
        return call(warp, group);
      case Flow::leave:
        return leave(warp, group);
      case Flow::barrier:
        return arrive(warp, group);
      case Flow::exchange:
        add(warp, {group.next, lanes, State::exchanging, group.depth});
        complete_exchanges(warp);
        return;
      case Flow::sleep:
        return add(warp, {group.next + 1, lanes, State::sleeping, group.depth});
      default:
        warp.alive &= ~lanes;
        return;
    }
  }
  add(warp, group);
}

void Interpreter::add(WarpState& warp, Group group) {
  if (group.lanes == 0) return;
  for (Group& other : warp.groups) {
    if (other.next != group.next || other.state != group.state || other.depth != group.depth) continue;
    other.lanes |= group.lanes;
    return;
  }
  warp.groups.push_back(group);
}

bool Interpreter::should_yield(WarpState& warp) {
  if (++warp.loops < loops_before_yielding && warp.polls < polls_before_yielding) return false;
  warp.loops = warp.polls = 0;
  return true;
}

// Every thread has gone as far as it can. Lets some go on, or returns false if none is left.
bool Interpreter::end_round() {
  unsigned alive = 0;
  bool ready = false;
  bool slept = false;
  for (WarpState& warp : warps_) {
    alive += static_cast<unsigned>(std::popcount(warp.alive));
    if (std::ranges::count(warp.groups, State::sleeping, &Group::state) > 0) {
      slept = true;
      for (Group group : std::exchange(warp.groups, {})) {
        if (group.state == State::sleeping) group.state = State::ready;
        add(warp, group);
      }
    }
    ready = ready || std::ranges::count(warp.groups, State::ready, &Group::state) > 0;
  }
  if (slept && grid_->abandoned && grid_->abandoned()) return false;
  if (slept && grid_->workspace != nullptr && ++idle_rounds_ > idle_rounds_before_sleeping) {
    std::this_thread::sleep_for(std::chrono::microseconds(10));
  }
  if (ready || alive == 0) return ready;

  for (std::size_t number = 0; number < barriers_.size(); ++number) {
    if (barriers_[number].arrivals < alive || barriers_[number].expected != 0) continue;
    check_exits(barriers_[number]);
    release(number);
    return true;
  }
  for (const WarpState& warp : warps_) {
    for (const Group& group : warp.groups) {
      if (group.state != State::exchanging) continue;
      const Instruction& instruction = kernel_->code[group.next];
      throw Fault{instruction.site, std::nullopt,
                  fmt::format("not every lane of mask {:#x} reached this warp operation",
                              members_of(warp, instruction, first_lane(group.lanes)))};
    }
  }
  const Barrier& barrier = *std::ranges::max_element(barriers_, {}, &Barrier::arrivals);
  throw Fault{barrier.first->site, std::nullopt,
              fmt::format("only {} of {} threads reached this barrier", barrier.arrivals,
                          barrier.expected != 0 ? barrier.expected : alive)};
}

// PTX lets a barrier go on without the threads that have exited, and much real code returns early when it has no work.
// A thread that went on to write memory has skipped the barrier, though.
void Interpreter::check_exits(const Barrier& barrier) const {
  const auto skipped = [](const WarpState& warp) { return (warp.wrote & ~warp.alive) != 0; };
  if (!grid_->checks_exits || std::ranges::none_of(warps_, skipped)) return;
  throw Fault{barrier.first->site, std::nullopt,
              fmt::format("only {} of {} threads reached this barrier (define WARPFIT_ALLOW_EARLY_EXIT if the others "
                          "are meant to have exited)",
                          barrier.arrivals, threads_.size())};
}

// The operands are the result, the barrier's number, the count of threads and the vote. See control.cpp.
void Interpreter::arrive(WarpState& warp, Group group) {
  const Instruction& instruction = kernel_->code[group.next];
  const unsigned lane = first_lane(group.lanes);
  const std::size_t number = warp.row(instruction.operands[1])[lane] % barriers_.size();
  Barrier& barrier = barriers_[number];
  if (barrier.arrivals == 0) {
    barrier = {.expected = static_cast<unsigned>(warp.row(instruction.operands[2])[lane]), .first = &instruction};
  }
  const auto must_be_shared = [](const Instruction& it) { return (it.mode.choice & barrier_aligned) != 0; };
  if (grid_->checks_exits && barrier.expected == 0 && must_be_shared(instruction) && must_be_shared(*barrier.first) &&
      instruction.site != barrier.first->site) {
    warp.fail(instruction, lane,
              fmt::format("this barrier was reached while other threads wait at line {}", barrier.first->site.line));
  }
  barrier.arrivals += static_cast<unsigned>(std::popcount(group.lanes));
  if (instruction.scalar != nullptr) {
    for_lanes(group.lanes, [&](unsigned i) { barrier.votes += warp.row(instruction.operands[3])[i] & 1; });
  }
  warp.wrote &= ~group.lanes;
  const bool waits = (instruction.mode.choice & barrier_arrive_only) == 0;
  add(warp, {group.next + (waits ? 0 : 1), group.lanes, waits ? State::at_barrier : State::ready, group.depth});
  // A count is in whole warps, and includes the lanes that the block's last warp lacks.
  const std::size_t absent = warp_size * warps_.size() - threads_.size();
  if (barrier.expected != 0 &&
      (barrier.arrivals >= barrier.expected || barrier.arrivals + absent == barrier.expected)) {
    release(number);
  }
}

void Interpreter::release(std::size_t number) {
  const Barrier barrier = std::exchange(barriers_[number], {});
  idle_rounds_ = 0;
  for (WarpState& warp : warps_) {
    for (Group& group : warp.groups) {
      if (group.state != State::at_barrier) continue;
      const Instruction& instruction = kernel_->code[group.next];
      if (warp.row(instruction.operands[1])[first_lane(group.lanes)] % barriers_.size() != number) continue;
      if (instruction.scalar != nullptr) {
        const Bits result = instruction.scalar({}, barrier.votes, barrier.arrivals, 0);
        for_lanes(group.lanes, [&](unsigned lane) { warp.row(instruction.operands[0])[lane] = result; });
      }
      group = {group.next + 1, group.lanes, State::ready, group.depth};
      warp.loops = warp.polls = 0;
    }
  }
}

// The usual case, in which all members are here already.
bool Interpreter::try_exchange(WarpState& warp, const Instruction& instruction, Lanes lanes) {
  Lanes members = 0;
  for_lanes(lanes, [&](unsigned lane) {
    const Lanes mask = members_of(warp, instruction, lane);
    if ((mask & lane_bit(lane)) == 0) {
      warp.fail(instruction, lane, fmt::format("lane {} is not in this warp operation's mask, {:#x}", lane, mask));
    }
    members |= mask;
  });
  if ((members & warp.alive & ~lanes) != 0) return false;
  offer(warp, instruction, lanes);
  warp.offering = lanes;
  instruction.run(warp, instruction, lanes);
  return true;
}

// Since Volta, the members of one exchange may wait at different instructions of the same kind.
bool Interpreter::complete_exchanges(WarpState& warp) {
  const auto waits_like = [&](const Group& group, const Instruction& instruction) {
    return group.state == State::exchanging && kernel_->code[group.next].run == instruction.run;
  };
  for (const Group& candidate : warp.groups) {
    if (candidate.state != State::exchanging) continue;
    const Instruction& instruction = kernel_->code[candidate.next];
    Lanes waiting = 0;
    for (const Group& group : warp.groups) waiting |= waits_like(group, instruction) ? group.lanes : 0;
    Lanes complete = 0;
    for_lanes(candidate.lanes, [&](unsigned lane) {
      const Lanes members = members_of(warp, instruction, lane) & warp.alive;
      if ((members & ~waiting) == 0) complete |= members;
    });
    if (complete == 0) continue;

    const std::vector<Group> groups = std::exchange(warp.groups, {});
    warp.offering = complete;
    for (const Group& group : groups) offer(warp, kernel_->code[group.next], group.lanes & complete);
    for (const Group& group : groups) {
      const Lanes lanes = group.lanes & complete;
      if (lanes != 0) kernel_->code[group.next].run(warp, kernel_->code[group.next], lanes);
      add(warp, {group.next + 1, lanes, State::ready, group.depth});
      add(warp, {group.next, group.lanes & ~complete, group.state, group.depth});
    }
    return true;
  }
  return false;
}

// Each function has its own rows of the register file, so only a recursive call has to save any.
void Interpreter::call(WarpState& warp, const Group& group) {
  const Instruction& instruction = kernel_->code[group.next];
  const Call& site = kernel_->calls[instruction.offset];
  const Routine& caller = kernel_->routines[site.caller];
  for_lanes(group.lanes, [&](unsigned lane) {
    const auto found = kernel_->routine_at.find(warp.row(instruction.operands[1])[lane]);
    if (found == kernel_->routine_at.end() || found->second == 0) {
      warp.fail(instruction, lane, "a call through a pointer that is not to a device function");
    }
    const Routine& callee = kernel_->routines[found->second];
    const Bits caller_frame = warp.row(caller.frame)[lane];
    const Bits frame = caller_frame + caller.frame_bytes;
    if (frame + callee.frame_bytes > (lane + 1) * kernel_->local_bytes) {
      warp.fail(instruction, lane, fmt::format("the thread's stack of {} bytes overflowed", kernel_->local_bytes));
    }
    Activation activation = {group.next, found->second, {}};
    if (std::ranges::count(warp.stacks[lane], found->second, &Activation::routine) > 0) {
      for (Register row = callee.frame; row < callee.registers_end; ++row)
        activation.saved.push_back(warp.row(row)[lane]);
    }
    warp.stacks[lane].push_back(std::move(activation));
    copy_slots(warp, frame, callee.parameters, caller_frame, site.arguments);
    warp.row(callee.frame)[lane] = frame;
    add(warp, {callee.start, lane_bit(lane), State::ready, group.depth + 1});
  });
}

void Interpreter::leave(WarpState& warp, const Group& group) {
  for_lanes(group.lanes, [&](unsigned lane) {
    const Activation activation = std::move(warp.stacks[lane].back());
    warp.stacks[lane].pop_back();
    const Routine& callee = kernel_->routines[activation.routine];
    const Call& site = kernel_->calls[kernel_->code[activation.call].offset];
    const Bits frame = warp.row(callee.frame)[lane];
    copy_slots(warp, frame - kernel_->routines[site.caller].frame_bytes, site.results, frame, callee.results);
    Register row = callee.frame;
    for (const Bits value : activation.saved) warp.row(row++)[lane] = value;
    add(warp, {activation.call + 1, lane_bit(lane), State::ready, group.depth - 1});
  });
}

}  // namespace warpfit::ptx
