// Runs the blocks of a decoded kernel on one core.
//
// The lanes of a warp that are at one instruction run it together. Diverged lanes take turns, those in the deepest call
// and at the earliest instruction first, so that they meet again. As on the cpu device's other route, a warp goes as
// far as it can before the next one starts, so a missing barrier shows in one of the two orders.
#pragma once

#include <memory>
#include <span>

#include "backends/cpu/ptx/warp.hpp"

namespace warpfit::ptx {

class Interpreter {
 public:
  // Both must outlive the calls to run_block().
  void prepare(const std::shared_ptr<const Kernel>& kernel, const Grid& grid);
  // Throws Fault. Returns early if the launch is abandoned.
  void run_block(const Extents& index);

  // Where the addresses of shared memory start on the host.
  std::byte* shared() const { return shared_; }
  // How many instructions have run here, counting each thread's.
  std::uint64_t thread_instructions() const { return thread_instructions_; }

 private:
  enum class State : std::uint8_t { ready, sleeping, exchanging, at_barrier };

  // Lanes that are at the same instruction.
  struct Group {
    std::size_t next = 0;
    Lanes lanes = 0;
    State state = State::ready;
    std::size_t depth = 0;  // Of calls.
  };
  struct Activation {
    std::size_t call = 0;  // The instruction that made it.
    std::size_t routine = 0;
    std::vector<Bits> saved;  // The routine's registers, if the call is recursive.
  };
  struct WarpState : Warp {
    std::vector<Group> groups;
    std::array<std::vector<Activation>, warp_size> stacks;
    unsigned loops = 0;  // Backward branches since it last let others run.
  };
  struct Barrier {
    unsigned arrivals = 0;
    unsigned votes = 0;
    unsigned expected = 0;  // 0 for all threads that have not exited.
    const Instruction* first = nullptr;
  };
  // The registers and local memory of one warp. A warp that has finished hands them to the next.
  using Storage = std::unique_ptr<Bits[]>;

  void start(WarpState& warp);
  void run_warp(WarpState& warp);
  void run_group(WarpState& warp, Group group, std::size_t stop);
  static void add(WarpState& warp, Group group);
  static bool should_yield(WarpState& warp);
  bool end_round();

  void call(WarpState& warp, const Group& group);
  void leave(WarpState& warp, const Group& group);
  bool try_exchange(WarpState& warp, const Instruction& instruction, Lanes lanes);
  bool complete_exchanges(WarpState& warp);
  void arrive(WarpState& warp, Group group);
  void release(std::size_t number);
  void check_exits(const Barrier& barrier) const;

  std::shared_ptr<const Kernel> kernel_;
  const Grid* grid_ = nullptr;
  Extents block_{};
  std::vector<Extents> threads_;
  std::vector<WarpState> warps_;
  std::vector<Storage> storage_;
  std::vector<Bits*> free_storage_;
  std::vector<std::byte> shared_storage_;
  std::byte* shared_ = nullptr;
  std::size_t shared_end_ = 0;
  std::array<Barrier, 16> barriers_;
  BlockCopies block_copies_;
  int idle_rounds_ = 0;
  std::uint64_t thread_instructions_ = 0;
};

}  // namespace warpfit::ptx
