#include "verify/compare_kernel.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

namespace warpfit {
namespace {

// One source serves CUDA, HIP and OpenCL. It uses no header, atomic or barrier, so that every driver can build it.
constexpr const char* compare_kernel_source = R"(
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel
#define FUNCTION
#define GLOBAL __global
#define BLOCK get_group_id(0)
#define THREAD get_local_id(0)
#define THREADS get_local_size(0)
typedef ulong Wide;
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_DOUBLE
#endif
#else
#define KERNEL extern "C" __global__
#define FUNCTION static __device__
#define GLOBAL
#define BLOCK blockIdx.x
#define THREAD threadIdx.x
#define THREADS blockDim.x
#define HAS_DOUBLE
typedef unsigned long long Wide;
#endif

enum { EXACT, HALF, BRAIN_FLOAT, SINGLE, DOUBLE, FIXED_POINT, SIGNED, UNSIGNED };

// As in FieldTolerance: the bits of doubles for DOUBLE, a whole atol for integers, and otherwise the bits of floats.
typedef struct { Wide rtol, atol, typical, typical_change, rounding, noise; } Bounds;

FUNCTION Wide load_bits(GLOBAL const unsigned char* at, int width) {
  if (width == 4) return *(GLOBAL const unsigned*)at;
  if (width == 8) return *(GLOBAL const Wide*)at;
  if (width == 2) return *(GLOBAL const unsigned short*)at;
  return *at;
}

FUNCTION float float_of(Wide wide, int kind) {
  if (kind == FIXED_POINT) return (float)wide;
  union { unsigned bits; float value; } word;
  word.bits = (unsigned)wide;
  if (kind == BRAIN_FLOAT) word.bits <<= 16;
  if (kind != HALF) return word.value;
  const unsigned sign = word.bits >> 15, exponent = (word.bits >> 10) & 31, mantissa = word.bits & 1023;
  if (exponent == 0) return (sign ? -1.0f : 1.0f) * (float)mantissa * 5.9604644775390625e-8f;
  word.bits = sign << 31 | (exponent == 31 ? 255 : exponent + 112) << 23 | mantissa << 13;
  return word.value;
}

// The margin covers this arithmetic's rounding, and the bounds on `allowed` its overflow and flushing to zero.
// Every comparison with NaN is false.
#define MAGNITUDE(x) ((x) < 0 ? -(x) : (x))
#define AT_LEAST(x, least) ((x) < (least) ? (least) : (x))
#define CLEARLY_CLOSE(Real, convert, smallest, largest)                                            \
  const Real value = convert(got, kind), wanted = convert(expected, kind);                         \
  const Real rtol = convert(bounds.rtol, SINGLE), noise = convert(bounds.noise, SINGLE);           \
  const Real scale = AT_LEAST(MAGNITUDE(wanted), convert(bounds.typical, SINGLE));                 \
  Real allowed = rtol * scale;                                                                     \
  if (bounds.rounding != 0) {                                                                      \
    const Real before = convert(start, kind);                                                      \
    const Real change = AT_LEAST(MAGNITUDE(wanted - before), convert(bounds.typical_change, SINGLE)); \
    Real in_place = noise * scale;                                                                 \
    if (value != before) in_place += rtol * change + convert(bounds.rounding, SINGLE) * scale;     \
    if (in_place < allowed) allowed = in_place;                                                    \
  }                                                                                                \
  allowed = (convert(bounds.atol, SINGLE) + allowed) * 0.999f;                                     \
  return allowed > smallest && allowed < largest && value - wanted <= allowed && wanted - value <= allowed;

FUNCTION int close_as_floats(Wide got, Wide expected, Wide start, int kind, Bounds bounds) {
  CLEARLY_CLOSE(float, float_of, 1e-32f, 1e38f)
}

// With its sign bit flipped, a signed number orders as an unsigned one does.
FUNCTION int close_as_integers(Wide got, Wide expected, int width, int kind, Bounds bounds) {
  const Wide sign = kind == SIGNED ? (Wide)1 << (8 * width - 1) : 0;
  const Wide a = got ^ sign, b = expected ^ sign;
  return (a > b ? a - b : b - a) <= bounds.atol;
}

#ifdef HAS_DOUBLE
FUNCTION double double_of(Wide bits, int kind) {
  union { Wide bits; double value; } word;
  word.bits = bits;
  return word.value;
}
#endif

FUNCTION int close_as_doubles(Wide got, Wide expected, Wide start, int kind, Bounds bounds) {
#ifdef HAS_DOUBLE
  CLEARLY_CLOSE(double, double_of, 1e-300, 1e308)
#else
  return 0;
#endif
}

// Each element has `run` numbers of `width` bytes, at first + element * stride. A block takes one tile of numbers.
KERNEL void warpfit_compare(GLOBAL const unsigned char* got, GLOBAL const unsigned char* expected,
                            GLOBAL const unsigned char* start, GLOBAL unsigned char* marks, Wide first, Wide stride,
                            Wide run, Wide numbers, Wide tile, int width, int kind, Wide got_shift, Wide rtol,
                            Wide atol, Wide typical, Wide typical_change, Wide rounding, Wide noise) {
  const Bounds bounds = {rtol, atol, typical, typical_change, rounding, noise};
  const Wide begin = BLOCK * tile, end = begin + tile < numbers ? begin + tile : numbers;
  const int is_dense = stride == run * width;
  int doubtful = 0;
  for (Wide i = begin + THREAD; i < end; i += THREADS) {
    const Wide at = first + (is_dense ? i * width : i / run * stride + i % run * width);
    const Wide a = load_bits(got + got_shift + at, width), b = load_bits(expected + at, width);
    if (a == b) continue;
    const Wide before = rounding != 0 ? load_bits(start + at, width) : 0;
    if (kind == EXACT) doubtful = 1;
    else if (kind == SIGNED || kind == UNSIGNED) doubtful |= !close_as_integers(a, b, width, kind, bounds);
    else if (kind == DOUBLE) doubtful |= !close_as_doubles(a, b, before, kind, bounds);
    else doubtful |= !close_as_floats(a, b, before, kind, bounds);
  }
  if (doubtful) marks[BLOCK] = 1;
}
)";

constexpr const char* compare_kernel_name = "warpfit_compare";

// As in the kernel.
enum class NumberKind : std::uint8_t {
  exact,
  half,
  brain_float,
  single,
  double_precision,
  fixed_point,
  signed_integer,
  unsigned_integer
};

// Enough blocks to fill any GPU, while their marks stay a small download.
constexpr std::size_t most_compare_tiles = 4096;
constexpr std::size_t least_tile_bytes = 16384;

// On a processor, one thread walks a tile in the order of memory.
std::int64_t compare_threads(const DeviceInfo& device) {
  return device.identity.is_cpu ? 1 : std::min<std::int64_t>({256, device.max_threads, device.max_block[0]});
}

NumberKind kind_of_number(ElementType type, const FieldTolerance& tolerance) {
  if (tolerance.is_exact()) return NumberKind::exact;
  switch (type) {
    case ElementType::f16:
      return NumberKind::half;
    case ElementType::bf16:
      return NumberKind::brain_float;
    case ElementType::f32:
      return NumberKind::single;
    case ElementType::f64:
      return NumberKind::double_precision;
    case ElementType::i8:
    case ElementType::i16:
    case ElementType::i32:
    case ElementType::i64:
      return NumberKind::signed_integer;
    default:
      return type == ElementType::u64 && tolerance.rtol > 0 ? NumberKind::fixed_point : NumberKind::unsigned_integer;
  }
}

// A bound that is too small or too large for a float is lowered, which can only leave more for the host to judge.
std::uint64_t bound_bits(double bound, NumberKind kind) {
  if (kind == NumberKind::double_precision) return std::bit_cast<std::uint64_t>(bound);
  if (kind == NumberKind::signed_integer || kind == NumberKind::unsigned_integer)
    return static_cast<std::uint64_t>(std::min(bound, 0x1p63));
  using Limits = std::numeric_limits<float>;
  return std::bit_cast<std::uint32_t>(
      bound < Limits::min() ? 0.0F : static_cast<float>(std::min<double>(bound, Limits::max())));
}

}  // namespace

Program compare_program(Language language) {
  return {.language = language,
          .source = {language == Language::opencl ? "compare.cl" : "compare.cu", compare_kernel_source},
          .kernels = {compare_kernel_name}};
}

CompareKernel::CompareKernel(Device& device, Module& module)
    : kernel_(module.kernel(compare_kernel_name)),
      threads_(compare_threads(device.info())),
      marks_(device.allocate(most_compare_tiles)) {}

std::vector<ElementRange> CompareKernel::doubtful_tiles(Stream& stream, const ComparedPointers& buffers,
                                                        const Segment& segment,
                                                        std::span<const FieldTolerance> tolerances) {
  if (segment.count == 0) return {};
  const std::size_t got_shift = buffers.got_shift;
  const std::size_t stride = segment.element.size;
  const std::size_t tile = std::max((segment.count - 1) / most_compare_tiles, (least_tile_bytes - 1) / stride) + 1;
  std::vector<std::uint8_t> marks((segment.count - 1) / tile + 1);

  const auto queue = [&](std::size_t offset, std::size_t bytes, ElementType type, const FieldTolerance& tolerance) {
    const std::uint64_t first = segment.offset + offset;
    const std::size_t aligned = std::size_t{1}
                                << std::countr_zero(first | got_shift | stride | bytes | sizeof(std::uint64_t));
    // A GPU cannot load a float that a packed struct leaves unaligned, so such a field is screened bit for bit.
    const NumberKind kind = aligned < size_of(type) ? NumberKind::exact : kind_of_number(type, tolerance);
    const std::size_t width = kind == NumberKind::exact ? aligned : size_of(type);
    const std::uint64_t run = bytes / width;
    launch(stream, kernel_, {.grid = {std::ssize(marks), 1, 1}, .block = {threads_, 1, 1}},
           DevicePointer{buffers.got.address - got_shift}, buffers.expected, buffers.start, marks_->pointer(), first,
           std::uint64_t{stride}, run, std::uint64_t{segment.count * run}, std::uint64_t{tile * run},
           static_cast<int>(width), static_cast<int>(kind), std::uint64_t{got_shift}, bound_bits(tolerance.rtol, kind),
           bound_bits(tolerance.atol, kind), bound_bits(tolerance.typical, kind),
           bound_bits(tolerance.typical_change, kind), bound_bits(tolerance.rounding, kind),
           bound_bits(tolerance.noise, kind));
  };

  stream.fill(marks_->pointer(), 0, marks.size());
  const std::vector<Field>& fields = segment.element.fields;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::size_t first = i;
    const auto end_of = [&fields](std::size_t index) {
      return fields[index].offset + fields[index].count * size_of(fields[index].type);
    };
    // Neighbouring fields that must be equal are one run of bytes.
    while (i + 1 < fields.size() && tolerances[i].is_exact() && tolerances[i + 1].is_exact() &&
           end_of(i) == fields[i + 1].offset) {
      ++i;
    }
    queue(fields[first].offset, end_of(i) - fields[first].offset, fields[first].type, tolerances[first]);
  }
  stream.download(marks.data(), marks_->pointer(), marks.size());
  stream.synchronize();

  std::vector<ElementRange> doubtful;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if (marks[i] != 0) doubtful.push_back({i * tile, std::min(tile, segment.count - i * tile)});
  }
  return doubtful;
}

}  // namespace warpfit
