// The tensor-core instructions: mma, wmma, ldmatrix, stmatrix and movmatrix. All 32 lanes must reach each of them
// together.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <span>

#include "backends/cpu/ptx/decoder.hpp"

namespace warpfit::ptx {

// A matrix that is spread over registers of the whole warp.
struct Fragment {
  Type type;
  unsigned rows = 0;
  unsigned columns = 0;
  std::vector<Register> registers;
  // For each lane, register and element within the register, in that order: its row * columns + its column.
  std::vector<std::uint16_t> places;

  unsigned per_register() const { return std::max(32U / type.bits, 1U); }
};

// One for a load or a store. For a product: D, A, B and C.
struct MatrixOperands {
  std::vector<Fragment> fragments;
};

namespace {

// The largest is A of m32n8k16 and of m16n8k32.
constexpr std::size_t max_matrix_elements = 512;
// As bits, row after row.
using Matrix = std::array<Bits, max_matrix_elements>;

struct MatrixShape {
  unsigned m = 0, n = 0, k = 0;
};

enum class Role : std::uint8_t { a, b, accumulator };

Matrix gather(const Warp& warp, const Fragment& fragment) {
  Matrix matrix;
  const unsigned elements = fragment.per_register();
  auto place = fragment.places.begin();
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (const Register row : fragment.registers) {
      for (unsigned i = 0; i < elements; ++i) matrix[*place++] = warp.row(row)[lane] >> i * fragment.type.bits;
    }
  }
  return matrix;
}

void scatter(Warp& warp, const Fragment& fragment, const Matrix& matrix) {
  const unsigned elements = fragment.per_register();
  auto place = fragment.places.begin();
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (const Register row : fragment.registers) {
      Bits packed = 0;
      for (unsigned i = 0; i < elements; ++i)
        packed |= (matrix[*place++] & low_bits(fragment.type.bits)) << i * fragment.type.bits;
      warp.row(row)[lane] = packed;
    }
  }
}

const std::vector<Fragment>& fragments_for_warp(const Warp& warp, const Instruction& instruction, Lanes lanes) {
  if (lanes != all_lanes)
    warp.fail(instruction, first_lane(lanes), "a matrix instruction needs all 32 lanes of its warp");
  return instruction.matrices->fragments;
}

// Products are summed in double precision and in the order of k. PTX leaves both to the machine for narrower types.
void multiply_matrices(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const std::vector<Fragment>& fragments = fragments_for_warp(warp, instruction, lanes);
  const auto numbers = [&](const Fragment& fragment) {
    const Type type = fragment.type;
    Matrix matrix = gather(warp, fragment);
    for (Bits& bits : std::span(matrix).first(type == f64 ? 0 : fragment.rows * fragment.columns)) {
      bits = bits_of(type.is_float() ? widen(bits, type)
                                     : static_cast<double>(static_cast<std::int64_t>(type.extend(bits))));
    }
    return matrix;
  };
  const Fragment& result = fragments[0];
  const Matrix a = numbers(fragments[1]);
  const Matrix b = numbers(fragments[2]);
  Matrix sums = numbers(fragments[3]);
  const unsigned depth = fragments[1].columns;
  for (unsigned place = 0; place < result.rows * result.columns; ++place) {
    const Bits* row = &a[place / result.columns * depth];
    const Bits* column = &b[place % result.columns];
    double sum = as_f64(sums[place]);
    for (unsigned k = 0; k < depth; ++k) sum = std::fma(as_f64(row[k]), as_f64(column[k * result.columns]), sum);
    if (instruction.mode.finite) sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
    sums[place] = result.type.is_float() ? narrow(sum, result.type) : static_cast<Bits>(static_cast<std::int64_t>(sum));
  }
  scatter(warp, result, sums);
}

enum TransferOption : std::uint8_t { stores_matrix = 1, column_major = 2, row_for_each_lane = 4 };

// In wmma, the rows or columns lie a stride apart, which is the second source. In ldmatrix, each lane points to a row.
void transfer_matrix(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Fragment& fragment = fragments_for_warp(warp, instruction, lanes).front();
  const bool stores = (instruction.mode.choice & stores_matrix) != 0;
  const bool by_column = (instruction.mode.choice & column_major) != 0;
  const bool by_lane = (instruction.mode.choice & row_for_each_lane) != 0;
  const std::size_t bytes = fragment.type.bytes();
  const unsigned length = by_column ? fragment.rows : fragment.columns;
  const Bits stride = u32.extend(warp.row(instruction.operands[2])[0]) * bytes;
  constexpr std::size_t line_alignment = 16;
  const Locator locate(warp, instruction, length * bytes, stores, fragment.type == f64 ? bytes : line_alignment);
  Matrix matrix = stores ? gather(warp, fragment) : Matrix{};
  for (unsigned line = 0; line < (by_column ? fragment.columns : fragment.rows); ++line) {
    std::byte* memory = by_lane ? locate(line) : locate(0, line * stride);
    for (unsigned i = 0; i < length; ++i, memory += bytes) {
      Bits& element = matrix[by_column ? i * fragment.columns + line : line * fragment.columns + i];
      stores ? std::memcpy(memory, &element, bytes) : std::memcpy(&element, memory, bytes);
    }
  }
  if (!stores) scatter(warp, fragment, matrix);
}

// `place(lane, register, element)` gives the row and the column.
template <class Place>
void lay_out(Decoder& d, Fragment& fragment, Place place) {
  const std::size_t size = std::size_t{fragment.rows} * fragment.columns;
  const std::size_t held = fragment.registers.size() * fragment.per_register() * warp_size;
  d.require(fragment.type.bits >= 8 && fragment.type.count == 1 && size > 0 && size <= max_matrix_elements &&
            size <= held && held <= max_matrix_elements);
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned r = 0; r < fragment.registers.size(); ++r) {
      for (unsigned i = 0; i < fragment.per_register(); ++i) {
        const auto [row, column] = place(lane, r, i);
        d.require(row < fragment.rows && column < fragment.columns);
        fragment.places.push_back(static_cast<std::uint16_t>(row * fragment.columns + column));
      }
    }
  }
}

Fragment make_fragment(Decoder& d, MatrixShape shape, Role role, Type type, std::vector<Register> registers) {
  Fragment fragment{type, role == Role::b ? shape.k : shape.m, role == Role::a ? shape.k : shape.n,
                    std::move(registers)};
  const unsigned packed = fragment.per_register();
  const auto count = static_cast<unsigned>(fragment.registers.size());
  const bool is_wmma = d.opcode() == "wmma";
  lay_out(d, fragment, [&](unsigned lane, unsigned r, unsigned i) {
    // wmma's layout is not part of PTX, so the elements of A and B simply follow each other, and start again if there
    // is room. Kernels do index an accumulator by the hardware's order, so that has mma's.
    if (is_wmma && role != Role::accumulator) {
      const unsigned place = ((lane * count + r) * packed + i) % (fragment.rows * fragment.columns);
      return std::pair(place / fragment.columns, place % fragment.columns);
    }
    // In mma, four neighbouring lanes share a row of A, a column of B and a row of the accumulator.
    const unsigned group = lane / 4;
    const unsigned halves = shape.m / 8;
    if (role == Role::a) return std::pair(group + 8 * (r % halves), (lane % 4 + 4 * (r / halves)) * packed + i);
    if (role == Role::b) return std::pair((lane % 4 + 4 * r) * packed + i, group);
    // A lane has two neighbours in each tile of 8 x 8, and the tiles go down before they go across.
    const unsigned tile = (r * packed + i) / 2;
    return std::pair(group + 8 * (tile % halves), 8 * (tile / halves) + lane % 4 * 2 + (r * packed + i) % 2);
  });
  return fragment;
}

MatrixShape take_shape(Decoder& d) {
  MatrixShape shape;
  for (const std::string_view prefix : {"m8n", "m16n", "m32n"}) {
    const std::string word(d.take_prefixed(prefix));
    if (!word.empty()) d.require(std::sscanf(word.c_str(), "m%2un%2uk%2u", &shape.m, &shape.n, &shape.k) >= 2);
  }
  d.require(shape.m > 0 && d.take("sync"));
  d.take("aligned");
  return shape;
}

void emit_for_warp(Decoder& d, Instruction instruction, Handler run, std::vector<Fragment> fragments) {
  instruction.run = run;
  instruction.flow = Flow::exchange;
  instruction.operands.back() = d.constant(all_lanes);
  instruction.matrices = std::make_shared<MatrixOperands>(MatrixOperands{std::move(fragments)});
  d.emit(std::move(instruction));
}

void decode_matrix_product(Decoder& d) {
  const MatrixShape shape = take_shape(d);
  const int a_layout = d.take_one({"row", "col"});
  const int b_layout = d.take_one({"row", "col"});
  d.require(d.opcode() == "wmma" || (a_layout == 0 && b_layout == 1));
  d.take("rn");
  // wmma on f16 names only the accumulators' types.
  std::array types = {d.take_type(), f16, f16, d.take_type()};
  if (const auto b = d.take_optional_type()) types = {types[0], types[3], *b, d.take_type()};
  const Mode mode = {.finite = !types[0].is_float() && d.take("satfinite")};
  d.require(types[0].is_float() == types[1].is_float() && types[0].is_float() == types[2].is_float());
  emit_for_warp(d, {.mode = mode}, multiply_matrices,
                {make_fragment(d, shape, Role::accumulator, types[0], d.results()),
                 make_fragment(d, shape, Role::a, types[1], d.sources(1, types[1])),
                 make_fragment(d, shape, Role::b, types[2], d.sources(2, types[2])),
                 make_fragment(d, shape, Role::accumulator, types[3], d.sources(3, types[3]))});
}

// wmma.load.a {registers}, [address]{, stride}    wmma.store.d [address], {registers}{, stride}
void decode_wmma_transfer(Decoder& d, bool stores) {
  const int name = d.take_one({"a", "b", "c", "d"});
  const int layout = d.take_one({"row", "col"});
  d.require(name >= 0 && layout >= 0);
  const MatrixShape shape = take_shape(d);
  const Type type = d.take_type();
  const Fragment fragment =
      make_fragment(d, shape, static_cast<Role>(std::min(name, 2)), type, stores ? d.sources(1, type) : d.results());
  Instruction transfer = d.access(stores ? 0 : 1, d.take_space());
  transfer.operands[2] =
      d.operand_count() > 2 ? d.source(2) : d.constant(layout == 0 ? fragment.columns : fragment.rows);
  transfer.mode.choice = (stores ? stores_matrix : 0) | (layout == 1 ? column_major : 0);
  emit_for_warp(d, std::move(transfer), transfer_matrix, {fragment});
}

// 8 x 8 matrices of 16-bit elements, one for each register, are treated as one tall matrix.
Fragment small_matrices(Decoder& d, Type type, std::vector<Register> registers, bool transposes) {
  Fragment fragment{type, 8 * static_cast<unsigned>(registers.size()), 8, std::move(registers)};
  d.require(type.bits == 16);
  lay_out(d, fragment, [&](unsigned lane, unsigned r, unsigned i) {
    const unsigned along = lane % 4 * 2 + i;
    return transposes ? std::pair(8 * r + along, lane / 4) : std::pair(8 * r + lane / 4, along);
  });
  return fragment;
}

void move_matrix(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const std::vector<Fragment>& fragments = fragments_for_warp(warp, instruction, lanes);
  scatter(warp, fragments[0], gather(warp, fragments[1]));
}

// movmatrix d, a
void decode_transposition(Decoder& d) {
  const MatrixShape shape = take_shape(d);
  d.require(d.take("trans") && shape.m == 8 && shape.n == 8);
  const Type type = d.take_type();
  emit_for_warp(d, {}, move_matrix,
                {small_matrices(d, type, {d.result()}, true), small_matrices(d, type, {d.source(1)}, false)});
}

void decode_row_transfer(Decoder& d, bool stores) {
  const MatrixShape shape = take_shape(d);
  const int count = d.take_one({"x1", "x2", "x4"});
  const bool transposes = d.take("trans");
  d.require(count >= 0 && shape.m == 8 && shape.n == 8);
  const Fragment fragment = small_matrices(d, d.take_type(), stores ? d.sources(1) : d.results(), transposes);
  d.require(fragment.registers.size() == 1U << count);
  Instruction transfer = d.access(stores ? 0 : 1, d.take_space());
  transfer.mode.choice = (stores ? stores_matrix : 0) | row_for_each_lane;
  emit_for_warp(d, std::move(transfer), transfer_matrix, {fragment});
}

}  // namespace

bool decode_matrix(Decoder& d) {
  if (d.opcode() == "mma" || (d.opcode() == "wmma" && d.take("mma"))) {
    decode_matrix_product(d);
  } else if (d.opcode() == "wmma") {
    decode_wmma_transfer(d, d.take_one({"load", "store"}) == 1);
  } else if (d.opcode() == "movmatrix") {
    decode_transposition(d);
  } else if (d.opcode() == "ldmatrix" || d.opcode() == "stmatrix") {
    decode_row_transfer(d, d.opcode() == "stmatrix");
  } else {
    return false;
  }
  return true;
}

}  // namespace warpfit::ptx
