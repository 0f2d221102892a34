// The product that variants are checked against, summed in about twice their precision. It shares no code with them.
#include "gemm/update.cuh"

using Real = REAL;

constexpr int side = 16;

struct Sum {
  double high = 0;
  double low = 0;  // What rounding took from `high`.

  __device__ void add(float a, float b) { high += double(a) * double(b); }

  __device__ void add(double a, double b) {
    const double product = fma(a, b, 0.0);  // A plain product could be fused into the additions below.
    const double total = high + product;
    const double taken = total - high;
    low += (high - (total - taken)) + (product - taken) + fma(a, b, -product);
    high = total;
  }
};

// Blocks are side x side. Element (i, l) of op(A) is a[i * a_outer + l * a_depth], and likewise (l, j) of op(B).
// The strides lie between the matrices of a batch.
extern "C" __global__ void reference_product(const Real* a, int a_outer, int a_depth, long long a_stride, const Real* b,
                                             int b_outer, int b_depth, long long b_stride, Real* c, long long c_stride,
                                             Update update, int k) {
  __shared__ Real a_tile[side][side];
  __shared__ Real b_tile[side][side];

  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const unsigned tiles_m = (update.rows + side - 1) / side;
  const unsigned tiles_n = (update.columns + side - 1) / side;
  const long long row = blockIdx.x % tiles_m * side + x;
  const long long column = blockIdx.x / tiles_m % tiles_n * side + y;
  const long long matrix = blockIdx.x / tiles_m / tiles_n;
  a += matrix * a_stride;
  b += matrix * b_stride;
  c += matrix * c_stride;

  Sum sum;
  for (long long first = 0; first < k; first += side) {
    a_tile[y][x] = row < update.rows && first + y < k ? a[row * a_outer + (first + y) * a_depth] : Real(0);
    b_tile[y][x] = column < update.columns && first + x < k ? b[column * b_outer + (first + x) * b_depth] : Real(0);
    __syncthreads();
    for (int l = 0; l < side; ++l) sum.add(a_tile[l][x], b_tile[y][l]);
    __syncthreads();
  }

  if (row >= update.rows || column >= update.columns) return;
  if (row - column < update.lowest || row - column > update.highest) return;
  Real& result = c[row + column * update.ld];
  result = Real(update.alpha * (sum.high + sum.low) + (update.beta == 0 ? 0 : update.beta * result));
}
