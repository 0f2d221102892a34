// Asynchronous copies, and the barrier objects in shared memory that cuda::barrier and cuda::pipeline are built on.
#include <cstring>

#include "backends/cpu/ptx/decoder.hpp"

namespace warpfit::ptx {
namespace {

// An instruction has one address, so an instruction of its own first checks a copy's source and finds it on the host.
// Its second source is the number of bytes, and the mode's choice is the alignment.
void locate_source(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_lanes(lanes, [&](unsigned lane) {
    const Bits bytes = u32.extend(warp.row(instruction.operands[2])[lane]);
    const std::byte* source =
        bytes == 0 ? nullptr : Locator(warp, instruction, bytes, false, instruction.mode.choice)(lane);
    warp.row(instruction.operands[0])[lane] = std::bit_cast<Bits>(source);
  });
}

Register emit_source(Decoder& d, std::size_t operand, Space space, Register bytes, std::uint8_t alignment) {
  Instruction source = d.access(operand, space);
  source.run = locate_source;
  source.mode.choice = alignment;
  source.operands[2] = bytes;
  const Register address = source.operands[0] = d.temporary();
  d.emit(std::move(source));
  return address;
}

void start_copy(Warp& warp, const Instruction& instruction, Lanes lanes) {
  warp.has_copies = true;
  const std::size_t bytes = instruction.mode.choice;
  const Locator locate(warp, instruction, bytes, true);
  for_lanes(lanes, [&](unsigned lane) {
    const Bits read = u32.extend(warp.row(instruction.operands[3])[lane]);
    if (read > bytes) warp.fail(instruction, lane, "an asynchronous copy reads more bytes than it writes");
    warp.copies[lane].start(locate(lane), std::bit_cast<const void*>(warp.row(instruction.operands[2])[lane]), bytes,
                            bytes - read);
  });
}

void commit_copies(Warp& warp, const Instruction& /*instruction*/, Lanes lanes) {
  for_lanes(lanes, [&](unsigned lane) { warp.copies[lane].commit(); });
}

void await_copies(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_lanes(lanes, [&](unsigned lane) { warp.copies[lane].await(instruction.offset); });
}

// cp.async [to], [from], bytes{, bytes to read | whether to read none}
void decode_copy(Decoder& d) {
  const std::size_t count = d.operand_count() - (take_cache_hints(d) ? 1 : 0);
  if (count < d.operand_count()) d.source(count);
  d.require(d.take_space() == Space::shared && d.take("global"));
  const Bits bytes = d.literal(2);
  d.require(bytes == 4 || bytes == 8 || bytes == 16);
  Register read = count > 3 ? d.source(3) : d.constant(bytes);
  if (count > 3 && !d.is_literal(3) && d.is_predicate(3)) {
    const Register ignored = std::exchange(read, d.temporary());
    d.emit(select_handler(), {read, zero_register, d.constant(bytes), ignored});
  }
  Instruction copy = d.access(0, Space::shared);
  copy.run = start_copy;
  copy.mode.choice = static_cast<std::uint8_t>(bytes);
  copy.operands[2] = emit_source(d, 1, Space::generic, read, copy.mode.choice);
  copy.operands[3] = read;
  d.emit(std::move(copy));
}

// The eight bytes of an mbarrier. Their layout is not part of PTX.
struct BarrierObject {
  std::uint64_t phase : 1;
  std::uint64_t expected : 20;
  std::uint64_t pending : 20;
  std::int64_t bytes_pending : 23;
};

enum BarrierAction : std::uint8_t { initialize, arrive, arrive_and_drop, expect_bytes, complete_bytes, test_phase };

// The result is the phase from before, or the answer of a test.
void use_barrier_object(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Locator locate(warp, instruction, sizeof(BarrierObject), true);
  const auto action = static_cast<BarrierAction>(instruction.mode.choice);
  warp.polls += action == test_phase ? 1 : 0;
  for_lanes(lanes, [&](unsigned lane) {
    const Bits operand = warp.row(instruction.operands[2])[lane];
    const auto amount = static_cast<std::uint32_t>(operand);
    BarrierObject object{};
    std::memcpy(&object, locate(lane), sizeof(object));
    Bits result = object.phase;
    if (action == initialize) object = {0, amount, amount, 0};
    if (action == arrive_and_drop) object.expected -= amount;
    if (action == arrive || action == arrive_and_drop) object.pending -= amount;
    if (action == expect_bytes) object.bytes_pending += amount;
    if (action == complete_bytes) object.bytes_pending -= amount;
    if (action == test_phase) result = (operand & 1) != object.phase;
    if (object.pending == 0 && object.bytes_pending == 0) {
      object = {object.phase == 0, object.expected, object.expected, 0};
      warp.block_copies->phase_ended(locate(lane));
    }
    if (action == test_phase && result != 0) warp.block_copies->wait_succeeded(locate(lane));
    std::memcpy(locate(lane), &object, sizeof(object));
    warp.row(instruction.operands[0])[lane] = result;
  });
}

void emit_barrier_action(Decoder& d, Instruction at, BarrierAction action, Register operand,
                         Register result = sink_register) {
  at.run = use_barrier_object;
  at.mode.choice = action;
  at.operands[0] = result;
  at.operands[2] = operand;
  d.emit(std::move(at));
}

void decode_barrier_object(Decoder& d) {
  d.take_one({"release", "acquire", "relaxed"});
  d.take_one({"cta", "cluster"});
  d.take_optional_type();
  const Space space = d.take_space();
  if (const int kind = d.take_one({"arrive", "arrive_drop"}); kind >= 0) {
    d.take("noComplete");
    const bool expects = d.take("expect_tx");
    if (expects) emit_barrier_action(d, d.access(1, space), expect_bytes, d.source(2));
    const Register count = !expects && d.operand_count() > 2 ? d.source(2) : d.constant(1);
    emit_barrier_action(d, d.access(1, space), kind == 0 ? arrive : arrive_and_drop, count, d.result());
  } else if (d.take_one({"test_wait", "try_wait"}) >= 0) {
    if (d.operand_count() > 3) d.source(3);  // How long the thread may be suspended.
    d.take("parity");                        // The state that an arrival returns is the parity of its phase.
    emit_barrier_action(d, d.access(1, space), test_phase, d.source(2), d.result());
  } else if (const int action = d.take_one({"init", "expect_tx", "complete_tx"}); action >= 0) {
    emit_barrier_action(d, d.access(0, space), std::array{initialize, expect_bytes, complete_bytes}.at(action),
                        d.source(1));
  } else {
    d.require(d.take("inval"));
    d.ignore_rest();
  }
}

constexpr std::uint8_t bulk_alignment = 16;

// Its sources are the target's address, the source on the host, and the number of bytes.
void start_bulk_copy(cpu::AsyncCopies& copies, const Warp& warp, const Instruction& instruction, unsigned lane) {
  const Bits bytes = u32.extend(warp.row(instruction.operands[3])[lane]);
  if (bytes == 0) return;
  copies.start(Locator(warp, instruction, bytes, true, bulk_alignment)(lane),
               std::bit_cast<const void*>(warp.row(instruction.operands[2])[lane]), bytes, 0);
}

void store_in_bulk(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_lanes(lanes, [&](unsigned lane) {
    start_bulk_copy(warp.block_copies->stores_of(warp.first_rank + lane), warp, instruction, lane);
  });
}

// Its last source is the barrier object on the host.
void load_in_bulk(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_lanes(lanes, [&](unsigned lane) {
    cpu::AsyncCopies copy;
    start_bulk_copy(copy, warp, instruction, lane);
    warp.block_copies->tie(std::bit_cast<const void*>(warp.row(instruction.operands[4])[lane]),
                           [copy]() mutable { copy.finish_first(copy.started()); });
  });
}

void commit_bulk_stores(Warp& warp, const Instruction& /*instruction*/, Lanes lanes) {
  for_lanes(lanes, [&](unsigned lane) { warp.block_copies->stores_of(warp.first_rank + lane).commit(); });
}

void await_bulk_stores(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_lanes(lanes,
            [&](unsigned lane) { warp.block_copies->stores_of(warp.first_rank + lane).await(instruction.offset); });
}

// cp.async.bulk [to], [from], bytes{, [barrier]}
void decode_bulk_copy(Decoder& d) {
  if (d.take("prefetch")) return d.ignore_rest();
  if (d.take("commit_group")) return d.emit(commit_bulk_stores, {});
  if (d.take("wait_group")) {
    d.take("read");  // It waits only until the source has been read, but a copy here reads and writes in one step.
    return d.emit({.run = await_bulk_stores, .offset = d.literal(0)});
  }
  d.require(!d.take("tensor"));
  if (take_cache_hints(d)) d.source(d.operand_count() - 1);
  const bool to_global = d.take("bulk_group");
  d.require(d.take_space() == Space::shared && d.take("global"));
  d.require(to_global != d.take("mbarrier::complete_tx::bytes"));
  Instruction copy = d.access(0, to_global ? Space::generic : Space::shared);
  copy.run = to_global ? store_in_bulk : load_in_bulk;
  copy.operands[3] = d.source(2);
  copy.operands[2] = emit_source(d, 1, to_global ? Space::shared : Space::generic, copy.operands[3], bulk_alignment);
  if (!to_global)
    copy.operands[4] = emit_source(d, 3, Space::shared, d.constant(sizeof(BarrierObject)), sizeof(BarrierObject));
  d.emit(std::move(copy));
  if (!to_global) emit_barrier_action(d, d.access(3, Space::shared), complete_bytes, d.source(2));
}

// The thread's copies so far end when the barrier is waited for, unless the thread waits for them itself first.
void tie_copies_to_barrier(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Locator locate(warp, instruction, sizeof(BarrierObject), true);
  for_lanes(lanes, [&](unsigned lane) {
    cpu::AsyncCopies& copies = warp.copies[lane];
    warp.block_copies->tie(locate(lane), [&copies, count = copies.started()] { copies.finish_first(count); });
  });
}

// cp.async.mbarrier.arrive [barrier]
void decode_arrival_of_copies(Decoder& d) {
  d.require(d.take("arrive") && d.take("b64"));
  const Instruction barrier = d.access(0, d.take_space());
  Instruction tie = barrier;
  tie.run = tie_copies_to_barrier;
  d.emit(std::move(tie));
  emit_barrier_action(d, barrier, arrive, d.constant(d.take("noinc") ? 1 : 0));
}

}  // namespace

bool decode_asynchronous(Decoder& d) {
  if (d.opcode() == "mbarrier") {
    decode_barrier_object(d);
  } else if (d.opcode() != "cp" || !d.take("async")) {
    return false;
  } else if (d.take("bulk")) {
    decode_bulk_copy(d);
  } else if (d.take("commit_group")) {
    d.emit(commit_copies, {});
  } else if (d.take("wait_group")) {
    d.emit({.run = await_copies, .offset = d.literal(0)});
  } else if (d.take("wait_all")) {
    d.emit(commit_copies, {});
    d.emit(await_copies, {});
  } else if (d.take("mbarrier")) {
    decode_arrival_of_copies(d);
  } else {
    decode_copy(d);
  }
  return true;
}

}  // namespace warpfit::ptx
