// The least HIP program. Its host half declares the runtime itself, so that building it needs no ROCm.
#ifdef HOST_HALF
#define __global__ __attribute__((global))
#define __constant__ __attribute__((constant))

struct dim3 {
  unsigned x, y = 1, z = 1;
};
using size_t = decltype(sizeof(int));
using hipStream_t = struct Stream*;

extern "C" {
int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, hipStream_t stream = nullptr);
int hipLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared, hipStream_t stream);
int hipMalloc(void** address, size_t bytes);
int hipMemcpy(void* to, const void* from, size_t bytes, int kind);
int hipMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, int kind);
int printf(const char* format, ...);
}
#endif

__constant__ float factor;

__global__ void multiply(float* y, int n) {
#ifndef HOST_HALF
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] *= factor;
#endif
}

#ifdef HOST_HALF
int main() {
  constexpr int by_address = 4;
  const float seven = 7;
  float values[100] = {1, 2, 3};
  void* y = nullptr;
  hipMalloc(&y, sizeof(values));
  hipMemcpy(y, values, sizeof(values), by_address);
  hipMemcpyToSymbol(&factor, &seven, sizeof(seven), 0, by_address);
  multiply<<<dim3{2}, dim3{64}>>>(static_cast<float*>(y), 100);
  hipMemcpy(values, y, sizeof(values), by_address);
  printf("%g\n", values[2]);
}
#endif
