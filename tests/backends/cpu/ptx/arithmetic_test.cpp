// Each arithmetic instruction on seeded operands, against the host's own types and bit-by-bit definitions. The
// emulator's helpers for widths and rounding are not used on this side.
#include <gtest/gtest.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <random>

#include "tests/backends/cpu/ptx/run_ptx.hpp"

namespace warpfit::ptx {
namespace {

using Wide = __int128;
using UnsignedWide = unsigned __int128;
using Half = _Float16;
constexpr std::size_t cases = 1024;

template <class T>
constexpr bool is_real = std::is_floating_point_v<T> || std::is_same_v<T, Half>;

template <class T>
T from_bits(Bits bits) {
  T value;
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

// Edge cases, small numbers, near ties and arbitrary bits. What lies above the type's own bits is noise.
template <class T>
Bits draw(std::mt19937_64& random) {
  const Bits top = Bits{1} << (8 * sizeof(T) - 1);
  T value = from_bits<T>(random());
  const Bits kind = random() % 8;
  if (kind == 0) value = from_bits<T>(std::array<Bits, 6>{0, 1, top, top - 1, top + 1, ~Bits{0}}[random() % 6]);
  if (kind == 1 || kind == 2) value = static_cast<T>(random() % 70);
  if (kind == 3) value = from_bits<T>(random() & ~Bits{0} << random() % (8 * sizeof(T)));
  if constexpr (is_real<T>) {
    if (kind == 4) value = static_cast<T>(std::array{HUGE_VAL, -HUGE_VAL, 0.5, -1.5, 2.5, 65520.0}[random() % 6]);
    if (kind == 5 || kind == 6) value = static_cast<T>(std::normal_distribution(0.0, 300.0)(random));
  }
  Bits bits = random();
  std::memcpy(&bits, &value, sizeof(T));
  return bits;
}

template <class T>
bool is_same_value(Bits got, T wanted) {
  const T value = from_bits<T>(got);
  if constexpr (is_real<T>) {
    if (std::isnan(static_cast<double>(wanted))) return std::isnan(static_cast<double>(value));
  }
  return std::memcmp(&value, &wanted, sizeof(T)) == 0;
}

void check_each(const std::string& code, Bits (*operand)(std::mt19937_64&),
                const std::function<bool(const ThreadValues&)>& is_right) {
  std::mt19937_64 random(2024);
  std::vector<ThreadValues> values(cases);
  for (ThreadValues& thread : values) thread = {operand(random), operand(random), operand(random), 0};
  const std::string body =
      ".reg .b64 r, a, b, c; ld.u64 a, [%values]; ld.u64 b, [%values+8]; ld.u64 c, [%values+16];\n" + code +
      "; st.u64 [%values+24], r;";
  for (const ThreadValues& v : run_kernel(kernel_text(body), values)) {
    ASSERT_TRUE(is_right(v)) << code << std::hex << " gave " << v[3] << " for " << v[0] << ", " << v[1] << ", " << v[2];
  }
}

// `code` computes r from a, b and c, which have type T.
template <class T, class Result = T, class Reference>
void check(const std::string& code, Reference reference) {
  check_each(code, draw<T>, [&](const ThreadValues& v) {
    return is_same_value(v[3],
                         static_cast<Result>(reference(from_bits<T>(v[0]), from_bits<T>(v[1]), from_bits<T>(v[2]))));
  });
}

template <class T>
std::string suffix() {
  return (is_real<T> ? ".f" : std::is_signed_v<T> ? ".s" : ".u") + std::to_string(8 * sizeof(T));
}

template <class T>
bool bit(T value, Bits index) {
  return (static_cast<Bits>(value) >> index & 1) != 0;
}

template <class T>
T clamped(Wide value) {
  return static_cast<T>(std::clamp<Wide>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

template <class T>
class IntegerInstructions : public ::testing::Test {};
using IntegerTypes =
    ::testing::Types<std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
TYPED_TEST_SUITE(IntegerInstructions, IntegerTypes);

TYPED_TEST(IntegerInstructions, ComputeWhatWiderIntegersDo) {
  using T = TypeParam;
  constexpr unsigned width = 8 * sizeof(T);
  const std::string t = suffix<T>();
  // The reference takes wide operands, so that it never overflows.
  const auto expect = [&](const std::string& code, Wide (*reference)(Wide, Wide, Wide)) { check<T>(code, reference); };
  expect("add" + t + " r, a, b", [](Wide a, Wide b, Wide) { return a + b; });
  expect("sub" + t + " r, a, b", [](Wide a, Wide b, Wide) { return a - b; });
  expect("mul.lo" + t + " r, a, b", [](Wide a, Wide b, Wide) -> Wide { return UnsignedWide(a) * b; });
  expect("mad.lo" + t + " r, a, b, c", [](Wide a, Wide b, Wide c) -> Wide { return UnsignedWide(a) * b + c; });
  expect("mul.hi" + t + " r, a, b", [](Wide a, Wide b, Wide) -> Wide { return UnsignedWide(a) * b >> width; });
  expect("mad.hi" + t + " r, a, b, c",
         [](Wide a, Wide b, Wide c) -> Wide { return (UnsignedWide(a) * b >> width) + c; });
  expect("div" + t + " r, a, b", [](Wide a, Wide b, Wide) { return b == 0 ? -1 : a / b; });
  expect("rem" + t + " r, a, b", [](Wide a, Wide b, Wide) { return b == 0 ? -1 : a % b; });
  expect("min" + t + " r, a, b", [](Wide a, Wide b, Wide) { return std::min(a, b); });
  expect("max" + t + " r, a, b", [](Wide a, Wide b, Wide) { return std::max(a, b); });
  expect("neg" + t + " r, a", [](Wide a, Wide, Wide) { return -a; });
  expect("abs" + t + " r, a", [](Wide a, Wide, Wide) { return a < 0 ? -a : a; });
  expect("sad" + t + " r, a, b, c", [](Wide a, Wide b, Wide c) { return (a < b ? b - a : a - b) + c; });
  expect("and" + t + " r, a, b; or" + t + " r, r, c; xor" + t + " r, r, a; not" + t + " r, r",
         [](Wide a, Wide b, Wide c) { return ~(((a & b) | c) ^ a); });
  expect("cnot" + t + " r, a", [](Wide a, Wide, Wide) -> Wide { return a == 0; });
  expect("and.b32 b, b, 127; shl" + t + " r, a, b",
         [](Wide a, Wide b, Wide) -> Wide { return UnsignedWide(a) << (b & 127); });
  expect("and.b32 b, b, 127; shr" + t + " r, a, b", [](Wide a, Wide b, Wide) { return a >> (b & 127); });
  expect("add.cc" + t + " r, a, b; addc" + t + " r, c, 0", [](Wide a, Wide b, Wide c) {
    using U = std::make_unsigned_t<T>;
    return c + ((Wide{static_cast<U>(a)} + static_cast<U>(b)) >> width);
  });
  expect("sub.cc" + t + " r, a, b; subc" + t + " r, c, 0", [](Wide a, Wide b, Wide c) {
    return c - (static_cast<std::make_unsigned_t<T>>(a) < static_cast<std::make_unsigned_t<T>>(b));
  });
  if constexpr (width < 64) {
    check<T, std::conditional_t<width == 16, std::int32_t, std::int64_t>>("mul.wide" + t + " r, a, b",
                                                                          [](Wide a, Wide b, Wide) { return a * b; });
  }
}

TYPED_TEST(IntegerInstructions, MoveBitsAsTheirDefinitionsSay) {
  using T = TypeParam;
  constexpr unsigned width = 8 * sizeof(T);
  const std::string t = suffix<T>();
  const std::string b = ".b" + std::to_string(width);
  const auto bit_by_bit = [&](const std::string& code, bool (*wanted)(T, T, T, unsigned)) {
    check<T>(code, [=](T x, T y, T z) {
      Bits result = 0;
      for (unsigned i = 0; i < width; ++i) result |= Bits{wanted(x, y, z, i)} << i;
      return result;
    });
  };
  bit_by_bit("brev" + b + " r, a", [](T a, T, T, unsigned i) { return bit(a, width - 1 - i); });
  bit_by_bit("lop3" + b + " r, a, b, c, 0xD6",
             [](T x, T y, T z, unsigned i) { return bit(0xD6, 4 * bit(x, i) + 2 * bit(y, i) + bit(z, i)); });
  bit_by_bit("bfe" + t + " r, a, b, c", [](T a, T from, T count, unsigned i) {
    const unsigned start = from & 255, length = count & 255;
    const bool sign = std::is_signed_v<T> && length > 0 && bit(a, std::min(start + length - 1, width - 1));
    return i < length && start + i < width ? bit(a, start + i) : sign;
  });
  bit_by_bit("not" + b + " r, a; bfi" + b + " r, a, r, b, c", [](T a, T from, T count, unsigned i) {
    const unsigned start = from & 255;
    return i >= start && i < start + (count & 255) ? bit(a, i - start) : !bit(a, i);
  });
  const auto unsigned_of = [](T a) { return static_cast<std::make_unsigned_t<T>>(a); };
  check<T, int>("popc" + b + " r, a", [&](T a, T, T) { return __builtin_popcountll(unsigned_of(a)); });
  check<T, int>("clz" + b + " r, a", [&](T a, T, T) { return std::countl_zero(unsigned_of(a)); });
  check<T, int>("bfind" + t + " r, a", [](T a, T, T) {
    int place = width - 1;
    while (place >= 0 && bit(a, place) == (std::is_signed_v<T> && bit(a, width - 1))) --place;
    return place;
  });
}

TYPED_TEST(IntegerInstructions, CompareAndConvertAsTheHostDoes) {
  using T = TypeParam;
  const std::string t = suffix<T>();
  const auto compare = [&](const std::string& name, bool (*holds)(T, T)) {
    check<T, int>("setp." + name + t + " %p0, a, b; selp.b32 r, 7, 9, %p0",
                  [=](T a, T b, T) { return holds(a, b) ? 7 : 9; });
  };
  compare("eq", [](T a, T b) { return a == b; });
  compare("ne", [](T a, T b) { return a != b; });
  compare("lt", [](T a, T b) { return a < b; });
  compare("le", [](T a, T b) { return a <= b; });
  compare("gt", [](T a, T b) { return a > b; });
  compare("ge", [](T a, T b) { return a >= b; });
  check<T, int>("setp.lt" + t + " %p0, a, b; setp.gt.and" + t +
                    " %p0|%p1, b, c, !%p0; selp.b32 r, 1, 0, %p0; @%p1 add.s32 r, r, 2",
                [](T a, T b, T c) { return a < b   ? 0
                                           : b > c ? 1
                                                   : 2; });
  check<T, int>("set.lt.u32" + t + " r, a, b", [](T a, T b, T) { return a < b ? -1 : 0; });
  const auto same = [](T a, T, T) { return a; };
  check<T, std::int64_t>("cvt.s64" + t + " r, a", same);
  check<T, int>("cvt.s8" + t + " r, a", [](T a, T, T) { return static_cast<std::int8_t>(a); });
  check<T, std::uint8_t>("cvt.sat.u8" + t + " r, a", [](T a, T, T) { return clamped<std::uint8_t>(a); });
  check<T, int>("cvt.sat.s32" + t + " r, a", [](T a, T, T) { return clamped<int>(a); });
  check<T, Half>("cvt.rn.f16" + t + " r, a", [](T a, T, T) { return static_cast<Half>(static_cast<long double>(a)); });
}

TEST(IntegerInstructions, OfThirtyTwoBitsOnly) {
  using U = std::uint32_t;
  check<int>("add.sat.s32 r, a, b", [](Wide a, Wide b, Wide) { return clamped<int>(a + b); });
  check<int>("sub.sat.s32 r, a, b", [](Wide a, Wide b, Wide) { return clamped<int>(a - b); });
  check<int>("mad24.lo.s32 r, a, b, c", [](int a, int b, int c) { return Wide{a << 8 >> 8} * (b << 8 >> 8) + c; });
  check<U>("mul24.hi.u32 r, a, b", [](U a, U b, U) { return Wide{a & 0xFFFFFF} * (b & 0xFFFFFF) >> 16; });
  check<U>("mad.lo.cc.u32 r, a, b, c; madc.hi.u32 r, a, b, 0",
           [](Wide a, Wide b, Wide c) { return (a * b + c) >> 32; });
  check<U>("shf.l.wrap.b32 r, a, a, c", [](U a, U, U c) { return std::rotl(a, static_cast<int>(c % 32)); });
  check<U>("shf.r.clamp.b32 r, a, b, c", [](U a, U b, U c) {
    return c >= 32 ? b : c == 0 ? a : a >> c | b << (32 - c);
  });
  check<U>("bmsk.wrap.b32 r, a, b", [](U a, U b, U) { return ((1U << b % 32) - 1) << a % 32; });
  check<int>("szext.wrap.s32 r, a, b",
             [](int a, int b, int) { return (b & 31) == 0 ? 0 : a << (32 - (b & 31)) >> (32 - (b & 31)); });
  check<int>("slct.s32.s32 r, a, b, c", [](int a, int b, int c) { return c >= 0 ? a : b; });
  check<int>("max.relu.s32 r, a, b", [](int a, int b, int) { return std::max({a, b, 0}); });
  check<U>("fns.b32 r, a, 0, 3", [](U a, U, U) {
    for (int dropped = 0; dropped < 2; ++dropped) a &= a - 1;
    return a == 0 ? -1 : std::countr_zero(a);
  });
  using Bytes = std::array<std::uint8_t, 4>;
  using Shorts = std::array<std::int16_t, 2>;
  check<U>("prmt.b32 r, a, b, c", [](U a, U b, U c) {
    const auto bytes = std::bit_cast<std::array<std::int8_t, 8>>(std::array{a, b});
    Bytes result{};
    for (unsigned i = 0; i < 4; ++i)
      result[i] = bit(c, 4 * i + 3) ? -(bytes[c >> 4 * i & 7] < 0) : bytes[c >> 4 * i & 7];
    return std::bit_cast<U>(result);
  });
  check<U>("dp4a.s32.u32 r, a, b, c", [](U a, U b, U c) {
    for (int i = 0; i < 4; ++i) c += static_cast<std::int8_t>(from_bits<Bytes>(a)[i]) * from_bits<Bytes>(b)[i];
    return c;
  });
  check<U>("dp2a.hi.s32.u32 r, a, b, c", [](U a, U b, U c) {
    return c + from_bits<Shorts>(a)[0] * from_bits<Bytes>(b)[2] + from_bits<Shorts>(a)[1] * from_bits<Bytes>(b)[3];
  });
  check<U>("vabsdiff4.u32.u32.u32.add r, a, b, c", [](U a, U b, U c) {
    for (int i = 0; i < 4; ++i) c += std::abs(from_bits<Bytes>(a)[i] - from_bits<Bytes>(b)[i]);
    return c;
  });
  check<U>("min.s16x2 r, a, b", [](U a, U b, U) {
    const auto x = from_bits<Shorts>(a), y = from_bits<Shorts>(b);
    return std::bit_cast<U>(Shorts{std::min(x[0], y[0]), std::min(x[1], y[1])});
  });
}

// The host's arithmetic in one of its rounding modes. Volatile values keep it between the two changes of mode.
template <class Result, class T, class Operation>
Result rounded(int mode, Operation operation, T a, T b, T c) {
  const volatile T x = a, y = b, z = c;
  std::fesetround(mode);
  const volatile Result result = static_cast<Result>(operation(x, y, z));
  std::fesetround(FE_TONEAREST);
  return result;
}

const std::array<std::pair<std::string, int>, 4> roundings = {
    {{".rn", FE_TONEAREST}, {".rz", FE_TOWARDZERO}, {".rm", FE_DOWNWARD}, {".rp", FE_UPWARD}}};

template <class T>
class FloatInstructions : public ::testing::Test {};
using FloatTypes = ::testing::Types<float, double>;
TYPED_TEST_SUITE(FloatInstructions, FloatTypes);

TYPED_TEST(FloatInstructions, RoundAsTheHostDoesInEachMode) {
  using T = TypeParam;
  for (const auto& rounding : roundings) {
    const std::string t = rounding.first + suffix<T>();
    const auto expect = [&](const std::string& code, T (*operation)(T, T, T)) {
      check<T>(code, [&](T a, T b, T c) { return rounded<T>(rounding.second, operation, a, b, c); });
    };
    expect("add" + t + " r, a, b", [](T a, T b, T) { return a + b; });
    expect("sub" + t + " r, a, b", [](T a, T b, T) { return a - b; });
    expect("mul" + t + " r, a, b", [](T a, T b, T) { return a * b; });
    expect("div" + t + " r, a, b", [](T a, T b, T) { return a / b; });
    expect("fma" + t + " r, a, b, c", [](T a, T b, T c) { return std::fma(a, b, c); });
    expect("rcp" + t + " r, a", [](T a, T, T) { return 1 / a; });
    expect("sqrt" + t + " r, a", [](T a, T, T) { return std::sqrt(a); });

    // A long double holds any 64-bit integer, so the one rounding is the last.
    const auto first = [](auto a, auto, auto) { return static_cast<long double>(a); };
    const auto convert = [&](auto a, auto b, auto c) { return rounded<T>(rounding.second, first, a, b, c); };
    check<std::int64_t, T>("cvt" + t + ".s64 r, a", convert);
    check<std::uint64_t, T>("cvt" + t + ".u64 r, a", convert);
    check<int, T>("cvt" + t + ".s32 r, a", convert);
    check<double, T>("cvt" + t + ".f64 r, a", convert);
    check<float, T>("cvt" + t + ".f32 r, a", convert);
    check<Half, T>("cvt" + t + ".f16 r, a", convert);
    check<T, Half>("cvt" + rounding.first + ".f16" + suffix<T>() + " r, a", [&](T a, T, T) {
      // The nearest half is moved by one step if it lies on the wrong side.
      const auto nearest = static_cast<Half>(a);
      const bool must_shrink = rounding.second == FE_TOWARDZERO || rounding.second == (a > 0 ? FE_DOWNWARD : FE_UPWARD);
      const T size = std::abs(static_cast<T>(nearest));
      const int step = rounding.second == FE_TONEAREST ? 0 : must_shrink ? -(size > std::abs(a)) : size < std::abs(a);
      return from_bits<Half>(std::bit_cast<std::uint16_t>(nearest) + step);
    });

    const auto whole = [&](T a) {
      return rounded<T>(rounding.second, [](T x, T, T) { return std::nearbyint(x); }, a, a, a);
    };
    const auto integer = [&](T a) { return static_cast<Wide>(std::clamp<T>(whole(a), -1e30F, 1e30F)); };
    const std::string cvt = "cvt" + rounding.first + "i";
    check<T>(cvt + suffix<T>() + suffix<T>() + " r, a", [&](T a, T, T) { return whole(a); });
    check<T, int>(cvt + ".s32" + suffix<T>() + " r, a", [&](T a, T, T) {
      return std::isnan(a) ? (sizeof(T) == 8 ? INT32_MIN : 0) : clamped<int>(integer(a));
    });
    check<T, Bits>(cvt + ".u64" + suffix<T>() + " r, a",
                   [&](T a, T, T) { return std::isnan(a) ? Bits{1} << 63 : clamped<Bits>(integer(a)); });
  }
}

TYPED_TEST(FloatInstructions, TreatSignsAndNansAsPtxSays) {
  using T = TypeParam;
  const std::string t = suffix<T>();
  check<T>("neg" + t + " r, a", [](T a, T, T) { return -a; });
  check<T>("abs" + t + " r, a", [](T a, T, T) { return std::fabs(a); });
  check<T>("copysign" + t + " r, a, b", [](T a, T b, T) { return std::signbit(a) ? -std::fabs(b) : std::fabs(b); });
  check<T>("min" + t + " r, a, b", [](T a, T b, T) {
    return std::isnan(a) ? b : std::isnan(b) ? a : a == 0 && b == 0 ? -(-a - b) : std::min(a, b);
  });
  check<T>("max" + t + " r, a, b", [](T a, T b, T) {
    return std::isnan(a) ? b : std::isnan(b) ? a : a == 0 && b == 0 ? a + b : std::max(a, b);
  });
  const auto test = [&](const std::string& code, bool (*holds)(T, T)) {
    check<T, int>(code + "; selp.b32 r, 1, 0, %p0", [=](T a, T b, T) { return holds(a, b); });
  };
  test("setp.lt" + t + " %p0, a, b", [](T a, T b) { return a < b; });
  test("setp.ne" + t + " %p0, a, b", [](T a, T b) { return std::islessgreater(a, b); });
  test("setp.neu" + t + " %p0, a, b", [](T a, T b) { return a != b; });
  test("setp.geu" + t + " %p0, a, b", [](T a, T b) { return !(a < b); });
  test("setp.nan" + t + " %p0, a, b", [](T a, T b) { return std::isnan(a) || std::isnan(b); });
  test("testp.finite" + t + " %p0, a", [](T a, T) { return std::isfinite(a); });
  test("testp.subnormal" + t + " %p0, a", [](T a, T) { return std::fpclassify(a) == FP_SUBNORMAL; });
}

TEST(FloatInstructions, FlushSaturateAndApproximate) {
  const auto flushed = [](float a) { return std::fpclassify(a) == FP_SUBNORMAL ? std::copysign(0.0F, a) : a; };
  check<float>("mul.ftz.f32 r, a, b", [&](float a, float b, float) { return flushed(flushed(a) * flushed(b)); });
  check<float>("add.sat.f32 r, a, b", [](float a, float b, float) { return a + b > 1 ? 1 : a + b > 0 ? a + b : 0; });
  check<float>("max.NaN.f32 r, a, 0f3F800000", [](float a, float, float) { return a < 1 ? 1 : a; });
  const auto near = [](const std::string& name, double (*exact)(double)) {
    check_each(name + ".approx.f32 r, a", draw<float>, [=](const ThreadValues& v) {
      const auto wanted = static_cast<float>(exact(from_bits<float>(v[0])));
      return is_same_value(v[3], wanted) ||
             std::abs(from_bits<float>(v[3]) - wanted) <= 3e-7F * std::abs(wanted) + 2e-45F;
    });
  };
  near("sin", [](double a) { return std::sin(a); });
  near("cos", [](double a) { return std::cos(a); });
  near("ex2", [](double a) { return std::pow(2, a); });
  near("lg2", [](double a) { return std::log(a) / std::log(2); });
  near("tanh", [](double a) { return std::tanh(a); });
  near("rsqrt", [](double a) { return 1 / std::sqrt(a); });
}

TEST(NarrowFloatInstructions, RoundOnce) {
  using Exact = long double;
  check<Half>("add.f16 r, a, b", [](Exact a, Exact b, Exact) { return a + b; });
  check<Half>("mul.f16 r, a, b", [](Exact a, Exact b, Exact) { return a * b; });
  check<Half>("fma.rn.f16 r, a, b, c", [](Exact a, Exact b, Exact c) { return a * b + c; });
  check<Half>("set.gtu.f16.f16 r, a, b", [](Exact a, Exact b, Exact) { return !(a <= b); });
  check<Half>("mov.b32 a, {c, a}; mov.b32 b, {c, b}; sub.f16x2 r, a, b; mov.b32 {_, r}, r",
              [](Exact a, Exact b, Exact) { return a - b; });
  check<Half, int>("mov.b32 a, {a, b}; mov.b32 c, {c, c}; set.lt.u32.f16x2 r, a, c",
                   [](Exact a, Exact b, Exact c) { return (a < c ? 0xFFFFU : 0) | (b < c ? 0xFFFF0000U : 0); });
  check<float, Half>("cvt.rn.f16x2.f32 r, a, b", [](float, float b, float) { return b; });

  // A bf16 and a tf32 are the upper bits of a float, so adding to its bits rounds them.
  using U = std::uint32_t;
  check<float>("cvt.rn.bf16.f32 r, a; cvt.f32.bf16 r, r", [](float a, float, float) {
    const U bits = std::bit_cast<U>(a);
    return std::isnan(a) ? a : std::bit_cast<float>((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000);
  });
  check<float>("cvt.rna.tf32.f32 r, a", [](float a, float, float) {
    return std::isnan(a) ? a : std::bit_cast<float>((std::bit_cast<U>(a) + 0x1000) & 0xFFFFE000);
  });
  // 1.5 * 1.0078125 is half way between two bf16 values, and a tiny addend decides.
  check<int, std::uint16_t>("fma.rn.bf16 r, 0x3FC0, 0x3F81, 0x8100", [](int, int, int) { return 0x3FC1; });
  check<int, std::uint16_t>("cvt.rn.satfinite.e4m3x2.f32 r, 1000.0, -1.5", [](int, int, int) { return 0x7EBC; });
}

}  // namespace
}  // namespace warpfit::ptx
