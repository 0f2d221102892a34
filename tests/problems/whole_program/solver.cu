// A program as its author left it: host code, Thrust, and kernels of every linkage.
#include <thrust/device_vector.h>

#include <iostream>

#include "limiter.h"

namespace hydro {

template <int ITEMS>
__global__ void flux(float* out, const float* in, int n) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS;
  for (int i = first; i < min(first + ITEMS, n - 1); ++i) out[i] = limited(in[i + 1] - in[i]);
  if (first == 0) out[n - 1] = 0;
}

}  // namespace hydro

static __global__ void damp(float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] *= DAMPING;
}

int main() {
  const int n = 1000;
  thrust::device_vector<float> in(n, 1), out(n);
  in[1] = 2;
  hydro::flux<1><<<(n + 63) / 64, 64>>>(out.data().get(), in.data().get(), n);
  damp<<<(n + 63) / 64, 64>>>(out.data().get(), n);
  std::cout << out[0] << "\n";
}
