// <hip/hip_runtime.h> for NVIDIA's compilers: the names that HIP kernels have and CUDA lacks.
#pragma once

#include <warpfit_hip_names.h>

// HIP's exchanges take no mask. A shuffle must wait for the whole warp; a vote counts the lanes that are there.
#define __shfl(...) __shfl_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(0xffffffffu, __VA_ARGS__)
#define __ballot(...) __ballot_sync(__activemask(), __VA_ARGS__)
#define __lane_id() ((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32)
#define unsafeAtomicAdd atomicAdd

// libcu++ has a type called __any, which survives a change of name but not a macro with arguments.
__device__ inline int warpfit_any(int vote) { return __any_sync(__activemask(), vote); }
__device__ inline int warpfit_all(int vote) { return __all_sync(__activemask(), vote); }
#define __any warpfit_any
#define __all warpfit_all

// Host code, which only nvcc reads, and which never runs.
#ifndef __CUDACC_RTC__
#define hipDeviceProp_t cudaDeviceProp
#define hipHostMalloc cudaMallocHost
#define hipHostFree cudaFreeHost
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)
#endif
