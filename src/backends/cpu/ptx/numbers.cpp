#include "backends/cpu/ptx/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace warpfit::ptx {
namespace {

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;
  int padding_bits = 0;  // A tf32 lies in the upper 19 bits of its register.

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  Bits sign() const { return Bits{1} << (exponent_bits + fraction_bits); }
  Bits infinity() const { return low_bits(exponent_bits) << fraction_bits; }
};

FloatFormat format_of(Type type) {
  switch (type.kind) {
    case Type::bfloat:
      return {8, 7};
    case Type::tf32:
      return {8, 10, 13};
    case Type::e4m3:
      return {4, 3};
    case Type::e5m2:
      return {5, 2};
    default:
      return type.bits == 16 ? FloatFormat{5, 10} : type.bits == 32 ? FloatFormat{8, 23} : FloatFormat{11, 52};
  }
}

double power_of_two(int exponent) { return as_f64(static_cast<Bits>(exponent + 1023) << 52); }

double widen_any(Bits bits, Type type) {
  if (type == f32) return as_f32(bits);
  if (type == f64) return as_f64(bits);
  const FloatFormat format = format_of(type);
  bits >>= format.padding_bits;
  const Bits magnitude = bits & (format.sign() - 1);
  const int exponent = static_cast<int>(magnitude >> format.fraction_bits);
  const Bits significand = (bits & low_bits(format.fraction_bits)) | Bits{exponent != 0} << format.fraction_bits;
  double value =
      static_cast<double>(significand) * power_of_two(std::max(exponent, 1) - format.bias() - format.fraction_bits);
  // e4m3 has no infinity, and only its last pattern is a NaN.
  if (magnitude >= (type.kind == Type::e4m3 ? format.sign() - 1 : format.infinity())) {
    using Limits = std::numeric_limits<double>;
    value = magnitude == format.infinity() ? Limits::infinity() : Limits::quiet_NaN();
  }
  return (bits & format.sign()) != 0 ? -value : value;
}

Bits narrow_any(double value, Type type, Rounding rounding, bool finite) {
  if (type == f64) return bits_of(value);
  const FloatFormat format = format_of(type);
  if (std::isnan(value)) return (format.sign() - 1) << format.padding_bits;
  if (type == f32 && rounding == Rounding::nearest_even && !finite) return bits_of(static_cast<float>(value));
  const bool negative = std::signbit(value);
  const Bits largest = type.kind == Type::e4m3 ? format.sign() - 2 : format.infinity() - 1;
  Bits magnitude = format.infinity();
  if (!std::isinf(value)) {
    const int exponent = std::max(static_cast<int>(bits_of(value) >> 52 & 0x7FF) - 1023, 1 - format.bias());
    const double significand = round_to_integer(value * power_of_two(format.fraction_bits - exponent), rounding);
    // A significand that was rounded up to the next power of two carries into the exponent.
    magnitude = (static_cast<Bits>(exponent + format.bias() - 1) << format.fraction_bits) +
                static_cast<Bits>(std::abs(significand));
    finite = finite || rounding == Rounding::toward_zero || rounding == (negative ? Rounding::up : Rounding::down);
  }
  if (magnitude > largest || std::isinf(value)) magnitude = finite ? largest : largest + 1;
  return (magnitude | (negative ? format.sign() : 0)) << format.padding_bits;
}

bool is_half(Type type) { return type.kind == Type::ieee && type.bits == 16; }

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  using enum Type::Kind;
  static const std::map<std::string_view, Type> types = {{"pred", pred},
                                                         {"b8", {untyped, 8}},
                                                         {"b16", {untyped, 16}},
                                                         {"b32", {untyped, 32}},
                                                         {"b64", {untyped, 64}},
                                                         {"u8", {unsigned_integer, 8}},
                                                         {"u16", {unsigned_integer, 16}},
                                                         {"u32", u32},
                                                         {"u64", u64},
                                                         {"s8", {signed_integer, 8}},
                                                         {"s16", {signed_integer, 16}},
                                                         {"s32", s32},
                                                         {"s64", {signed_integer, 64}},
                                                         {"u16x2", {unsigned_integer, 16, 2}},
                                                         {"s16x2", {signed_integer, 16, 2}},
                                                         {"f16", f16},
                                                         {"f16x2", {ieee, 16, 2}},
                                                         {"f32", f32},
                                                         {"f64", f64},
                                                         {"bf16", {bfloat, 16}},
                                                         {"bf16x2", {bfloat, 16, 2}},
                                                         {"tf32", {tf32, 32}},
                                                         {"e4m3", {e4m3, 8}},
                                                         {"e4m3x2", {e4m3, 8, 2}},
                                                         {"e5m2", {e5m2, 8}},
                                                         {"e5m2x2", {e5m2, 8, 2}}};
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

double round_to_integer(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::nearest_even:
      return std::rint(value);
    case Rounding::toward_zero:
      return std::trunc(value);
    case Rounding::down:
      return std::floor(value);
    case Rounding::up:
      return std::ceil(value);
    default:
      return std::round(value);
  }
}

// Half precision is by far the commonest narrow type, so these two have a copy in which its format is a constant.
[[gnu::flatten]] double widen(Bits bits, Type type) {
  return is_half(type) ? widen_any(bits, f16) : widen_any(bits, type);
}

[[gnu::flatten]] Bits narrow(double value, Type type, Rounding rounding, bool finite) {
  return is_half(type) ? narrow_any(value, f16, rounding, finite) : narrow_any(value, type, rounding, finite);
}

}  // namespace warpfit::ptx
