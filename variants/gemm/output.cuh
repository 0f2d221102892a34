// Writing a product's elements to C.
#pragma once

#include "common/portable.cuh"
#include "gemm/update.cuh"

WARPFIT_INLINE bool is_written(const Update& update, int row, int column) {
  return row < update.rows && column < update.columns && row - column >= update.lowest &&
         row - column <= update.highest;
}

// A thread's sums are Rows x Columns elements of C, in runs of Chunk. RowStep and ColumnStep lie between the starts
// of two runs, and Width elements of a column may move as one access.
template <class Element, int Rows, int Columns, int Chunk, int RowStep, int ColumnStep, int Width>
class ThreadOutput {
 public:
  using Sums = Element[Columns][Rows];

  WARPFIT_INLINE ThreadOutput(Element* c, const Update& update, int row, int column)
      : update_(update), first_(c + (row + column * update.ld)), row_(row), column_(column) {}

  // The written elements form a band, so two opposite corners decide whether all of the thread's are among them.
  WARPFIT_INLINE void write(Sums& sums) const {
    if (is_written(update_, row_ + row_offset(Rows - 1), column_) &&
        is_written(update_, row_, column_ + column_offset(Columns - 1))) {
      write_interior(sums);
    } else {
      write_edge(sums);
    }
  }

 private:
  // The compiler must keep a load of C behind any earlier store to it, so columns are read several at a time. This
  // many bytes fit in the registers that the main loop has just left.
  static constexpr int bytes_read_together = 128;
  static constexpr int columns_that_fit = bytes_read_together / (Rows * int(sizeof(Element)));
  static constexpr int columns_together = columns_that_fit < 1         ? 1
                                          : columns_that_fit > Columns ? Columns
                                                                       : columns_that_fit;

  WARPFIT_INLINE static int row_offset(int i) { return i / Chunk * RowStep + i % Chunk; }
  WARPFIT_INLINE static int column_offset(int j) { return j / Chunk * ColumnStep + j % Chunk; }
  WARPFIT_INLINE Element* address(int i, int j) const { return first_ + column_offset(j) * update_.ld + row_offset(i); }
  WARPFIT_INLINE Element updated(Element product, Element old) const {
    return Element(update_.alpha) * product + Element(update_.beta) * old;
  }

  WARPFIT_INLINE void write_interior(const Sums& sums) const {
    Pack<Element, Width> old[columns_together][Rows / Width] = {};
#pragma unroll
    for (int first = 0; first < Columns; first += columns_together) {
      if (update_.beta != 0) {
#pragma unroll
        for (int j = 0; j < columns_together; ++j) {
#pragma unroll
          for (int i = 0; i < Rows; i += Width) old[j][i / Width] = load_pack<Width>(address(i, first + j));
        }
      }
#pragma unroll
      for (int j = 0; j < columns_together; ++j) {
#pragma unroll
        for (int i = 0; i < Rows; i += Width) {
          Pack<Element, Width> pack;
#pragma unroll
          for (int e = 0; e < Width; ++e) pack.at[e] = updated(sums[first + j][i + e], old[j][i / Width].at[e]);
          store_pack(address(i, first + j), pack);
        }
      }
    }
  }

  // One copy of the code serves every column. Registers cannot be indexed, so each column in turn moves to the front.
  WARPFIT_INLINE void write_edge(Sums& sums) const {
#pragma unroll 1
    for (int j = 0; j < Columns; ++j) {
      const int column = column_ + column_offset(j);
      // This column's written rows, counted from the thread's first.
      const int first = column + update_.lowest - row_;
      const int end = min(column + update_.highest + 1, update_.rows) - row_;
      const unsigned written = column < update_.columns ? max(end - first, 0) : 0;
      const unsigned read = update_.beta != 0 ? written : 0;
      Element* top = address(0, j);
      Element old[Rows];
#pragma unroll
      for (int i = 0; i < Rows; ++i) old[i] = unsigned(row_offset(i) - first) < read ? top[row_offset(i)] : Element(0);
#pragma unroll
      for (int i = 0; i < Rows; ++i) {
        const Element result = updated(sums[0][i], old[i]);
        if (unsigned(row_offset(i) - first) < written) top[row_offset(i)] = result;
#pragma unroll
        for (int later = 1; later < Columns; ++later) sums[later - 1][i] = sums[later][i];
      }
    }
  }

  Update update_;
  Element* first_;
  int row_;
  int column_;
};
