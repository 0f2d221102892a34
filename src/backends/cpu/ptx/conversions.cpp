// cvt, between every pair of types. The mode's `type` is the result's, and `from` is the source's.
#include <cmath>

#include "backends/cpu/ptx/decoder.hpp"

namespace warpfit::ptx {
namespace {

Bits largest_integer(Type type) { return low_bits(type.bits - (type.is_signed() ? 1 : 0)); }
Bits smallest_integer(Type type) { return type.is_signed() ? ~largest_integer(type) : 0; }

// In a conversion, .ftz applies only to the side that is f32.
Bits flushed_if_f32(Mode mode, Bits bits, Type type) {
  return mode.flush && type == f32 ? flush_subnormal(bits, f32) : bits;
}

Bits saturate_integer(Mode m, Bits a) {
  a = m.from.extend(a);
  const bool negative = m.from.is_signed() && static_cast<std::int64_t>(a) < 0;
  if (!negative) return std::min(a, largest_integer(m.type));
  return m.type.is_signed() ? std::max(a, smallest_integer(m.type)) : 0;
}

Bits float_to_integer(Mode m, Bits a) {
  const double value = round_to_integer(widen(flushed_if_f32(m, a, m.from), m.from), m.rounding);
  if (std::isnan(value)) return m.from == f64 || m.type.bits == 64 ? m.type.extend(Bits{1} << (m.type.bits - 1)) : 0;
  if (value >= static_cast<double>(largest_integer(m.type))) return largest_integer(m.type);
  if (value <= static_cast<double>(static_cast<std::int64_t>(smallest_integer(m.type))))
    return smallest_integer(m.type);
  return value < 0 ? static_cast<Bits>(static_cast<std::int64_t>(value)) : static_cast<Bits>(value);
}

Bits integer_to_float(Mode m, Bits a) {
  a = m.from.extend(a);
  const bool negative = m.from.is_signed() && static_cast<std::int64_t>(a) < 0;
  const Bits size = negative ? -a : a;
  // A double holds 53 bits. The rest is rounded here for an f64, and otherwise leaves a trace in the last bit.
  const int dropped = std::max(static_cast<int>(std::bit_width(size)) - 53, 0);
  const Bits rest = size & low_bits(dropped);
  Bits kept = size >> dropped;
  if (rest != 0 && m.type != f64) {
    kept |= 1;
  } else if (rest != 0) {
    const double tail = static_cast<double>(kept & 1) + std::ldexp(static_cast<double>(rest), -dropped);
    kept = (kept & ~Bits{1}) + static_cast<Bits>(std::abs(round_to_integer(negative ? -tail : tail, m.rounding)));
  }
  const double value = static_cast<double>(kept) * static_cast<double>(Bits{1} << dropped);
  return narrow(clamp_result(negative ? -value : value, m), m.type, m.rounding);
}

// A choice of 1 rounds to a whole number.
Bits float_to_float(Mode m, Bits a) {
  const double value = widen(flushed_if_f32(m, a, m.from), m.from);
  const double result = clamp_result(m.choice == 1 ? round_to_integer(value, m.rounding) : value, m);
  return flushed_if_f32(m, narrow(result, m.type, m.rounding, m.finite), m.type);
}

Handler conversion_handler(Mode mode) {
  if (!mode.from.is_float() && !mode.type.is_float()) {
    return mode.saturate ? lanewise([](Mode m, Bits a) { return saturate_integer(m, a); })
                         : lanewise<true>([](Mode m, Bits a) { return m.type.extend(m.from.extend(a)); });
  }
  if (!mode.type.is_float()) return lanewise([](Mode m, Bits a) { return float_to_integer(m, a); });
  if (!mode.from.is_float()) return lanewise([](Mode m, Bits a) { return integer_to_float(m, a); });
  if (mode.type.count == 1) return lanewise([](Mode m, Bits a) { return float_to_float(m, a); });
  // A packed result comes from a packed source, or from two sources of which the first is the upper element.
  return lanewise([](Mode m, Bits a, Bits b) {
    const bool packed = m.from.count > 1;
    return float_to_float(m, packed ? a >> m.from.bits : a) << m.type.bits | float_to_float(m, packed ? a : b);
  });
}

// cvt.pack.sat.u8.s32.b32 d, a, b, c puts b lowest, then a, then as much of c as fits. With 16 bits there is no c.
void decode_packing(Decoder& d) {
  const int kind = d.take_one({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  d.require(kind >= 0 && d.take("sat") && d.take("s32"));
  const Type narrow_type = {kind % 2 == 0 ? Type::unsigned_integer : Type::signed_integer,
                            static_cast<std::uint8_t>(2 << (kind / 2))};
  const bool has_rest = narrow_type.bits < 16;
  d.require(d.take("b32") == has_rest);
  const Handler pack = lanewise([](Mode m, Bits a, Bits b, Bits c) {
    const auto part = [m](Bits value) { return saturate_integer(m, value) & low_bits(m.type.bits); };
    return u32.extend((c << m.type.bits | part(a)) << m.type.bits | part(b));
  });
  d.emit(pack, {d.result(), d.source(1), d.source(2), has_rest ? d.source(3) : Register{zero_register}},
         {.type = narrow_type, .from = s32});
}

}  // namespace

bool decode_conversion(Decoder& d) {
  if (d.opcode() != "cvt") return false;
  if (d.take("pack")) {
    decode_packing(d);
    return true;
  }
  Mode mode = {.type = d.take_type(),
               .from = d.take_type(),
               .rounding = d.take("rna") ? Rounding::nearest_away : take_rounding(d),
               .flush = d.take("ftz"),
               .saturate = d.take("sat"),
               .finite = d.take("satfinite"),
               .relu = d.take("relu")};
  if (const int whole = d.take_one({"rni", "rzi", "rmi", "rpi"}); whole >= 0) {
    mode.rounding = static_cast<Rounding>(whole);
    mode.choice = 1;
  }
  const bool is_scalar = mode.type.count == 1 && mode.from.count == 1;
  d.require(is_scalar || (mode.type.count > 1 && mode.type.is_float() && mode.from.is_float()));
  const Register second = mode.type.count > mode.from.count ? d.source(2, mode.from) : Register{zero_register};
  d.emit(conversion_handler(mode), {d.result(), d.source(1, mode.from), second}, mode);
  return true;
}

}  // namespace warpfit::ptx
