// Branches, calls, barriers and fences, and the special registers.
#include <atomic>
#include <chrono>

#include "backends/cpu/ptx/decoder.hpp"

namespace warpfit::ptx {
namespace {

// bar.sync a{, b}    bar.arrive a, b    bar.red.op d, a{, b}, c
void decode_barrier(Decoder& d) {
  Instruction barrier{.flow = Flow::barrier, .operands = {sink_register}};
  d.take("cta");
  if (d.take("aligned") || d.opcode() == "bar") barrier.mode.choice |= barrier_aligned;
  std::size_t first = 0;
  std::size_t end = d.operand_count();
  if (d.take("red")) {
    constexpr std::array<Scalar, 3> reductions = {
        [](Mode, Bits votes, Bits, Bits) { return votes; },
        [](Mode, Bits votes, Bits arrivals, Bits) { return Bits{votes == arrivals}; },
        [](Mode, Bits votes, Bits, Bits) { return Bits{votes != 0}; }};
    const int reduction = d.take_one({"popc", "and", "or"});
    d.require(reduction >= 0 && d.take_optional_type());
    barrier.scalar = reductions.at(reduction);
    barrier.operands[0] = d.result(first++);
    barrier.operands[3] = d.source(--end, pred);
  } else if (d.take("arrive")) {
    barrier.mode.choice |= barrier_arrive_only;
  } else {
    d.require(d.take("sync"));
  }
  barrier.operands[1] = d.source(first);
  if (first + 1 < end) barrier.operands[2] = d.source(first + 1);
  d.emit(std::move(barrier));
}

Bits lanes_below(const ThreadPlace& place) { return low_bits(place.rank % warp_size); }
Bits lanes_up_to(const ThreadPlace& place) { return low_bits(place.rank % warp_size + 1); }

template <std::size_t axis>
void add_axis(std::map<std::string, Special, std::less<>>& specials) {
  const std::string suffix = {'.', "xyz"[axis]};
  specials["%tid" + suffix] = [](const ThreadPlace& at) -> Bits { return at.thread[axis]; };
  specials["%ntid" + suffix] = [](const ThreadPlace& at) -> Bits { return at.grid.threads[axis]; };
  // A launch without clusters has one block in each.
  specials["%ctaid" + suffix] =
      specials["%clusterid" + suffix] = [](const ThreadPlace& at) -> Bits { return at.block[axis]; };
  specials["%nctaid" + suffix] =
      specials["%nclusterid" + suffix] = [](const ThreadPlace& at) -> Bits { return at.grid.blocks[axis]; };
}

std::map<std::string, Special, std::less<>> special_registers() {
  using At = const ThreadPlace&;
  std::map<std::string, Special, std::less<>> specials = {
      {"WARP_SZ", [](At) -> Bits { return warp_size; }},
      {"%laneid", [](At at) -> Bits { return at.rank % warp_size; }},
      {"%warpid", [](At at) -> Bits { return at.rank / warp_size; }},
      {"%nwarpid", [](At) -> Bits { return 64; }},
      {"%smid", [](At) -> Bits { return 0; }},
      {"%nsmid", [](At) -> Bits { return 1; }},
      {"%lanemask_eq", [](At at) { return lanes_up_to(at) ^ lanes_below(at); }},
      {"%lanemask_lt", lanes_below},
      {"%lanemask_le", lanes_up_to},
      {"%lanemask_ge", [](At at) { return ~lanes_below(at); }},
      {"%lanemask_gt", [](At at) { return ~lanes_up_to(at); }},
      {"%dynamic_smem_size", [](At at) -> Bits { return at.grid.dynamic_shared_bytes; }},
      {"%total_smem_size", [](At at) -> Bits { return at.kernel.static_shared_bytes + at.grid.dynamic_shared_bytes; }},
      {"%reserved_smem_offset_1", [](At) -> Bits { return reserved_shared_bytes / 4; }},
      // This is how the driver tells co-operative groups where the grid's barrier is.
      {"%envreg1", [](At at) { return std::bit_cast<Bits>(at.grid.workspace) >> 32; }},
      {"%envreg2", [](At at) { return std::bit_cast<Bits>(at.grid.workspace); }}};
  add_axis<0>(specials);
  add_axis<1>(specials);
  add_axis<2>(specials);
  return specials;
}

}  // namespace

Special special_register(std::string_view name) {
  static const auto specials = special_registers();
  const auto found = specials.find(name);
  return found == specials.end() ? nullptr : found->second;
}

// Every clock counts the host's nanoseconds.
Handler clock_register(std::string_view name) {
  if (name != "%clock" && name != "%clock64" && name != "%globaltimer" && name != "%globaltimer_lo") return nullptr;
  return [](Warp& warp, const Instruction& instruction, Lanes lanes) {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    for_lanes(lanes, [&](unsigned lane) { warp.row(instruction.operands[0])[lane] = static_cast<Bits>(now.count()); });
  };
}

Handler fence_handler() {
  return [](Warp&, const Instruction&, Lanes) { std::atomic_thread_fence(std::memory_order_seq_cst); };
}

bool decode_control(Decoder& d) {
  const std::string_view opcode = d.opcode();
  if (opcode == "bra" || opcode == "brx" || opcode == "call" || opcode == "ret") d.take("uni");
  if (opcode == "bra") {
    d.emit_branch();
  } else if (opcode == "brx" && d.take("idx")) {
    d.emit_indexed_branch();
  } else if (opcode == "call") {
    d.emit_call();
  } else if (opcode == "ret" || opcode == "exit") {
    d.emit({.flow = opcode == "exit" || d.in_kernel() ? Flow::exit : Flow::leave});
  } else if (opcode == "trap" || opcode == "brkpt") {
    d.emit(
        [](Warp& warp, const Instruction& instruction, Lanes lanes) {
          if (lanes == 0) return;
          const bool lacks_workspace = warp.kernel->uses_grid_workspace && warp.grid->workspace == nullptr;
          warp.fail(instruction, first_lane(lanes),
                    lacks_workspace ? "the kernel trapped, as a grid's barrier does without cooperative = true"
                                    : "the kernel trapped");
        },
        {});
  } else if (opcode == "nanosleep") {
    d.ignore_rest();
    d.emit({.flow = Flow::sleep});
  } else if (opcode == "membar" || opcode == "fence") {
    d.ignore_rest();
    d.emit(fence_handler(), {});
  } else if (opcode == "bar" && d.take("warp")) {
    d.require(d.take("sync"));
    d.emit({.run = [](Warp&, const Instruction&, Lanes) {},
            .flow = Flow::exchange,
            .operands = {0, 0, 0, 0, 0, d.source(0)}});
  } else if (opcode == "bar" || opcode == "barrier") {
    decode_barrier(d);
  } else if (opcode == "prefetch" || opcode == "prefetchu" || opcode == "createpolicy" || opcode == "applypriority" ||
             opcode == "discard" || opcode == "pmevent" || opcode == "griddepcontrol" || opcode == "setmaxnreg") {
    d.ignore_rest();
  } else {
    return false;
  }
  return true;
}

}  // namespace warpfit::ptx
