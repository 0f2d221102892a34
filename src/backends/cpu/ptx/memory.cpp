// Moves, loads, stores and atomics, and the checks on every access.
#include <fmt/core.h>

#include <atomic>
#include <cstring>

#include "backends/cpu/ptx/decoder.hpp"

namespace warpfit::ptx {
namespace {

// Lanes that write to one place do so in the launch's order, so a race within a warp shows too.
template <class Visit>
[[gnu::always_inline]] inline void for_lanes_in_order(const Warp& warp, Lanes lanes, Visit visit) {
  const bool reversed = warp.grid->reversed;
  while (lanes != 0) {
    const unsigned lane = reversed ? std::bit_width(lanes) - 1 : first_lane(lanes);
    lanes ^= lane_bit(lane);
    visit(lane);
  }
}

// A vector is one access. CUB relies on that to publish a value together with its flag.
template <class T, std::size_t count>
void load_values(Warp& warp, const Instruction& instruction, Lanes lanes) {
  warp.polls += instruction.mode.choice;
  std::array<Bits*, count> rows;
  for (std::size_t i = 0; i < count; ++i) rows[i] = warp.row(instruction.list[i]);
  const Locator locate(warp, instruction, count * sizeof(T), false);
  for_lanes(lanes, [&](unsigned lane) {
    std::array<T, count> values;
    std::memcpy(values.data(), locate(lane), sizeof(values));
    for (std::size_t i = 0; i < count; ++i) rows[i][lane] = static_cast<Bits>(values[i]);
  });
}

template <class T, std::size_t count>
void store_values(Warp& warp, const Instruction& instruction, Lanes lanes) {
  if (instruction.space != Space::local) warp.wrote |= lanes;
  std::array<const Bits*, count> rows;
  for (std::size_t i = 0; i < count; ++i) rows[i] = warp.row(instruction.list[i]);
  const Locator locate(warp, instruction, count * sizeof(T), true);
  for_lanes_in_order(warp, lanes, [&](unsigned lane) {
    std::array<T, count> values;
    for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(rows[i][lane]);
    std::memcpy(locate(lane), values.data(), sizeof(values));
  });
}

template <class T>
Handler transfer_handler(bool is_store, bool is_signed, std::size_t count) {
  using Signed = std::conditional_t<sizeof(T) == sizeof(Bits), T, std::make_signed_t<T>>;
  if (is_store) return count == 1 ? store_values<T, 1> : count == 2 ? store_values<T, 2> : store_values<T, 4>;
  if (is_signed)
    return count == 1 ? load_values<Signed, 1> : count == 2 ? load_values<Signed, 2> : load_values<Signed, 4>;
  return count == 1 ? load_values<T, 1> : count == 2 ? load_values<T, 2> : load_values<T, 4>;
}

template <class T>
void update_atomically(Warp& warp, const Instruction& instruction, Lanes lanes) {
  ++warp.polls;
  warp.wrote |= lanes;
  Mode mode = instruction.mode;
  const Locator locate(warp, instruction, sizeof(T), true);
  for_lanes_in_order(warp, lanes, [&](unsigned lane) {
    std::byte* address = locate(lane);
    const std::atomic_ref<T> place(*reinterpret_cast<T*>(address));
    // An atomic sum of f32 flushes subnormal numbers in global memory, and keeps them in shared memory.
    mode.flush = mode.type == f32 && !warp.window(Space::shared).holds(std::bit_cast<Bits>(address));
    const Bits b = warp.row(instruction.operands[2])[lane];
    const Bits c = warp.row(instruction.operands[3])[lane];
    T old = place.load(std::memory_order_relaxed);
    const auto updated = [&] {
      return mode.type.is_float() ? apply_float(instruction.scalar, mode, old, b, c)
                                  : instruction.scalar(mode, old, b, c);
    };
    while (!place.compare_exchange_weak(old, static_cast<T>(updated()))) {
    }
    warp.row(instruction.operands[0])[lane] = old;
  });
}

std::size_t take_vector_length(Decoder& d) { return std::size_t{1} << (d.take_one({"v2", "v4"}) + 1); }

void take_scope(Decoder& d) { d.take_one({"cta", "cluster", "gpu", "sys"}); }

void decode_transfer(Decoder& d, bool is_store) {
  const int order = d.take_one({"acquire", "release", "relaxed", "volatile", "cv"});
  d.take_one({"weak", "mmio"});
  take_scope(d);
  if (take_cache_hints(d)) d.source(2);
  // 128 bits move as a vector of two halves.
  const bool is_wide = d.take("b128");
  const std::size_t count = is_wide ? 2 : take_vector_length(d);
  const Type type = is_wide ? u64 : d.take_type();
  Instruction transfer = d.access(is_store ? 0 : 1, d.take_space());
  if (is_wide) {
    transfer.list = d.halves(is_store ? 1 : 0);
  } else {
    transfer.list = is_store ? d.sources(1, type) : d.results();
  }
  transfer.mode.choice = order >= 0 ? 1 : 0;
  d.require(transfer.list.size() == count && type != pred);
  constexpr std::array handlers = {transfer_handler<std::uint8_t>, transfer_handler<std::uint16_t>,
                                   transfer_handler<std::uint32_t>, transfer_handler<std::uint64_t>};
  transfer.run = handlers.at(std::countr_zero(type.bytes()))(is_store, type.is_signed(), count);
  if (order == 1) d.emit(fence_handler(), {});
  d.emit(std::move(transfer));
  if (order == 0) d.emit(fence_handler(), {});
}

// atom.op d, [a], b{, c}    red.op [a], b
void decode_atomic(Decoder& d, bool has_result) {
  d.take_one({"relaxed", "acquire", "release", "acq_rel"});
  d.take("noftz");
  take_scope(d);
  if (take_cache_hints(d)) d.source(d.operand_count() - 1);
  if (has_result && d.take("b128")) return decode_wide_atomic(d);
  const std::size_t count = take_vector_length(d);
  const Type type = d.take_type();
  const Decoder::Words names = {"cas", "exch", "add", "inc", "dec", "min", "max", "and", "or", "xor"};
  const int operation = d.take_one(names);
  d.require(operation >= 0 && type.bytes() >= 2);

  const std::size_t address = has_result ? 1 : 0;
  Instruction atomic = d.access(address, d.take_space());
  atomic.mode.type = type;
  atomic.scalar = combining_operation(names.begin()[operation], type);
  atomic.run = type.bytes() == 2   ? update_atomically<std::uint16_t>
               : type.bytes() == 4 ? update_atomically<std::uint32_t>
                                   : update_atomically<std::uint64_t>;
  if (operation == 0) atomic.operands[3] = d.source(address + 2, type);
  const std::vector<Register> values = d.sources(address + 1, type);
  const std::vector<Register> results = has_result ? d.results() : std::vector<Register>(count, sink_register);
  d.require(atomic.scalar != nullptr && values.size() == count && results.size() == count);
  // Each element of a vector is atomic on its own.
  for (std::size_t i = 0; i < count; ++i, atomic.offset += type.bytes()) {
    atomic.operands[0] = results[i];
    atomic.operands[2] = values[i];
    d.emit(atomic);
  }
}

void pack_parts(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const unsigned bits = instruction.mode.from.bits;
  for_lanes(lanes, [&](unsigned lane) {
    Bits whole = 0;
    for (std::size_t i = 0; i < instruction.list.size(); ++i) {
      whole |= (warp.row(instruction.list[i])[lane] & low_bits(bits)) << (i * bits);
    }
    warp.row(instruction.operands[0])[lane] = whole;
  });
}

void unpack_parts(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const unsigned bits = instruction.mode.from.bits;
  for_lanes(lanes, [&](unsigned lane) {
    const Bits whole = warp.row(instruction.operands[1])[lane];
    for (std::size_t i = 0; i < instruction.list.size(); ++i) warp.row(instruction.list[i])[lane] = whole >> (i * bits);
  });
}

void decode_mov(Decoder& d) {
  if (d.take("b128")) return decode_wide_move(d);
  const Type type = d.take_type();
  if (!d.is_list(0) && !d.is_list(1)) return d.emit_simple(copy_handler(), 1, {type});
  Instruction move =
      d.is_list(0)
          ? Instruction{.run = unpack_parts, .operands = {sink_register, d.source(1, type)}, .list = d.results()}
          : Instruction{.run = pack_parts, .operands = {d.result()}, .list = d.sources(1)};
  d.require(type.kind == Type::untyped && type.bits % (8 * move.list.size()) == 0);
  move.mode.from.bits = static_cast<std::uint8_t>(type.bits / move.list.size());
  d.emit(std::move(move));
}

enum AddressOperation : std::uint8_t { to_generic, from_generic, is_in_space };

void convert_address(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Window& window = warp.window(instruction.space);
  const Bits* addresses = warp.row(instruction.operands[1]);
  Bits* results = warp.row(instruction.operands[0]);
  for_lanes(lanes, [&](unsigned lane) {
    const Bits address = addresses[lane];
    if (instruction.mode.choice != is_in_space) {
      // A pointer just below an array is valid as long as it is not read, so the offset keeps its sign.
      results[lane] = instruction.mode.choice == to_generic ? window.base + s32.extend(address) : address - window.base;
    } else if (instruction.space == Space::generic) {
      results[lane] = !warp.window(Space::shared).holds(address) && !warp.window(Space::local).holds(address);
    } else {
      results[lane] = window.holds(address);
    }
  });
}

void decode_address(Decoder& d, AddressOperation operation) {
  // Constant memory has no window of its own, so it cannot be told from global memory.
  if (operation == is_in_space) d.require(!d.take("const"));
  const Space space = d.take_space();
  d.take_optional_type();
  const bool is_copy = space == Space::generic && operation != is_in_space;
  d.emit({.run = is_copy ? copy_handler() : convert_address,
          .space = space,
          .operands = {d.result(), d.source(1)},
          .mode = {.choice = operation}});
}

}  // namespace

void Warp::fail(const Instruction& instruction, unsigned lane, std::string what) const {
  throw Fault{instruction.site, first_rank + lane, std::move(what)};
}

void Locator::check(unsigned lane, Bits address) const {
  const auto* host = std::bit_cast<const std::byte*>(window_.base + address);
  const char* access = write_ ? "write" : "read";
  if (address % alignment_ != 0) {
    warp_.fail(instruction_, lane,
               fmt::format("misaligned address in a {} of {} bytes, which needs a multiple of {}", access, bytes_,
                           alignment_));
  }
  const bool is_own = warp_.window(Space::local).holds(window_.base + address) ||
                      warp_.window(Space::parameter).holds(window_.base + address);
  if (warp_.sanitized && !is_own && instruction_.space != Space::local) {
    if (auto wrong = warp_.grid->check_access(host, bytes_, write_, warp_.first_rank + lane))
      warp_.fail(instruction_, lane, std::move(*wrong));
  }
  if (address + bytes_ <= limit_) return;
  constexpr std::array spaces = {"global memory", "the block's shared memory", "the thread's local memory",
                                 "the kernel's parameters"};
  warp_.fail(instruction_, lane,
             fmt::format("{} of {} bytes past the end of {}", access, bytes_,
                         spaces.at(static_cast<std::size_t>(instruction_.space))));
}

Handler copy_handler() {
  return lanewise<true>([](Mode, Bits a) { return a; });
}

Handler select_handler() {
  return lanewise<true>([](Mode, Bits a, Bits b, Bits c) { return b ^ ((a ^ b) & -(c & 1)); });
}

bool take_cache_hints(Decoder& d) {
  const bool has_policy = d.take("L2::cache_hint");
  while (d.take_one({"ca", "cg", "cs", "lu", "nc", "wb", "wt"}) >= 0 || !d.take_prefixed("L1::").empty() ||
         !d.take_prefixed("L2::").empty()) {
  }
  return has_policy;
}

bool decode_memory(Decoder& d) {
  const std::string_view opcode = d.opcode();
  if (opcode == "mov") {
    decode_mov(d);
  } else if (opcode == "selp") {
    const Type type = d.take_type();
    d.emit(select_handler(), {d.result(), d.source(1, type), d.source(2, type), d.source(3, pred)});
  } else if (opcode == "ld" || opcode == "ldu" || opcode == "st") {
    decode_transfer(d, opcode == "st");
  } else if (opcode == "atom" || opcode == "red") {
    decode_atomic(d, opcode == "atom");
  } else if (opcode == "cvta" || opcode == "isspacep") {
    decode_address(d, opcode == "isspacep" ? is_in_space : d.take("to") ? from_generic : to_generic);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpfit::ptx
