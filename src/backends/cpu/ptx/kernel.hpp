// A kernel with the functions that it calls, decoded once so that each instruction can run for a whole warp.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/cpu/ptx/module.hpp"

namespace warpfit::ptx {

inline constexpr unsigned warp_size = 32;
// One bit for each thread of a warp.
using Lanes = std::uint32_t;
inline constexpr Lanes all_lanes = ~Lanes{0};

// The index of a row of 32 values in a warp's register file. Literals and special registers have rows too.
using Register = std::uint32_t;
// The first rows have fixed uses. An operand that an instruction lacks is the row of zeros.
enum FixedRegister : std::uint8_t { zero_register, sink_register, carry_register, guard_register, first_temporary };

// Global and constant memory are addressed as the host addresses them, so they count as generic.
enum class Space : std::uint8_t { generic, shared, local, parameter };

// As on a GPU, a block's shared variables follow a part that the system keeps for co-operative groups.
inline constexpr std::size_t reserved_shared_bytes = 1024;

// What an instruction's modifiers say. Each family uses the fields that it needs.
struct Mode {
  Type type;
  Type from;  // The second type, where there are two.
  Rounding rounding = Rounding::nearest_even;
  std::uint8_t choice = 0;  // Which comparison, shuffle or shape.
  bool flush = false;       // .ftz
  bool saturate = false;    // .sat
  bool finite = false;      // .satfinite
  bool relu = false;
};

// Anything but `next` concerns the scheduler.
enum class Flow : std::uint8_t { next, branch, call, leave, exit, sleep, barrier, exchange };

// The bits of Mode::choice in a barrier.
enum BarrierOption : std::uint8_t { barrier_aligned = 1, barrier_arrive_only = 2 };

struct Warp;
struct MatrixOperands;
struct Instruction;
using Handler = void (*)(Warp&, const Instruction&, Lanes);
using Scalar = Bits (*)(Mode, Bits, Bits, Bits);

struct Site {
  std::string_view file;
  std::size_t line = 0;

  bool operator==(const Site&) const = default;
  // "file:line", or words that say that the PTX has no line information.
  std::string text() const;
};

struct Instruction {
  Handler run = nullptr;
  Flow flow = Flow::next;
  Space space = Space::generic;
  bool guard_value = true;
  Register guard = zero_register;      // The zero register here means that there is no guard.
  std::array<Register, 6> operands{};  // The result, then the sources. An exchange's last is its mask of members.
  Mode mode;
  Bits offset = 0;             // Of an address; a branch's target; the index of a call.
  Scalar scalar = nullptr;     // For handlers that serve many operations.
  std::vector<Register> list;  // Operands in braces.
  std::shared_ptr<const MatrixOperands> matrices;
  Site site;
};

// A part of a thread's frame, of the kernel's parameters or of shared memory.
struct Slot {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

struct Routine {
  std::size_t start = 0;  // Its first instruction.
  Register frame = 0;     // Holds the local address of its frame. Its other registers follow, up to `registers_end`.
  Register registers_end = 0;
  std::size_t frame_bytes = 0;
  std::vector<Slot> parameters;
  std::vector<Slot> results;
};

struct Call {
  std::size_t caller = 0;  // An index into Kernel::routines.
  std::vector<Slot> arguments;
  std::vector<Slot> results;
};

struct ThreadPlace;
using Special = Bits (*)(const ThreadPlace&);

struct Kernel {
  std::shared_ptr<const Module> module;
  std::vector<Instruction> code;
  std::vector<Routine> routines;                     // The first is the kernel itself.
  std::unordered_map<Bits, std::size_t> routine_at;  // By the function's address.
  std::vector<Call> calls;

  Register registers = 0;
  std::vector<std::pair<Register, Bits>> constants;
  std::vector<std::pair<Register, Special>> specials;

  std::size_t max_threads = 0;  // 0 where it has no launch bounds.
  std::size_t parameter_bytes = 0;
  std::size_t local_bytes = 0;  // For each thread.
  std::vector<std::pair<std::string_view, Slot>> shared_variables;
  std::size_t static_shared_bytes = 0;  // Without the gaps.
  std::size_t dynamic_shared_offset = 0;
  bool uses_reserved_shared = false;
  bool uses_grid_workspace = false;

  const std::vector<Slot>& parameters() const { return routines.front().parameters; }
};

// Leaves `shared_gap` unused bytes around each shared variable. Throws Error, which names the first instruction that is
// not supported or the first symbol that is not defined.
Kernel decode(std::shared_ptr<const Module> module, std::string_view name, std::size_t shared_gap = 0);

}  // namespace warpfit::ptx
