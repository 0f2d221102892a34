// The FP64 matrix instructions of NVIDIA's tensor cores and AMD's matrix cores. Every lane of the warp must call them.
//
// The cpu device's host compiler has neither, and gets the same exchange of values through shuffles.
#pragma once

#include "common/portable.cuh"

#if WARPFIT_WARP_SIZE == 32

// C += A B, where A is 8 x 4 and B is 4 x 8. Lane 4g + t holds A(g, t), B(t, g), and C(g, 2t) and C(g, 2t + 1).
WARPFIT_INLINE void mma_m8n8k4(double& c0, double& c1, double a, double b) {
#if defined(WARPFIT_CPU)
  const int g = lane_index() / 4;
  const int t = lane_index() % 4;
  for (int k = 0; k < 4; ++k) {
    const double left = shuffle(a, 4 * g + k);
    c0 += left * shuffle(b, 4 * (2 * t) + k);
    c1 += left * shuffle(b, 4 * (2 * t + 1) + k);
  }
#else
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(c0), "+d"(c1)
               : "d"(a), "d"(b));
#endif
}

// C += A B, where A is 16 x 4K and B is 4K x 8, made of the instruction above. Lane 4g + t holds
// A(g + 8h, t + 4v) in a[v].at[h], B(t + 4v, g) in b[v], and C(g + 8h, 2t + e) in c<h><e>.
template <int K>
WARPFIT_INLINE void mma_m16n8_in_parts(double& c00, double& c01, double& c10, double& c11,
                                       const Pack<double, 2> (&a)[K], const double (&b)[K]) {
#pragma unroll
  for (int v = 0; v < K; ++v) {
    mma_m8n8k4(c00, c01, a[v].at[0], b[v]);
    mma_m8n8k4(c10, c11, a[v].at[1], b[v]);
  }
}

// The same as one instruction, from sm_90 on.
template <int K>
WARPFIT_INLINE void mma_m16n8(double& c00, double& c01, double& c10, double& c11, const Pack<double, 2> (&a)[K],
                              const double (&b)[K]) {
#if !defined(WARPFIT_CPU) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if constexpr (K == 1) {
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+d"(c00), "+d"(c01), "+d"(c10), "+d"(c11)
                 : "d"(a[0].at[0]), "d"(a[0].at[1]), "d"(b[0]));
  } else if constexpr (K == 2) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+d"(c00), "+d"(c01), "+d"(c10), "+d"(c11)
        : "d"(a[0].at[0]), "d"(a[0].at[1]), "d"(a[1].at[0]), "d"(a[1].at[1]), "d"(b[0]), "d"(b[1]));
  } else {
    static_assert(K == 4, "the instruction's k is 4, 8 or 16");
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7, %8, %9, %10, %11}, "
        "{%12, %13, %14, %15}, {%0, %1, %2, %3};"
        : "+d"(c00), "+d"(c01), "+d"(c10), "+d"(c11)
        : "d"(a[0].at[0]), "d"(a[0].at[1]), "d"(a[1].at[0]), "d"(a[1].at[1]), "d"(a[2].at[0]), "d"(a[2].at[1]),
          "d"(a[3].at[0]), "d"(a[3].at[1]), "d"(b[0]), "d"(b[1]), "d"(b[2]), "d"(b[3]));
  }
#else
  mma_m16n8_in_parts(c00, c01, c10, c11, a, b);
#endif
}

#else

// The compiler keeps a value in the matrix cores' own registers across a loop only if it is a vector.
#if defined(WARPFIT_CPU)
using MfmaSums = double[4];
#else
using MfmaSums = double __attribute__((ext_vector_type(4)));
#endif

// C += A B, where A is 16 x 4 and B is 4 x 16. Lane 16q + r holds A(r, q), B(q, r), and C(4e + q, r) in c[e].
WARPFIT_INLINE void mfma_m16n16k4(MfmaSums& c, double a, double b) {
#if defined(WARPFIT_CPU)
  const int q = lane_index() / 16;
  const int r = lane_index() % 16;
  for (int k = 0; k < 4; ++k) {
    const double right = shuffle(b, 16 * k + r);
    for (int e = 0; e < 4; ++e) c[e] += shuffle(a, 16 * k + 4 * e + q) * right;
  }
#else
  c = __builtin_amdgcn_mfma_f64_16x16x4f64(a, b, c, 0, 0, 0);
#endif
}

#endif
