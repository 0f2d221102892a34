// Shuffles, votes, matches and reductions within a warp. The interpreter has gathered each lane's first source into the
// warp's offers before a handler runs. The fifth operand is a second result, and the last is the mask of members.
#include "backends/cpu/ptx/decoder.hpp"

namespace warpfit::ptx {
namespace {

constexpr std::size_t second_result = 4;

// Calls `answer(lane, members)`, which returns the lane's two results.
template <class Answer>
void answer_each(Warp& warp, const Instruction& instruction, Lanes lanes, Answer answer) {
  for_lanes(lanes, [&](unsigned lane) {
    const auto [first, second] =
        answer(lane, static_cast<Lanes>(warp.row(instruction.operands.back())[lane]) & warp.offering);
    warp.row(instruction.operands[0])[lane] = first;
    warp.row(instruction.operands[second_result])[lane] = second;
  });
}

// Of `members`, those whose offer equals `value` in the bits of `type`.
Lanes offering_value(const Warp& warp, Lanes members, Type type, Bits value) {
  Lanes found = 0;
  for_lanes(members,
            [&](unsigned lane) { found |= Lanes{type.order(warp.offers[lane]) == type.order(value)} << lane; });
  return found;
}

void shuffle(Warp& warp, const Instruction& instruction, Lanes lanes) {
  answer_each(warp, instruction, lanes, [&](unsigned own, Lanes /*members*/) {
    const int lane = static_cast<int>(own);
    const int b = static_cast<int>(warp.row(instruction.operands[2])[lane] & 31);
    const Bits c = warp.row(instruction.operands[3])[lane];
    const int segment = static_cast<int>(c >> 8 & 31);
    const int bound = (lane & segment) | (static_cast<int>(c & 31) & ~segment);
    const int wanted =
        std::array{lane - b, lane + b, lane ^ b, (lane & segment) | (b & ~segment)}[instruction.mode.choice];
    const bool in_range = instruction.mode.choice == 0 ? wanted >= bound : wanted <= bound;
    const int source = in_range ? wanted : lane;
    // A lane that takes no part gives all ones, which is a NaN or -1.
    return std::pair((warp.offering >> source & 1) != 0 ? warp.offers[source] : ~Bits{0}, in_range);
  });
}

void vote(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Lanes yes = offering_value(warp, warp.offering, pred, 1);
  answer_each(warp, instruction, lanes, [&](unsigned /*lane*/, Lanes members) {
    const bool all = (members & ~yes) == 0;
    const bool any = (members & yes) != 0;
    return std::pair(std::array<Bits, 4>{all, any, all || !any, members & yes}[instruction.mode.choice], false);
  });
}

// A choice of 1 is match.all.
void match(Warp& warp, const Instruction& instruction, Lanes lanes) {
  answer_each(warp, instruction, lanes, [&](unsigned lane, Lanes members) {
    const Lanes same = offering_value(warp, members, instruction.mode.type, warp.offers[lane]);
    return std::pair(instruction.mode.choice == 1 && same != members ? 0 : same, same == members);
  });
}

void reduce_lanes(Warp& warp, const Instruction& instruction, Lanes lanes) {
  Lanes reduced = 0;
  Bits total = 0;
  answer_each(warp, instruction, lanes, [&](unsigned /*lane*/, Lanes members) {
    if (std::exchange(reduced, members) != members) {
      total = warp.offers[first_lane(members)];
      for_lanes(members & (members - 1),
                [&](unsigned i) { total = instruction.scalar(instruction.mode, total, warp.offers[i], 0); });
    }
    return std::pair(total, false);
  });
}

void elect(Warp& warp, const Instruction& instruction, Lanes lanes) {
  answer_each(warp, instruction, lanes,
              [](unsigned lane, Lanes members) { return std::pair(first_lane(members), lane == first_lane(members)); });
}

void read_active_lanes(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_lanes(lanes, [&](unsigned lane) { warp.row(instruction.operands[0])[lane] = lanes; });
}

}  // namespace

bool decode_exchange(Decoder& d) {
  const std::string_view opcode = d.opcode();
  if (opcode == "activemask") {
    d.emit_simple(read_active_lanes, 0, {d.take_type()});
    return true;
  }
  Instruction exchange{.flow = Flow::exchange};
  std::size_t sources = 1;
  int choice = 0;
  if (opcode == "shfl") {
    exchange.run = shuffle;
    choice = d.take_one({"up", "down", "bfly", "idx"});
    sources = 3;
  } else if (opcode == "vote") {
    exchange.run = vote;
    choice = d.take_one({"all", "any", "uni", "ballot"});
  } else if (opcode == "match") {
    exchange.run = match;
    choice = d.take_one({"any", "all"});
  } else if (opcode == "redux") {
    const Decoder::Words names = {"add", "min", "max", "and", "or", "xor"};
    exchange.run = reduce_lanes;
    choice = d.take_one(names);
    if (choice >= 0) exchange.scalar = combining_operation(names.begin()[choice], u32);
  } else if (opcode == "elect") {
    exchange.run = elect;
    sources = 0;
  } else {
    return false;
  }
  exchange.mode = {.type = sources > 0 ? d.take_type() : u32, .choice = static_cast<std::uint8_t>(choice)};
  const std::vector<Register> results = d.results();
  d.require(d.take("sync") && choice >= 0 && results.size() <= 2 && !exchange.mode.type.is_float());
  exchange.operands[0] = results[0];
  exchange.operands[second_result] = results.size() > 1 ? results[1] : Register{sink_register};
  for (std::size_t i = 1; i <= sources; ++i)
    exchange.operands.at(i) = d.source(i, opcode == "vote" ? pred : exchange.mode.type);
  exchange.operands.back() = d.source(sources + 1);
  d.emit(std::move(exchange));
  return true;
}

}  // namespace warpfit::ptx
