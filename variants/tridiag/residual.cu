// Screens a solution on the device: one block for each system. It sets `doubtful` unless every residual is clearly
// within what is allowed, and the host then judges the solution and describes the fault.
#include "common/portable.cuh"

constexpr int residual_threads = 128;

__global__ void screen_residuals(REAL* doubtful, const REAL* lower, const REAL* diagonal, const REAL* upper,
                                 const REAL* rhs, const REAL* x, int n, double allowed_share) {
  __shared__ double maxima[residual_threads];
  const long long first = (long long)blockIdx.x * n;

  double largest = 0;
  for (int row = threadIdx.x; row < n; row += residual_threads) largest = fmax(largest, fabs(double(x[first + row])));
  maxima[threadIdx.x] = largest;
  for (int half_width = residual_threads / 2; half_width > 0; half_width /= 2) {
    __syncthreads();
    if (int(threadIdx.x) < half_width)
      maxima[threadIdx.x] = fmax(maxima[threadIdx.x], maxima[threadIdx.x + half_width]);
  }
  __syncthreads();

  // The margin covers the difference between the host's rounding and the device's fused multiply-adds.
  const double allowed = 0.99 * allowed_share * maxima[0];
  for (int row = threadIdx.x; row < n; row += residual_threads) {
    const long long i = first + row;
    const double before = row > 0 ? double(lower[i]) * x[i - 1] : 0;
    const double after = row + 1 < n ? double(upper[i]) * x[i + 1] : 0;
    if (!(fabs(before + after + double(diagonal[i]) * x[i] - rhs[i]) <= allowed * diagonal[i])) *doubtful = 1;
  }
}
