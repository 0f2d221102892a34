// The kernels of cuda_program.cu, which is built with -DSCALE=3.
#include <cooperative_groups.h>

#include <field.cuh>

#define BIAS 1

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

namespace sim {

template <class T, int UNROLL>
__global__ void blend(T* y, const T* x, const T* extra, T a, int n) {
  const int i = thread_index();
  if (i >= n) return;
  T sum = extra != nullptr ? extra[i] : 0;
#pragma unroll UNROLL
  for (int k = 0; k < 4; ++k) sum += a * x[i];
  y[i] += SCALE * sum + (BIAS > 0 ? 1 : 0);
}

}  // namespace sim

struct Step {
  Field to;
  Field from;
  double rate;
  float2 shift;
  bool flip;
};

__constant__ float weights[3];
__constant__ Field offsets;
__constant__ float unused_table[64];
__device__ unsigned calls;

__global__ void smooth(Step step) {
  const int i = thread_index();
  if (i == 0) atomicAdd(&calls, 1U);
  if (i >= step.to.count) return;
  const float* from = step.from.values + i;
  const float sum =
      weights[0] * from[-1] + weights[1] * from[0] + weights[2] * from[1] + offsets.values[i % offsets.count];
  step.to.values[i] = static_cast<float>(step.rate) * (step.flip ? -sum : sum) + step.shift.y;
}

__global__ void gather(float* to, const float* from, const int* index, int n) {
  const int i = thread_index();
  if (i < n) to[i] = from[index[i]] / 3;
}

// Only blocks of 64 threads give the right sums.
__global__ void tile_sums(float* sums, const float* x) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = x[thread_index()];
  __syncthreads();
  if (threadIdx.x != 0) return;
  float sum = 0;
  for (unsigned k = 0; k < blockDim.x; ++k) sum += tile[k];
  sums[blockIdx.x] = sum;
}

__global__ void reverse(float* y) {
  const float mine = y[thread_index()];
  cooperative_groups::this_grid().sync();
  y[gridDim.x * blockDim.x - 1 - thread_index()] = mine;
}

__global__ void clear_rows(float** rows) { rows[threadIdx.x][0] = 0; }
__global__ void clear_hidden(const unsigned long long* rows, float* mark) {
  *reinterpret_cast<float*>(rows[threadIdx.x]) = *mark = 5;
}
