// Integer arithmetic, logic and bit fields. One handler serves every width, since its mode says how to extend.
#include <algorithm>

#include "backends/cpu/ptx/decoder.hpp"

namespace warpfit::ptx {
namespace {

using Signed = std::int64_t;

Signed signed_value(Type type, Bits bits) { return static_cast<Signed>(type.extend(bits)); }
bool is_negative(Type type, Bits bits) { return type.is_signed() && signed_value(type, bits) < 0; }
Bits saturate_s32(Signed value) { return static_cast<Bits>(std::clamp<Signed>(value, INT32_MIN, INT32_MAX)); }

Bits high_product(Type type, Bits a, Bits b) {
  if (type.bits < 64) return type.extend(a) * type.extend(b) >> type.bits;
  const auto high = static_cast<Bits>(static_cast<unsigned __int128>(a) * b >> 64);
  return high - (is_negative(type, a) ? b : 0) - (is_negative(type, b) ? a : 0);
}

// PTX leaves the result of a division by zero to the machine. NVIDIA's GPUs give all ones, and do not fault.
Bits divide(Type type, Bits a, Bits b, bool remainder) {
  a = type.extend(a);
  b = type.extend(b);
  if (b == 0) return ~Bits{0};
  if (!type.is_signed()) return remainder ? a % b : a / b;
  if (b == ~Bits{0}) return remainder ? 0 : -a;
  return static_cast<Bits>(remainder ? static_cast<Signed>(a) % static_cast<Signed>(b)
                                     : static_cast<Signed>(a) / static_cast<Signed>(b));
}

Bits smaller(Mode m, Bits a, Bits b, Bits = 0) { return m.type.order(a) < m.type.order(b) ? a : b; }
Bits larger(Mode m, Bits a, Bits b, Bits = 0) { return m.type.order(a) < m.type.order(b) ? b : a; }
Bits distance(Mode m, Bits a, Bits b, Bits = 0) { return larger(m, a, b) - smaller(m, a, b); }

Bits shift_right(Mode m, Bits a, Bits count) {
  count = u32.extend(count);
  if (m.type.is_signed()) return static_cast<Bits>(signed_value(m.type, a) >> std::min<Bits>(count, 63));
  return count < 64 ? m.type.extend(a) >> count : 0;
}

Bits extract_field(Mode m, Bits a, Bits start, Bits length) {
  const auto bits = static_cast<unsigned>(length & 0xFF);
  // Past the top of a signed value lie copies of its sign.
  const Bits field = shift_right(m, a, start & 0xFF);
  return bits == 0 ? 0 : Type{m.type.kind, static_cast<std::uint8_t>(std::min(bits, 64U))}.extend(field);
}

Bits insert_field(Bits field, Bits into, Bits start, Bits length) {
  start &= 0xFF;
  const Bits mask = start < 64 ? low_bits(length & 0xFF) << start : 0;
  return (into & ~mask) | (field << start % 64 & mask);
}

// The mode's choice is 1 for .shiftamt.
Bits find_leading_bit(Mode m, Bits a) {
  const Bits width = std::bit_width(is_negative(m.type, a) ? ~m.type.extend(a) : m.type.extend(a));
  return width == 0 ? ~Bits{0} : m.choice == 1 ? m.type.bits - width : width - 1;
}

Bits reverse_bits(Mode m, Bits a) {
  Bits reversed = 0;
  for (unsigned bit = 0; bit < m.type.bits; ++bit) reversed = reversed << 1 | (a >> bit & 1);
  return reversed;
}

Bits find_nth_bit(Bits mask, Bits base, Bits offset) {
  const Signed steps = signed_value(s32, offset);
  base = u32.extend(base);
  if (steps == 0) return base < 32 && (mask >> base & 1) != 0 ? base : ~Bits{0};
  for (Signed left = std::abs(steps); base < 32; base += steps > 0 ? 1 : ~Bits{0}) {
    if ((mask >> base & 1) != 0 && --left == 0) return base;
  }
  return ~Bits{0};
}

Bits look_up_logic(Bits a, Bits b, Bits c, Bits table) {
  Bits result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if ((table >> row & 1) != 0)
      result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

Bits permute_bytes(Bits a, Bits b, Bits selectors) {
  const Bits bytes = b << 32 | u32.extend(a);
  Bits result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    const Bits byte = bytes >> 8 * (selectors & 7) & 0xFF;
    result |= ((selectors & 8) != 0 ? (byte >> 7) * 0xFF : byte) << 8 * i;
  }
  return result;
}

// A bit count of .clamp or .wrap. The mode saturates for the first.
unsigned limited_count(Mode m, Bits count) { return m.saturate ? std::min<Bits>(u32.extend(count), 32) : count & 31; }

// dp4a and dp2a. The types are those of one element, and the choice is the first byte of b that is used.
Bits dot_product(Mode m, Bits a, Bits b, Bits sum) {
  for (unsigned i = 0; i < 32U / m.type.bits; ++i)
    sum += m.type.extend(a >> i * m.type.bits) * m.from.extend(b >> 8 * (i + m.choice));
  return sum;
}

// For packed pairs and the video instructions. With a choice of 1, the elements' results are summed onto c.
void on_packed_elements(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Mode m = instruction.mode;
  const Signed top = static_cast<Signed>(low_bits(m.from.bits - (m.from.is_signed() ? 1 : 0)));
  for_lanes(lanes, [&](unsigned lane) {
    const auto operand = [&](std::size_t i) { return warp.row(instruction.operands[i])[lane]; };
    Bits result = m.choice == 1 ? operand(3) : 0;
    for (unsigned shift = 0; shift < m.type.bits * m.type.count; shift += m.type.bits) {
      auto value = static_cast<Signed>(
          instruction.scalar(m, m.type.extend(operand(1) >> shift), m.type.extend(operand(2) >> shift), 0));
      if (m.relu) value = std::max<Signed>(value, 0);
      if (m.saturate) value = std::clamp(value, m.from.is_signed() ? -top - 1 : 0, top);
      result += m.choice == 1 ? static_cast<Bits>(value) : (static_cast<Bits>(value) & low_bits(m.type.bits)) << shift;
    }
    warp.row(instruction.operands[0])[lane] = result;
  });
}

// The third source is the carry that comes in, and the fourth is where it goes out. A choice of 1 subtracts.
void add_with_carry(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Type type{Type::untyped, instruction.mode.type.bits};
  for_lanes(lanes, [&](unsigned lane) {
    const auto operand = [&](std::size_t i) -> unsigned __int128 {
      return type.extend(warp.row(instruction.operands[i])[lane]);
    };
    const auto sum =
        instruction.mode.choice == 1 ? operand(1) - operand(2) - operand(3) : operand(1) + operand(2) + operand(3);
    warp.row(instruction.operands[0])[lane] = static_cast<Bits>(sum);
    warp.row(instruction.operands[4])[lane] = static_cast<Bits>(sum >> type.bits) & 1;
  });
}

void emit_carried(Decoder& d, Mode mode, Register a, Register b, bool carry_in, bool carry_out) {
  d.emit(add_with_carry,
         {d.result(), a, b, carry_in ? carry_register : zero_register, carry_out ? carry_register : sink_register},
         mode);
}

void decode_sum(Decoder& d, Mode mode) {
  const bool subtracts = d.opcode().starts_with("sub");
  const bool carry_in = d.opcode().ends_with('c');
  const bool carry_out = d.take("cc");
  mode.choice = subtracts ? 1 : 0;
  if (carry_in || carry_out) return emit_carried(d, mode, d.source(1), d.source(2), carry_in, carry_out);
  if (mode.type == s32 && d.take("sat")) {
    return d.emit_simple(lanewise([](Mode m, Bits a, Bits b) {
                           return saturate_s32(signed_value(s32, a) + (m.choice == 1 ? -1 : 1) * signed_value(s32, b));
                         }),
                         2, mode);
  }
  d.emit_simple(subtracts ? lanewise<true>([](Mode, Bits a, Bits b) { return a - b; }) : add_handler(), 2, mode);
}

// A product with no addend has the row of zeros in its place.
void decode_product(Decoder& d, Mode mode) {
  const int part = d.take_one({"lo", "hi", "wide"});
  d.require(part >= 0);
  Handler run = std::array{
      lanewise<true>([](Mode, Bits a, Bits b, Bits c) { return a * b + c; }),
      lanewise([](Mode m, Bits a, Bits b, Bits c) { return high_product(m.type, a, b) + c; }),
      lanewise<true>([](Mode m, Bits a, Bits b, Bits c) {
        return m.type.extend(a) * m.type.extend(b) + c;
      })}.at(part);
  if (d.opcode().ends_with("24")) {
    mode.from = {mode.type.kind, 24};
    mode.choice = part == 1 ? 16 : 0;
    run =
        lanewise([](Mode m, Bits a, Bits b, Bits c) { return (m.from.extend(a) * m.from.extend(b) >> m.choice) + c; });
  }
  const bool carry_in = d.opcode() == "madc";
  const bool carry_out = d.take("cc");
  if (!carry_in && !carry_out) return d.emit_simple(run, d.opcode().starts_with("mul") ? 2 : 3, mode);
  const Register product = d.temporary();
  d.emit(run, {product, d.source(1), d.source(2)}, mode);
  emit_carried(d, {mode.type}, product, d.source(3), carry_in, carry_out);
}

// vadd4.dtype.atype.btype d, a, b, c and its kin, with every element in its usual place.
bool decode_video(Decoder& d) {
  const std::string_view opcode = d.opcode();
  if (!opcode.starts_with('v') || (!opcode.ends_with('2') && !opcode.ends_with('4'))) return false;
  const auto count = static_cast<std::uint8_t>(opcode.back() - '0');
  const auto element = [&] { return Type{d.take_type().kind, static_cast<std::uint8_t>(32 / count), count}; };
  Mode mode{.from = element(), .choice = d.take("add"), .saturate = d.take("sat")};
  mode.type = element();
  const Scalar scalar = combining_operation(opcode.substr(1, opcode.size() - 2), mode.type);
  d.require(element() == mode.type && scalar != nullptr);
  d.emit_simple(on_packed_elements, 3, mode, scalar);
  return true;
}

struct IntegerOperation {
  std::size_t sources;
  Handler run;
};

const std::map<std::string_view, IntegerOperation>& integer_operations() {
  static const std::map<std::string_view, IntegerOperation> operations = {
      {"and", {2, logic_handler("and")}},
      {"or", {2, logic_handler("or")}},
      {"xor", {2, logic_handler("xor")}},
      {"not", {1, lanewise([](Mode, Bits a) { return ~a; })}},
      {"cnot", {1, lanewise([](Mode m, Bits a) { return m.type.extend(a) == 0; })}},
      {"neg", {1, lanewise([](Mode, Bits a) { return -a; })}},
      {"abs", {1, lanewise([](Mode m, Bits a) { return is_negative(m.type, a) ? -a : a; })}},
      {"min", {2, lanewise([](Mode m, Bits a, Bits b) { return smaller(m, a, b); })}},
      {"max", {2, lanewise([](Mode m, Bits a, Bits b) { return larger(m, a, b); })}},
      {"sad", {3, lanewise([](Mode m, Bits a, Bits b, Bits c) { return distance(m, a, b) + c; })}},
      {"div", {2, lanewise([](Mode m, Bits a, Bits b) { return divide(m.type, a, b, false); })}},
      {"rem", {2, lanewise([](Mode m, Bits a, Bits b) { return divide(m.type, a, b, true); })}},
      {"shl", {2, lanewise<true>([](Mode, Bits a, Bits b) { return u32.extend(b) < 64 ? a << u32.extend(b) : 0; })}},
      {"shr", {2, lanewise<true>([](Mode m, Bits a, Bits b) { return shift_right(m, a, b); })}},
      {"popc", {1, lanewise([](Mode m, Bits a) { return std::popcount(m.type.extend(a)); })}},
      {"clz", {1, lanewise([](Mode m, Bits a) { return m.type.bits - std::bit_width(m.type.extend(a)); })}},
      {"brev", {1, lanewise([](Mode m, Bits a) { return reverse_bits(m, a); })}},
      {"bfind", {1, lanewise([](Mode m, Bits a) { return find_leading_bit(m, a); })}},
      {"fns", {3, lanewise([](Mode, Bits a, Bits b, Bits c) { return find_nth_bit(a, b, c); })}},
      {"bfe", {3, lanewise([](Mode m, Bits a, Bits b, Bits c) { return extract_field(m, a, b, c); })}},
      {"bfi", {4, lanewise([](Mode, Bits a, Bits b, Bits c, Bits d) { return insert_field(a, b, c, d); })}},
      {"lop3", {4, lanewise([](Mode, Bits a, Bits b, Bits c, Bits d) { return look_up_logic(a, b, c, d); })}},
      {"prmt", {3, lanewise([](Mode, Bits a, Bits b, Bits c) { return permute_bytes(a, b, c); })}},
      {"bmsk",
       {2, lanewise([](Mode m, Bits a, Bits b) { return low_bits(limited_count(m, b)) << limited_count(m, a); })}},
      {"szext", {2, lanewise([](Mode m, Bits a, Bits b) { return extract_field(m, a, 0, limited_count(m, b)); })}},
      {"shf", {3, lanewise([](Mode m, Bits a, Bits b, Bits c) {
                 return (b << 32 | u32.extend(a)) >> (m.choice == 1 ? 32 - limited_count(m, c) : limited_count(m, c));
               })}},
      {"dp4a", {3, lanewise([](Mode m, Bits a, Bits b, Bits c) { return dot_product(m, a, b, c); })}}};
  return operations;
}

}  // namespace

Handler add_handler() {
  return lanewise<true>([](Mode, Bits a, Bits b) { return a + b; });
}

Handler logic_handler(std::string_view name) {
  if (name == "and") return lanewise<true>([](Mode, Bits a, Bits b) { return a & b; });
  if (name == "or") return lanewise<true>([](Mode, Bits a, Bits b) { return a | b; });
  return lanewise<true>([](Mode, Bits a, Bits b) { return a ^ b; });
}

Scalar combining_operation(std::string_view name, Type type) {
  if (type.is_float()) return float_operation(name, type);
  static const std::map<std::string_view, Scalar> operations = {
      {"add", [](Mode, Bits a, Bits b, Bits) { return a + b; }},
      {"sub", [](Mode, Bits a, Bits b, Bits) { return a - b; }},
      {"and", [](Mode, Bits a, Bits b, Bits) { return a & b; }},
      {"or", [](Mode, Bits a, Bits b, Bits) { return a | b; }},
      {"xor", [](Mode, Bits a, Bits b, Bits) { return a ^ b; }},
      {"min", smaller},
      {"max", larger},
      {"absdiff", distance},
      {"exch", [](Mode, Bits, Bits b, Bits) { return b; }},
      {"cas", [](Mode m, Bits a, Bits b, Bits c) { return m.type.order(a) == m.type.order(b) ? c : a; }},
      {"inc", [](Mode m, Bits a, Bits b, Bits) { return a >= m.type.extend(b) ? 0 : a + 1; }},
      {"dec", [](Mode m, Bits a, Bits b, Bits) { return a == 0 || a > m.type.extend(b) ? b : a - 1; }}};
  const auto found = operations.find(name);
  return found == operations.end() ? nullptr : found->second;
}

bool decode_integer(Decoder& d) {
  if (decode_video(d)) return true;
  const std::string_view opcode = d.opcode();
  const bool is_sum = opcode == "add" || opcode == "addc" || opcode == "sub" || opcode == "subc";
  const bool is_product =
      opcode == "mul" || opcode == "mad" || opcode == "madc" || opcode == "mul24" || opcode == "mad24";
  const auto found = integer_operations().find(opcode == "dp2a" ? "dp4a" : opcode);
  if (!is_sum && !is_product && found == integer_operations().end()) return false;

  Mode mode{d.take_type()};
  d.require(!mode.type.is_float());
  mode.relu = (opcode == "min" || opcode == "max") && d.take("relu");
  if (mode.type.count > 1 || mode.relu) {
    d.require(opcode == "add" || opcode == "min" || opcode == "max");
    d.emit_simple(on_packed_elements, 2, mode, combining_operation(opcode, mode.type));
  } else if (is_sum) {
    decode_sum(d, mode);
  } else if (is_product) {
    decode_product(d, mode);
  } else {
    if (opcode == "bfind") mode.choice = d.take("shiftamt");
    if (opcode == "shf") mode.choice = d.take_one({"r", "l"}) == 1;
    if (opcode == "shf" || opcode == "bmsk" || opcode == "szext") mode.saturate = d.take_one({"wrap", "clamp"}) == 1;
    if (opcode.starts_with("dp")) {
      mode.type.bits = opcode == "dp4a" ? 8 : 16;
      mode.from = {d.take_type().kind, 8};
      mode.choice = opcode == "dp2a" && d.take_one({"lo", "hi"}) == 1 ? 2 : 0;
    }
    d.emit_simple(found->second.run, found->second.sources, mode);
  }
  return true;
}

}  // namespace warpfit::ptx
