// setp, set, slct and testp.
#include <cfloat>
#include <cmath>

#include "backends/cpu/ptx/decoder.hpp"

namespace warpfit::ptx {
namespace {

// Two values stand in exactly one of these relations. A comparison is the set of those for which it holds, and is kept
// as the mode's choice.
enum Relation : std::uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

template <class T>
bool holds(Mode mode, T a, T b) {
  return (mode.choice >> (3 - 3 * (a < b) - 2 * (a == b) - (a > b)) & 1) != 0;
}

Handler comparison_handler(Mode mode) {
  if (!mode.type.is_float())
    return lanewise<true>([](Mode m, Bits a, Bits b) { return holds(m, m.type.order(a), m.type.order(b)); });
  if (mode.type == f32 && !mode.flush)
    return lanewise([](Mode m, Bits a, Bits b) { return holds(m, as_f32(a), as_f32(b)); });
  if (mode.type == f64) return lanewise([](Mode m, Bits a, Bits b) { return holds(m, as_f64(a), as_f64(b)); });
  // For a packed pair, bit 1 of the result is the answer for the upper elements.
  return lanewise([](Mode m, Bits a, Bits b) {
    const auto value = [&](Bits bits) { return widen(m.flush ? flush_subnormal(bits, m.type) : bits, m.type); };
    return holds(m, value(a), value(b)) + (m.type.count > 1 && holds(m, value(a >> 16), value(b >> 16)) ? 2 : 0);
  });
}

Mode take_comparison(Decoder& d, Type type) {
  constexpr std::array<std::uint8_t, 6> ordered = {equal, less | greater, less, less | equal, greater, greater | equal};
  Mode mode{.type = type, .flush = d.take("ftz")};
  if (const int plain = d.take_one({"eq", "ne", "lt", "le", "gt", "ge"}); plain >= 0) {
    mode.choice = ordered.at(plain);
  } else if (const int lenient = d.take_one({"equ", "neu", "ltu", "leu", "gtu", "geu"}); lenient >= 0) {
    mode.choice = ordered.at(lenient) | unordered;
  } else if (const int as_unsigned = d.take_one({"lo", "ls", "hi", "hs"}); as_unsigned >= 0) {
    mode.choice = ordered.at(as_unsigned + 2);
    mode.type.kind = Type::unsigned_integer;
  } else {
    const int test = d.take_one({"num", "nan"});
    d.require(test >= 0);
    mode.choice = test == 0 ? less | equal | greater : unordered;
  }
  return mode;
}

// Emits the comparison and its optional logic with a third source. The first answer goes to `first`. The second is for
// the upper elements of a packed pair, and is otherwise the opposite of the first.
void emit_comparison(Decoder& d, Type type, Register first, std::optional<Register> second) {
  const Mode mode = take_comparison(d, type);
  const Decoder::Words names = {"and", "or", "xor"};
  const int logic = d.take_one(names);
  const Register answer = logic < 0 && !second ? first : d.temporary();
  d.emit(comparison_handler(mode), {answer, d.source(1, type), d.source(2, type)}, mode);
  if (answer == first) return;
  const Handler combine = logic_handler(logic < 0 ? "or" : names.begin()[logic]);
  const Register other = d.temporary();
  d.emit(copy_handler(), {other, logic < 0 ? Register{zero_register} : d.source(3, pred)});
  d.emit(combine, {first, answer, other});
  if (!second) return;
  d.emit(lanewise([](Mode m, Bits a) { return m.type.count > 1 ? a >> 1 : a ^ 1; }), {answer, answer}, mode);
  d.emit(combine, {*second, answer, other});
}

void decode_set(Decoder& d) {
  const Type to = d.take_type();
  const Type from = d.take_type();
  const Register lower = d.temporary();
  const Register upper = from.count > 1 ? d.temporary() : Register{zero_register};
  emit_comparison(d, from, lower, from.count > 1 ? std::optional(upper) : std::nullopt);
  const Bits truth = to.is_float() ? narrow(1, to) : low_bits(from.count > 1 ? 16 : to.bits);
  d.emit(lanewise([](Mode, Bits a, Bits b, Bits c) { return (a & 1) * c | (b & 1) * c << 16; }),
         {d.result(), lower, upper, d.constant(truth)});
}

bool has_class(Mode mode, Bits bits) {
  const double size = std::abs(widen(bits, mode.type));
  const bool subnormal = size > 0 && size < (mode.type == f32 ? FLT_MIN : DBL_MIN);
  // PTX counts zero as normal.
  return std::array{std::isfinite(size),
                    std::isinf(size),
                    !std::isnan(size),
                    std::isnan(size),
                    std::isfinite(size) && !subnormal,
                    subnormal}[mode.choice];
}

}  // namespace

bool decode_comparison(Decoder& d) {
  if (d.opcode() == "setp") {
    const std::vector<Register> results = d.results();
    d.require(results.size() <= 2);
    emit_comparison(d, d.take_type(), results[0], results.size() > 1 ? std::optional(results[1]) : std::nullopt);
  } else if (d.opcode() == "set") {
    decode_set(d);
  } else if (d.opcode() == "slct") {
    const Type type = d.take_type();
    const Mode mode = {.type = d.take_type(), .choice = greater | equal, .flush = d.take("ftz")};
    const Register chosen = d.temporary();
    d.emit(comparison_handler(mode), {chosen, d.source(3, mode.type)}, mode);
    d.emit(select_handler(), {d.result(), d.source(1, type), d.source(2, type), chosen});
  } else if (d.opcode() == "testp") {
    const int wanted = d.take_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
    const Mode mode = {.type = d.take_type(), .choice = static_cast<std::uint8_t>(wanted)};
    d.require(wanted >= 0 && (mode.type == f32 || mode.type == f64));
    d.emit_simple(lanewise([](Mode m, Bits a) { return has_class(m, a); }), 1, mode);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpfit::ptx
