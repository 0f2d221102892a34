// The qualifiers and types of CUDA and HIP, for parsing without a vendor's headers. Nothing is compiled from this, so
// only layouts and names matter.
#pragma once

#ifdef WARPFIT_HIP_LAYOUTS
#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1
#define __HIP_PLATFORM_AMD__ 1
#undef __CUDA_ARCH__
#define WARPFIT_WIDEST_ALIGNMENT 32
#else
#define __CUDACC__ 1
#define WARPFIT_WIDEST_ALIGNMENT 16
#endif

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __forceinline__ inline
#define __align__(n) __attribute__((aligned(n)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

#include <stddef.h>
#include <stdint.h>

// clang-format off
#define WARPFIT_VECTORS(name, T) \
  struct name##1 { T x; }; \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
  struct name##3 { T x, y, z; }; \
  struct alignas(sizeof(T) < 8 ? 4 * sizeof(T) : WARPFIT_WIDEST_ALIGNMENT) name##4 { T x, y, z, w; }; \
  __host__ __device__ name##2 make_##name##2(T, T); \
  __host__ __device__ name##3 make_##name##3(T, T, T); \
  __host__ __device__ name##4 make_##name##4(T, T, T, T);
WARPFIT_VECTORS(char, signed char) WARPFIT_VECTORS(uchar, unsigned char)
WARPFIT_VECTORS(short, short) WARPFIT_VECTORS(ushort, unsigned short)
WARPFIT_VECTORS(int, int) WARPFIT_VECTORS(uint, unsigned)
WARPFIT_VECTORS(long, long) WARPFIT_VECTORS(ulong, unsigned long)
WARPFIT_VECTORS(longlong, long long) WARPFIT_VECTORS(ulonglong, unsigned long long)
WARPFIT_VECTORS(float, float) WARPFIT_VECTORS(double, double)
// clang-format on
#undef WARPFIT_VECTORS

                typedef unsigned int uint;
typedef unsigned short ushort;
typedef unsigned long ulong;
typedef struct CUstream_st* cudaStream_t;
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;

struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
constexpr int warpSize = 32;

#ifdef WARPFIT_SURVEY
// Device code may call the C library's mathematics, printf and assert.
#pragma clang force_cuda_host_device begin
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#pragma clang force_cuda_host_device end
__device__ float rsqrtf(float);
__device__ double rsqrt(double);
template <class A, class B>
__host__ __device__ auto min(A a, B b) -> decltype(a + b);
template <class A, class B>
__host__ __device__ auto max(A a, B b) -> decltype(a + b);
template <class A, class B>
__device__ A atomicAdd(A*, B);
template <class A>
__device__ A __ldg(const A*);
__device__ int __mul24(int, int);
__device__ unsigned __umul24(unsigned, unsigned);
#endif
