// Column-major matrices as the BLAS sees them, and the operations on them that the built-ins do.
#pragma once

#include <cstdint>
#include <limits>

#include "variants/common/schedule.hpp"

namespace warpfit {

// op(X): `rows` and `columns` are those after any transposing.
struct Matrix {
  Address first;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t ld = 0;
  bool transposed = false;
  std::int64_t batch = 1;  // This many matrices lie one after another. Only a single one can be cut into parts.

  std::int64_t row_stride() const { return transposed ? ld : 1; }
  std::int64_t column_stride() const { return transposed ? 1 : ld; }
  std::int64_t stored_rows() const { return transposed ? columns : rows; }
  std::int64_t stored_columns() const { return transposed ? rows : columns; }
  std::int64_t batch_stride() const { return ld * stored_columns(); }
  std::int64_t stored_elements() const { return batch_stride() * batch; }

  Address at(std::int64_t row, std::int64_t column) const {
    return first + (row * row_stride() + column * column_stride());
  }
  Matrix transpose() const { return {first, columns, rows, ld, !transposed, batch}; }
  Matrix some_rows(std::int64_t from, std::int64_t end) const {
    return {at(from, 0), end - from, columns, ld, transposed};
  }
  Matrix some_columns(std::int64_t from, std::int64_t end) const {
    return {at(0, from), rows, end - from, ld, transposed};
  }
};

// The elements with lowest <= row - column <= highest.
struct Band {
  static constexpr int far = std::numeric_limits<int>::max() / 2;

  int lowest = -far;
  int highest = far;

  bool is_whole() const { return lowest == -far && highest == far; }
};

// C = alpha A B + beta C, within a band of C. C is never transposed.
struct Product {
  Matrix a;
  Matrix b;
  Matrix c;
  double alpha = 1;
  double beta = 0;
  Band band;

  Product some_columns(std::int64_t from, std::int64_t end) const {
    return {a, b.some_columns(from, end), c.some_columns(from, end), alpha, beta, band};
  }
};

// A X = alpha B, or X A = alpha B on the right. X replaces B.
struct TriangularSolve {
  Matrix a;
  Matrix b;
  double alpha = 1;
  bool right = false;
  bool upper = false;  // The triangle in which A is stored, before any transposing.
  bool unit_diagonal = false;
};

}  // namespace warpfit
