// What an instruction can see and change: one warp's registers, and the memory of its block.
#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include "backends/cpu/ptx/block_copies.hpp"
#include "backends/cpu/ptx/kernel.hpp"

namespace warpfit::ptx {

using Extents = std::array<std::uint32_t, 3>;

// What all blocks of a launch have in common.
struct Grid {
  Extents blocks{};
  Extents threads{};
  std::size_t dynamic_shared_bytes = 0;
  const std::byte* parameters = nullptr;
  void* workspace = nullptr;  // Eight bytes of zeros for the grid's barrier; null unless the launch is co-operative.
  bool reversed = false;      // Warps run from last to first, and so do the lanes of a store or an atomic.
  bool checks_exits = false;  // Threads that write memory and then exit while others wait at a barrier are a fault.
  std::function<bool()> abandoned;  // Whether another block has faulted, so that waiting for it is in vain.
  // If set, it is asked about each access outside the thread's own memory, and says what is wrong with it.
  std::function<std::optional<std::string>(const void* address, std::size_t bytes, bool write, unsigned rank)>
      check_access;
};

struct ThreadPlace {
  const Kernel& kernel;
  const Grid& grid;
  const Extents& block;
  const Extents& thread;
  unsigned rank;  // Within the block, x fastest.
};

// Thrown by an instruction that a GPU would not survive, or that breaks a rule that the emulator checks.
struct Fault {
  Site site;
  std::optional<unsigned> rank;
  std::string what;
};

// A state space as part of the host's memory. An address in it is valid if (address & mask) lies below the limit.
struct Window {
  Bits base = 0;
  Bits mask = ~Bits{0};
  Bits read_limit = ~Bits{0};
  Bits write_limit = ~Bits{0};

  bool holds(Bits host_address) const { return host_address - base < read_limit; }
};

struct Warp {
  Bits* row(Register index) const { return registers + std::size_t{index} * warp_size; }
  const Window& window(Space space) const { return windows[static_cast<std::size_t>(space)]; }
  [[noreturn]] void fail(const Instruction& instruction, unsigned lane, std::string what) const;

  const Kernel* kernel = nullptr;
  const Grid* grid = nullptr;
  Bits* registers = nullptr;
  std::array<Window, 4> windows;
  bool sanitized = false;
  unsigned first_rank = 0;
  Lanes alive = 0;
  Lanes wrote = 0;     // Those that have written shared or global memory since their last barrier.
  unsigned polls = 0;  // Reads of what another thread may change, since the warp last let others run.
  // What the lanes in `offering` have brought to an exchange.
  Lanes offering = 0;
  std::array<Bits, warp_size> offers{};
  bool has_copies = false;
  std::array<cpu::AsyncCopies, warp_size> copies;
  BlockCopies* block_copies = nullptr;
};

// Where on the host each lane's access lies, for an instruction whose first source is an address. Throws Fault.
class Locator {
 public:
  // Unless an alignment is given, it is the size.
  Locator(const Warp& warp, const Instruction& instruction, std::size_t bytes, bool write, std::size_t alignment = 0)
      : warp_(warp),
        instruction_(instruction),
        window_(warp.window(instruction.space)),
        addresses_(warp.row(instruction.operands[1])),
        offset_(instruction.offset),
        bytes_(bytes),
        alignment_(alignment != 0 ? alignment : bytes),
        limit_(write ? window_.write_limit : window_.read_limit),
        unchecked_limit_(warp.sanitized ? 0 : limit_),
        write_(write) {}

  std::byte* operator()(unsigned lane, Bits further = 0) const {
    const Bits address = (addresses_[lane] + offset_ + further) & window_.mask;
    if ((address & (alignment_ - 1)) != 0 || address + bytes_ > unchecked_limit_) [[unlikely]]
      check(lane, address);
    return std::bit_cast<std::byte*>(window_.base + address);
  }

 private:
  void check(unsigned lane, Bits address) const;

  const Warp& warp_;
  const Instruction& instruction_;
  Window window_;
  const Bits* addresses_;
  Bits offset_;
  std::size_t bytes_;
  std::size_t alignment_;
  Bits limit_;
  Bits unchecked_limit_;
  bool write_;
};

inline unsigned first_lane(Lanes lanes) { return static_cast<unsigned>(std::countr_zero(lanes)); }
inline Lanes lane_bit(unsigned lane) { return Lanes{1} << lane; }

template <class Visit>
[[gnu::always_inline]] inline void for_lanes(Lanes lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

// The handler that gives each lane `operation(mode, sources...)`, for a lambda with one to four sources. A whole
// warp gets a loop of its own if the operation is `frequent`, which is faster but takes longer to build.
template <bool frequent = false, class Operation>
Handler lanewise(Operation /*operation*/) {
  return [](Warp& warp, const Instruction& instruction, Lanes lanes) {
    const Mode mode = instruction.mode;
    Bits* result = warp.row(instruction.operands[0]);
    const Bits *a = warp.row(instruction.operands[1]), *b = warp.row(instruction.operands[2]),
               *c = warp.row(instruction.operands[3]), *d = warp.row(instruction.operands[4]);
    const auto compute = [&](unsigned i) {
      if constexpr (std::is_invocable_v<Operation, Mode, Bits>) {
        result[i] = static_cast<Bits>(Operation{}(mode, a[i]));
      } else if constexpr (std::is_invocable_v<Operation, Mode, Bits, Bits>) {
        result[i] = static_cast<Bits>(Operation{}(mode, a[i], b[i]));
      } else if constexpr (std::is_invocable_v<Operation, Mode, Bits, Bits, Bits>) {
        result[i] = static_cast<Bits>(Operation{}(mode, a[i], b[i], c[i]));
      } else {
        result[i] = static_cast<Bits>(Operation{}(mode, a[i], b[i], c[i], d[i]));
      }
    };
    if (!frequent || lanes != all_lanes) return for_lanes(lanes, compute);
#pragma GCC unroll 4
    for (unsigned i = 0; i < warp_size; ++i) compute(i);
  };
}

}  // namespace warpfit::ptx
