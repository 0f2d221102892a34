// PTX's types, and conversions between the bits in a register and the number that they stand for.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace warpfit::ptx {

// One thread's register. Bits above those of its type are arbitrary, so every reader truncates.
using Bits = std::uint64_t;

constexpr Bits low_bits(unsigned count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }

struct Type {
  enum Kind : std::uint8_t { untyped, predicate, unsigned_integer, signed_integer, ieee, bfloat, tf32, e4m3, e5m2 };

  Kind kind = untyped;
  std::uint8_t bits = 64;  // Of one element.
  std::uint8_t count = 1;  // 2 for a packed pair, such as f16x2.

  bool operator==(const Type&) const = default;
  bool is_float() const { return kind >= ieee; }
  bool is_signed() const { return kind == signed_integer; }
  unsigned bytes() const { return bits * count / 8U; }

  // The first element, extended to 64 bits with zeros or with its sign.
  Bits extend(Bits value) const {
    const int unused = 64 - bits;
    return is_signed() ? static_cast<Bits>(static_cast<std::int64_t>(value << unused) >> unused)
                       : value << unused >> unused;
  }
  // A key whose unsigned order is the order of this type's integers.
  Bits order(Bits value) const {
    return value << (64 - bits) ^ Bits { is_signed() } << 63;
  }
};

inline constexpr Type pred{Type::predicate, 1};
inline constexpr Type u32{Type::unsigned_integer, 32};
inline constexpr Type s32{Type::signed_integer, 32};
inline constexpr Type u64{Type::unsigned_integer, 64};
inline constexpr Type f16{Type::ieee, 16};
inline constexpr Type f32{Type::ieee, 32};
inline constexpr Type f64{Type::ieee, 64};

// From a name without its dot, such as "f16x2".
std::optional<Type> type_named(std::string_view name);

enum class Rounding : std::uint8_t { nearest_even, toward_zero, down, up, nearest_away };

inline float as_f32(Bits bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }
inline double as_f64(Bits bits) { return std::bit_cast<double>(bits); }
inline Bits bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
inline Bits bits_of(double value) { return std::bit_cast<Bits>(value); }

double round_to_integer(double value, Rounding rounding);
// The first element of a floating-point type. Every such value is exact as a double.
double widen(Bits bits, Type type);
// With `finite`, a value that is too large becomes the largest number and not infinity.
Bits narrow(double value, Type type, Rounding rounding = Rounding::nearest_even, bool finite = false);
// Turns a subnormal first element into a zero of the same sign.
inline Bits flush_subnormal(Bits bits, Type type) {
  const Bits sign = Bits{1} << (type.bits - 1);
  const unsigned exponent_bits = type.bits == 64 ? 11 : type.bits == 32 || type.kind == Type::bfloat ? 8 : 5;
  return (bits & (sign - (sign >> exponent_bits))) == 0 ? bits & sign : bits;
}

}  // namespace warpfit::ptx
