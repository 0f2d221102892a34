// C = alpha op(A) op(B) + beta C for a batch of matrices that are small enough to lie whole in shared memory.
//
// A block takes MATRICES neighbours from the batch, which are one run of global memory. Each matrix has a team of
// threads, and each thread has THREAD_M x THREAD_N sums. The sizes and leading dimensions are constants, so every
// address is a register plus an offset, and no work is spent on padding the matrices to a tile.
#include "common/portable.cuh"

using Real = REAL;

constexpr int threads_m = (M + THREAD_M - 1) / THREAD_M;
constexpr int threads_n = (N + THREAD_N - 1) / THREAD_N;
constexpr int team_size = threads_m * threads_n;
constexpr int threads = MATRICES * team_size;

constexpr int smaller(int a, int b) { return a < b ? a : b; }
constexpr int larger(int a, int b) { return a > b ? a : b; }

// Each step of the loop takes as much of k as one access to an operand that runs along it.
constexpr int step_depth = larger(A_ALONG_K ? A_WIDTH : 1, B_ALONG_K ? B_WIDTH : 1);

// A, or B transposed: Outer x K. In shared memory its columns are as in global memory, but Pitch apart.
template <int Outer, int Ld, int Pitch, bool AlongK, int Width>
struct Operand {
  static constexpr int stored_rows = AlongK ? K : Outer;
  static constexpr int stored_columns = AlongK ? Outer : K;
  static constexpr int size = stored_columns * Pitch;
  // A block's share, rounded up to 16 bytes so that whatever follows it is aligned.
  static constexpr int block_size = (MATRICES * size + 3) / 4 * 4;

  WARPFIT_INLINE static void start_copies(Real* to, const Real* batch, long long first_matrix, int matrices) {
    constexpr unsigned packs_per_column = stored_rows / Width;
    const Real* from = batch + first_matrix * stored_columns * Ld;
#pragma unroll 4
    for (unsigned pack = threadIdx.x; pack < matrices * stored_columns * packs_per_column; pack += threads) {
      const unsigned column = pack / packs_per_column;
      const unsigned row = pack % packs_per_column * Width;
      start_copy<Width>(to + (column * Pitch + row), from + ((long long)column * Ld + row));
    }
  }
};

using OperandA = Operand<M, LDA, A_PITCH, A_ALONG_K, A_WIDTH>;
using OperandB = Operand<N, LDB, B_PITCH, B_ALONG_K, B_WIDTH>;

// A thread's Count rows or columns, in runs of Run that interleave with those of the team's other threads.
template <int Extent, int Count, int Run>
struct Share {
  static constexpr int count = Count;
  static constexpr int run = Run;
  static constexpr int sharers = (Extent + Count - 1) / Count;

  int place;

  WARPFIT_INLINE int index(int i) const { return (i / Run * sharers + place) * Run + i % Run; }
  WARPFIT_INLINE bool exists(int i) const { return Extent % Count == 0 || index(i) < Extent; }
};

// Without 16-byte runs to gain, single rows and columns keep neighbouring threads in different banks.
using Rows = Share<M, THREAD_M, smaller(THREAD_M, A_ALONG_K ? C_WIDTH : smaller(A_WIDTH, C_WIDTH))>;
using Columns = Share<N, THREAD_N, B_ALONG_K ? 1 : smaller(THREAD_N, B_WIDTH)>;

// Past the matrix's edge a thread reads its start instead. That feeds only sums which are never written.
template <bool AlongK, int Width, int Pitch, class Part>
WARPFIT_INLINE void read_step(Real (&values)[step_depth][Part::count], const Real* matrix, Part part, int first_k) {
  constexpr int outer_run = AlongK ? 1 : Part::run;
  constexpr int k_run = AlongK ? Width : 1;
#pragma unroll
  for (int i = 0; i < Part::count; i += outer_run) {
    const int outer = part.exists(i) ? part.index(i) : 0;
#pragma unroll
    for (int k = 0; k < step_depth; k += k_run) {
      const auto pack =
          load_pack<outer_run * k_run>(matrix + (AlongK ? outer * Pitch + first_k + k : (first_k + k) * Pitch + outer));
#pragma unroll
      for (int e = 0; e < outer_run * k_run; ++e) values[AlongK ? k + e : k][AlongK ? i : i + e] = pack.at[e];
    }
  }
}

extern "C" __global__ void __launch_bounds__(threads)
    small_gemm(const Real* a, const Real* b, Real* c, int batch, double alpha, double beta) {
  extern __shared__ Pack<Real, 16 / sizeof(Real)> shared[];
  Real* a_matrices = reinterpret_cast<Real*>(shared);
  Real* b_matrices = a_matrices + OperandA::block_size;

  const long long first_matrix = (long long)blockIdx.x * MATRICES;
  const int matrices = batch - first_matrix < MATRICES ? int(batch - first_matrix) : MATRICES;
  OperandA::start_copies(a_matrices, a, first_matrix, matrices);
  OperandB::start_copies(b_matrices, b, first_matrix, matrices);
  commit_copies();

  const int team = threadIdx.x / team_size;
  const Rows rows = {int(threadIdx.x % threads_m)};
  const Columns columns = {int(threadIdx.x % team_size / threads_m)};
  const auto is_written = [&](int i, int j) { return team < matrices && rows.exists(i) && columns.exists(j); };
  const auto result = [&](int i, int j) {
    return c + (((first_matrix + team) * N + columns.index(j)) * LDC + rows.index(i));
  };

  // C is read while the copies are on their way.
  Pack<Real, Rows::run> old[THREAD_N][THREAD_M / Rows::run] = {};
#if READS_C
#pragma unroll
  for (int j = 0; j < THREAD_N; ++j) {
#pragma unroll
    for (int i = 0; i < THREAD_M; i += Rows::run) {
      if (is_written(i, j)) old[j][i / Rows::run] = load_pack<Rows::run>(result(i, j));
    }
  }
#endif
  wait_for_copies<0>();
  __syncthreads();
  if (team >= matrices) return;

  Real sums[THREAD_N][THREAD_M] = {};
#pragma unroll(8 / step_depth)
  for (int first_k = 0; first_k < K; first_k += step_depth) {
    Real a_values[step_depth][THREAD_M];
    Real b_values[step_depth][THREAD_N];
    read_step<A_ALONG_K, A_WIDTH, A_PITCH>(a_values, a_matrices + team * OperandA::size, rows, first_k);
    read_step<B_ALONG_K, B_WIDTH, B_PITCH>(b_values, b_matrices + team * OperandB::size, columns, first_k);
#pragma unroll
    for (int k = 0; k < step_depth; ++k) {
#pragma unroll
      for (int j = 0; j < THREAD_N; ++j) {
#pragma unroll
        for (int i = 0; i < THREAD_M; ++i) sums[j][i] += a_values[k][i] * b_values[k][j];
      }
    }
  }

#pragma unroll
  for (int j = 0; j < THREAD_N; ++j) {
#pragma unroll
    for (int i = 0; i < THREAD_M; i += Rows::run) {
      Pack<Real, Rows::run> pack = old[j][i / Rows::run];
#pragma unroll
      for (int e = 0; e < Rows::run; ++e) pack.at[e] = Real(alpha) * sums[j][i + e] + Real(beta) * pack.at[e];
      if (is_written(i, j)) store_pack(result(i, j), pack);
    }
  }
}
