// One warp's product, written in several ways for check_layouts.py to compare. Matrices are row-major and dense.
#include <cuda_pipeline.h>
#include <mma.h>

#include "gemm/matrix_instruction.cuh"

// The toolkit decides which lane holds what, and ptxas writes that out as addresses.
extern "C" __global__ void toolkit_m8n8k4(const double* a, const double* b, double* c) {
  namespace wmma = nvcuda::wmma;
  wmma::fragment<wmma::matrix_a, 8, 8, 4, double, wmma::row_major> a_part;
  wmma::fragment<wmma::matrix_b, 8, 8, 4, double, wmma::row_major> b_part;
  wmma::fragment<wmma::accumulator, 8, 8, 4, double> c_part;
  wmma::load_matrix_sync(a_part, a, 4);
  wmma::load_matrix_sync(b_part, b, 8);
  wmma::load_matrix_sync(c_part, c, 8, wmma::mem_row_major);
  wmma::mma_sync(c_part, a_part, b_part, c_part);
  wmma::store_matrix_sync(c, c_part, 8, wmma::mem_row_major);
}

// The others follow the comments in matrix_instruction.cuh. FAULT swaps two values, to show that the check can fail.
extern "C" __global__ void our_m8n8k4(const double* a, const double* b, double* c) {
  const int g = lane_index() / 4;
  const int t = lane_index() % 4;
  double c0 = c[8 * g + 2 * t + FAULT];
  double c1 = c[8 * g + 2 * t + 1 - FAULT];
  mma_m8n8k4(c0, c1, a[4 * g + t], b[8 * t + g]);
  c[8 * g + 2 * t + FAULT] = c0;
  c[8 * g + 2 * t + 1 - FAULT] = c1;
}

template <int K>
__device__ void our_m16n8(const double* a, const double* b, double* c) {
  const int g = lane_index() / 4;
  const int t = lane_index() % 4;
  Pack<double, 2> a_part[K];
  double b_part[K];
  double c_part[2][2];
  for (int v = 0; v < K; ++v) {
    for (int h = 0; h < 2; ++h) a_part[v].at[h ^ FAULT] = a[4 * K * (g + 8 * h) + t + 4 * v];
    b_part[v] = b[8 * (t + 4 * v) + g];
  }
  for (int i = 0; i < 4; ++i) c_part[i / 2][i % 2] = c[8 * (g + 8 * (i / 2)) + 2 * t + i % 2];
  mma_m16n8(c_part[0][0], c_part[0][1], c_part[1][0], c_part[1][1], a_part, b_part);
  for (int i = 0; i < 4; ++i) c[8 * (g + 8 * (i / 2)) + 2 * t + i % 2] = c_part[i / 2][i % 2];
}

extern "C" __global__ void our_m16n8k4(const double* a, const double* b, double* c) { our_m16n8<1>(a, b, c); }
extern "C" __global__ void our_m16n8k8(const double* a, const double* b, double* c) { our_m16n8<2>(a, b, c); }
extern "C" __global__ void our_m16n8k16(const double* a, const double* b, double* c) { our_m16n8<4>(a, b, c); }

// Two asynchronous copies, of which one is waited for.
template <int Count>
__device__ void copies(float* data, bool ours) {
  __shared__ Pack<float, Count> staged[2];
  for (int i = 0; i < 2; ++i) {
    if (ours) {
      start_copy<Count>(staged[i].at, data + 4 * i);
      commit_copies();
    } else {
      __pipeline_memcpy_async(staged[i].at, data + 4 * i, sizeof(staged[i]));
      __pipeline_commit();
    }
  }
  ours ? wait_for_copies<1 - FAULT>() : __pipeline_wait_prior(1);
  data[8] = staged[0].at[0];
}

extern "C" __global__ void toolkit_copies(float* data) {
  copies<1>(data, false);
  copies<2>(data, false);
  copies<4>(data, false);
}

extern "C" __global__ void our_copies(float* data) {
  copies<1>(data, true);
  copies<2>(data, true);
  copies<4>(data, true);
}
