// Floating-point arithmetic. An approximate instruction, such as ex2.approx, gives the host's result, which is within
// the error that PTX allows but is not bit for bit a GPU's.
#include <algorithm>
#include <cfenv>
#include <cmath>

#include "backends/cpu/ptx/decoder.hpp"

namespace warpfit::ptx {
namespace {

struct FloatOperation {
  std::size_t sources;
  Scalar on_f32;
  Scalar on_f64;
  // Only the frequent operations have these, for statements with no modifier that changes the result.
  Handler plain_f32 = nullptr;
  Handler plain_f64 = nullptr;
};

template <class Operation>
FloatOperation rare(std::size_t sources, Operation /*operation*/) {
  return {sources, [](Mode, Bits a, Bits b, Bits c) { return bits_of(Operation{}(as_f32(a), as_f32(b), as_f32(c))); },
          [](Mode, Bits a, Bits b, Bits c) { return bits_of(Operation{}(as_f64(a), as_f64(b), as_f64(c))); }};
}

template <class Operation>
FloatOperation frequent(std::size_t sources, Operation operation) {
  FloatOperation made = rare(sources, operation);
  made.plain_f32 = lanewise<true>(
      [](Mode, Bits a, Bits b, Bits c) { return bits_of(Operation{}(as_f32(a), as_f32(b), as_f32(c))); });
  made.plain_f64 = lanewise<true>(
      [](Mode, Bits a, Bits b, Bits c) { return bits_of(Operation{}(as_f64(a), as_f64(b), as_f64(c))); });
  return made;
}

// A NaN loses to a number, and -0 is less than +0.
template <class T>
T minimum(T a, T b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

// For 16-bit types, whose product is exact in a double. An inexact sum is made odd, so that rounding it again to 16
// bits gives what one rounding would.
Bits fuse_narrow(Mode /*mode*/, Bits a, Bits b, Bits c) {
  const double product = as_f64(a) * as_f64(b);
  const double sum = product + as_f64(c);
  const double part = sum - product;
  const double error = (product - (sum - part)) + (as_f64(c) - part);
  const bool is_inexact = std::isfinite(sum) && error != 0;
  return bits_of(is_inexact && (bits_of(sum) & 1) == 0 ? std::nextafter(sum, error * HUGE_VAL) : sum);
}

const FloatOperation* find_float_operation(std::string_view name) {
  static const std::map<std::string_view, FloatOperation> operations = {
      {"add", frequent(2, [](auto a, auto b, auto) { return a + b; })},
      {"sub", frequent(2, [](auto a, auto b, auto) { return a - b; })},
      {"mul", frequent(2, [](auto a, auto b, auto) { return a * b; })},
      {"div", frequent(2, [](auto a, auto b, auto) { return a / b; })},
      {"fma", frequent(3, [](auto a, auto b, auto c) { return std::fma(a, b, c); })},
      {"neg", frequent(1, [](auto a, auto, auto) { return -a; })},
      {"abs", frequent(1, [](auto a, auto, auto) { return std::abs(a); })},
      {"min", frequent(2, [](auto a, auto b, auto) { return minimum(a, b); })},
      {"max", frequent(2, [](auto a, auto b, auto) { return -minimum(-a, -b); })},
      {"min.NaN", rare(2, [](auto a, auto b, auto) { return std::isunordered(a, b) ? a + b : minimum(a, b); })},
      {"max.NaN", rare(2, [](auto a, auto b, auto) { return std::isunordered(a, b) ? a + b : -minimum(-a, -b); })},
      {"copysign", rare(2, [](auto a, auto b, auto) { return std::copysign(b, a); })},
      {"rcp", rare(1, [](auto a, auto, auto) { return 1 / a; })},
      {"sqrt", rare(1, [](auto a, auto, auto) { return std::sqrt(a); })},
      {"rsqrt", rare(1, [](auto a, auto, auto) { return static_cast<decltype(a)>(1 / std::sqrt(double{a})); })},
      {"sin", rare(1, [](auto a, auto, auto) { return std::sin(a); })},
      {"cos", rare(1, [](auto a, auto, auto) { return std::cos(a); })},
      {"lg2", rare(1, [](auto a, auto, auto) { return std::log2(a); })},
      {"ex2", rare(1, [](auto a, auto, auto) { return std::exp2(a); })},
      {"tanh", rare(1, [](auto a, auto, auto) { return std::tanh(a); })}};
  const auto found = operations.find(name == "mad" ? "fma" : name);
  return found == operations.end() ? nullptr : &found->second;
}

// The operation is behind a pointer, so the host's compiler cannot move it across the change of rounding.
void run_modified(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Mode mode = instruction.mode;
  constexpr std::array host_modes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const bool is_directed = mode.rounding != Rounding::nearest_even;
  if (is_directed) std::fesetround(host_modes.at(static_cast<std::size_t>(mode.rounding)));
  Bits* result = warp.row(instruction.operands[0]);
  const Bits *a = warp.row(instruction.operands[1]), *b = warp.row(instruction.operands[2]),
             *c = warp.row(instruction.operands[3]);
  for_lanes(lanes, [&](unsigned i) { result[i] = apply_float(instruction.scalar, mode, a[i], b[i], c[i]); });
  if (is_directed) std::fesetround(FE_TONEAREST);
}

}  // namespace

double clamp_result(double value, Mode mode) {
  if (mode.saturate) return value > 0 ? std::min(value, 1.0) : 0.0;
  return mode.relu && value <= 0 ? 0.0 : value;
}

Bits apply_float(Scalar scalar, Mode mode, Bits a, Bits b, Bits c) {
  const Type type = mode.type;
  const auto flushed = [&](Bits bits) { return mode.flush ? flush_subnormal(bits, type) : bits; };
  if (type.bits >= 32) {
    const Bits result = flushed(scalar(mode, flushed(a), flushed(b), flushed(c)));
    return mode.saturate ? narrow(clamp_result(widen(result, type), mode), type) : result;
  }
  Bits packed = 0;
  for (unsigned shift = 0; shift < type.bits * type.count; shift += type.bits) {
    const auto wide = [&](Bits bits) { return bits_of(widen(flushed(bits >> shift), type)); };
    packed |= flushed(narrow(clamp_result(as_f64(scalar(mode, wide(a), wide(b), wide(c))), mode), type)) << shift;
  }
  return packed;
}

Scalar float_operation(std::string_view name, Type type) {
  const FloatOperation* operation = find_float_operation(name);
  if (operation == nullptr) return nullptr;
  if (type.bits == 16 && operation->sources == 3) return fuse_narrow;
  return type == f32 ? operation->on_f32 : operation->on_f64;
}

Rounding take_rounding(Decoder& d) { return static_cast<Rounding>(std::max(d.take_one({"rn", "rz", "rm", "rp"}), 0)); }

bool decode_float(Decoder& d) {
  if (!d.has_float_type() || find_float_operation(d.opcode()) == nullptr) return false;
  const std::string name = std::string(d.opcode()) + (d.take("NaN") ? ".NaN" : "");
  const FloatOperation* operation = find_float_operation(name);
  d.take_one({"approx", "full"});
  const Mode mode = {.type = d.take_type(),
                     .rounding = take_rounding(d),
                     .flush = d.take("ftz"),
                     .saturate = d.take("sat"),
                     .relu = d.take("relu")};
  const bool is_wide = mode.type == f32 || mode.type == f64;
  const bool is_nearest = mode.rounding == Rounding::nearest_even;
  d.require(operation != nullptr &&
            (is_wide ? !mode.relu : mode.type.is_float() && mode.type.bits == 16 && is_nearest));
  Handler plain = nullptr;
  if (is_wide && is_nearest && !mode.flush && !mode.saturate)
    plain = mode.type == f32 ? operation->plain_f32 : operation->plain_f64;
  d.emit_simple(plain != nullptr ? plain : run_modified, operation->sources, mode, float_operation(name, mode.type));
  return true;
}

}  // namespace warpfit::ptx
