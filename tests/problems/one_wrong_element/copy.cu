// y = x. Variant 1 gets the last element wrong. The parameter is an argument, so one binary serves them all.
__global__ void copy(float* y, const float* x, int n, int which) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + (which == 1 && i == n - 1 ? 1.0f : 0.0f);
}
