// Each thread smooths a window of its own, which it keeps in registers. `rounds` is a multiple of 8.
#define TAPS 48
#define UNROLL 2

__global__ void smooth(float* y, const float* x, int n, int rounds) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float w[TAPS];
  for (int k = 0; k < TAPS; ++k) w[k] = x[(i + k) % n];
  for (int r = 0; r < rounds; r += UNROLL)
    for (int u = 0; u < UNROLL; ++u)
      for (int k = 0; k < TAPS; ++k) w[k] = 0.5f * (w[k] + w[(k + 1) % TAPS]);
  y[i] = w[0];
}
