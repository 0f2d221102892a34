// The instructions on 128-bit registers, each of which is two neighbouring rows, the low half first.
#include <cstring>
#include <mutex>

#include "backends/cpu/ptx/decoder.hpp"

namespace warpfit::ptx {
namespace {

using WideValue = std::array<Bits, 2>;

WideValue wide_value(const Warp& warp, Register low, unsigned lane) {
  return {warp.row(low)[lane], warp.row(low + 1)[lane]};
}

// A choice of 1 compares first. Not every host can exchange 16 bytes at once, so the cores take turns.
void exchange_wide(Warp& warp, const Instruction& instruction, Lanes lanes) {
  static std::mutex turn;
  ++warp.polls;
  warp.wrote |= lanes;
  const Locator locate(warp, instruction, sizeof(WideValue), true);
  const std::scoped_lock lock(turn);
  for_lanes(lanes, [&](unsigned lane) {
    std::byte* place = locate(lane);
    WideValue old;
    std::memcpy(old.data(), place, sizeof(old));
    const WideValue given = wide_value(warp, instruction.operands[3], lane);
    if (instruction.mode.choice == 0 || old == wide_value(warp, instruction.operands[2], lane))
      std::memcpy(place, given.data(), sizeof(given));
    warp.row(instruction.operands[0])[lane] = old[0];
    warp.row(instruction.operands[0] + 1)[lane] = old[1];
  });
}

}  // namespace

void decode_wide_move(Decoder& d) {
  const std::vector<Register> to = d.is_list(0) ? d.results(0) : d.halves(0);
  const std::vector<Register> from = d.is_list(1) ? d.sources(1) : d.halves(1);
  d.require(to.size() == 2 && from.size() == 2);
  for (std::size_t half = 0; half < 2; ++half) d.emit(copy_handler(), {to[half], from[half]});
}

// atom.exch.b128 d, [a], new    atom.cas.b128 d, [a], expected, new
void decode_wide_atomic(Decoder& d) {
  const int compares = d.take_one({"exch", "cas"});
  d.require(compares >= 0);
  Instruction atomic = d.access(1, d.take_space());
  atomic.run = exchange_wide;
  atomic.mode.choice = static_cast<std::uint8_t>(compares);
  atomic.operands[0] = d.halves(0).front();
  atomic.operands[2] = d.halves(2).front();
  atomic.operands[3] = d.halves(compares == 1 ? 3 : 2).front();
  d.emit(std::move(atomic));
}

}  // namespace warpfit::ptx
