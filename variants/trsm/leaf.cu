// Solves a triangular block of at most LEAF rows for every right-hand side, in place, by substitution.
//
// The host turns every side, triangle and transpose into "lower, from the top" by choosing strides, which may be
// negative. Right-hand sides are independent, so a block takes a strip of them through the whole triangle. Each team
// of 32 lanes holds LEAF_SIDES of them in registers, lane l having rows l, l + 32, ..., and each unknown goes round by
// shuffle as soon as it is known. The triangle passes through shared memory in panels of PANEL_COLUMNS columns.
#include "common/portable.cuh"

using Real = REAL;

constexpr int threads = 256;
constexpr int lanes = 32;
constexpr int teams = threads / lanes;
constexpr int rows_held = LEAF / lanes;
constexpr int strip_sides = teams * LEAF_SIDES;
// The padding spreads the 8 columns and 4 rows that a warp stores of a transposed triangle over all banks.
constexpr int panel_pitch = LEAF + 16 / sizeof(Real);

using Unknowns = Real[rows_held][LEAF_SIDES];

struct Triangle {
  const Real* first;
  long long row_stride;
  long long column_stride;
  int order;

  WARPFIT_INLINE const Real* at(int row, int column) const {
    return first + (row * row_stride + column * column_stride);
  }
};

// A thread's share of one panel, on its way from global to shared memory. All of it is loaded before any is stored,
// and the work on the panel before lies in between. Only elements below the diagonal are read; the others are zero.
class PanelShare {
 public:
  // Neighbouring threads follow global memory.
  WARPFIT_INLINE explicit PanelShare(const Triangle& triangle) : triangle_(triangle) {
    const bool down_columns = triangle.row_stride == 1 || triangle.row_stride == -1;
    row_ = down_columns ? threadIdx.x % lanes : threadIdx.x / teams;
    column_ = down_columns ? threadIdx.x / lanes : threadIdx.x % teams;
  }

  // The panel lies among the columns of the `held`th 32 rows, or of the next 32. Earlier rows are finished.
  WARPFIT_INLINE void load(int held, int first_column) {
#pragma unroll
    for (int c = 0; c < columns_held; ++c) {
      const int column = first_column + c * teams + column_;
      const Real* from = triangle_.at(held * lanes + row_, column);
#pragma unroll
      for (int r = 0; r < rows_held; ++r) {
        if (r < held) continue;
        const int row = r * lanes + row_;
        values_[r][c] = row < triangle_.order && (r > held + 1 || column < row) ? *from : Real(0);
        from += lanes * triangle_.row_stride;
      }
    }
  }

  WARPFIT_INLINE void store(int held, Real* panel) const {
#pragma unroll
    for (int c = 0; c < columns_held; ++c) {
#pragma unroll
      for (int r = 0; r < rows_held; ++r) {
        if (r >= held) panel[(c * teams + column_) * panel_pitch + r * lanes + row_] = values_[r][c];
      }
    }
  }

 private:
  static constexpr int columns_held = PANEL_COLUMNS / teams;

  Triangle triangle_;
  int row_;
  int column_;
  Real values_[rows_held][columns_held];
};

// Where x[r][i] lies among 32 rows of the strip. `by_teams` is the order in which the unknowns are solved.
struct Place {
  int row;
  int side;
};

WARPFIT_INLINE Place by_teams(int i) { return {int(threadIdx.x % lanes), int(threadIdx.x / lanes * LEAF_SIDES + i)}; }

// With side=right the right-hand sides are neighbours in memory, and so neighbouring threads must go across them.
WARPFIT_INLINE Place in_memory(int i) {
  const unsigned index = i * threads + threadIdx.x;
  return SIDES_ADJACENT ? Place{int(index / strip_sides), int(index % strip_sides)} : by_teams(i);
}

// Moves the unknowns from one of those orders to the other, through shared memory.
template <bool ToTeams>
WARPFIT_INLINE void reorder(Unknowns& x, Real* staging) {
  if constexpr (SIDES_ADJACENT) {
    const auto slot = [](Place place) { return place.row * (strip_sides + 1) + place.side; };
#pragma unroll
    for (int r = 0; r < rows_held; ++r) {
      __syncthreads();
#pragma unroll
      for (int i = 0; i < LEAF_SIDES; ++i) staging[slot(ToTeams ? in_memory(i) : by_teams(i))] = x[r][i];
      __syncthreads();
#pragma unroll
      for (int i = 0; i < LEAF_SIDES; ++i) x[r][i] = staging[slot(ToTeams ? by_teams(i) : in_memory(i))];
    }
  }
}

// Each 32 rows are divided by their diagonal when their turn comes, which keeps divisions out of the chain from one
// unknown to the next.
WARPFIT_INLINE void substitute(Unknowns& x, PanelShare& share, Real* panel, const Real* inverse_diagonal, int order) {
  const int lane = threadIdx.x % lanes;
#pragma unroll
  for (int held = 0; held < rows_held; ++held) {
    if (held * lanes >= order) break;
    const Real scale = inverse_diagonal[held * lanes + lane];
#pragma unroll
    for (int side = 0; side < LEAF_SIDES; ++side) x[held][side] *= scale;
#pragma unroll 1
    for (int first_owner = 0; first_owner < lanes; first_owner += PANEL_COLUMNS) {
      __syncthreads();
      share.store(held, panel);
      __syncthreads();
      share.load(held, held * lanes + first_owner + PANEL_COLUMNS);
#pragma unroll(rows_held > 8 ? 2 : 4)
      for (int column = 0; column < PANEL_COLUMNS; ++column) {
        Real known[LEAF_SIDES];
#pragma unroll
        for (int side = 0; side < LEAF_SIDES; ++side) known[side] = shuffle(x[held][side], first_owner + column, lanes);
#pragma unroll
        for (int r = 0; r < rows_held; ++r) {
          if (r < held) continue;
          const Real element = panel[column * panel_pitch + r * lanes + lane];
          const Real factor = r == held ? element * scale : element;
#pragma unroll
          for (int side = 0; side < LEAF_SIDES; ++side) x[r][side] -= factor * known[side];
        }
      }
    }
  }
}

// Shared memory holds LEAF inverses of the diagonal, and then a panel or the staged right-hand sides.
extern "C" __global__ void __launch_bounds__(threads)
    solve_leaf(const Real* a, int a_row_stride, int a_column_stride, int order, int unit_diagonal, Real* b,
               int b_row_stride, int b_side_stride, int sides, double alpha) {
  extern __shared__ Real inverse_diagonal[];
  Real* panel = inverse_diagonal + LEAF;

  const int first_side = blockIdx.x * strip_sides;
  const auto exists = [&](int r, int i) {
    return r * lanes + in_memory(i).row < order && first_side + in_memory(i).side < sides;
  };
  const auto element = [&](int r, int i) {
    return b +
           ((long long)in_memory(i).row * b_row_stride + (long long)(first_side + in_memory(i).side) * b_side_stride) +
           (long long)(r * lanes) * b_row_stride;
  };

  Unknowns x;
#pragma unroll
  for (int r = 0; r < rows_held; ++r) {
#pragma unroll
    for (int i = 0; i < LEAF_SIDES; ++i) x[r][i] = exists(r, i) ? *element(r, i) : Real(0);
  }
  const Triangle triangle = {a, a_row_stride, a_column_stride, order};
  PanelShare share(triangle);
  share.load(0, 0);
  for (int row = threadIdx.x; row < LEAF; row += threads) {
    inverse_diagonal[row] = row < order && !unit_diagonal ? 1 / *triangle.at(row, row) : Real(1);
  }
  reorder<true>(x, panel);
  __syncthreads();

  substitute(x, share, panel, inverse_diagonal, order);
  reorder<false>(x, panel);
#pragma unroll
  for (int r = 0; r < rows_held; ++r) {
#pragma unroll
    for (int i = 0; i < LEAF_SIDES; ++i) {
      if (exists(r, i)) *element(r, i) = Real(alpha) * x[r][i];
    }
  }
}
