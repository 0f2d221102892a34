// What differs between CUDA, HIP and the cpu device: lanes, exchanges within a warp, wide accesses, asynchronous
// copies.
#pragma once

#if defined(WARPFIT_CPU)
#include <cuda_pipeline.h>
#endif

#if !defined(WARPFIT_WARP_SIZE) && defined(__AMDGCN_WAVEFRONT_SIZE)
#define WARPFIT_WARP_SIZE __AMDGCN_WAVEFRONT_SIZE
#elif !defined(WARPFIT_WARP_SIZE) && defined(__GFX9__)  // The latest ROCm lacks the macro above.
#define WARPFIT_WARP_SIZE 64
#elif !defined(WARPFIT_WARP_SIZE)
#define WARPFIT_WARP_SIZE 32
#endif

#define WARPFIT_INLINE __device__ __forceinline__

constexpr int warp_size = WARPFIT_WARP_SIZE;

// One bit a lane.
#if WARPFIT_WARP_SIZE == 64
using LaneMask = unsigned long long;
#else
using LaneMask = unsigned;
#endif
constexpr LaneMask all_lanes = ~LaneMask(0);

// For one-dimensional blocks.
WARPFIT_INLINE int lane_index() { return threadIdx.x % warp_size; }
WARPFIT_INLINE int warp_index() { return threadIdx.x / warp_size; }
WARPFIT_INLINE LaneMask lanes_below() { return (LaneMask(1) << lane_index()) - 1; }
WARPFIT_INLINE int count_lanes(LaneMask mask) { return warp_size == 64 ? __popcll(mask) : __popc(unsigned(mask)); }
// -1 for an empty mask.
WARPFIT_INLINE int first_lane(LaneMask mask) {
  return int(warp_size == 64 ? __ffsll((long long)mask) : __ffs(int(mask))) - 1;
}

// Every lane of the warp must make each of these calls. `width` splits the warp into groups that act alone.
#if defined(__HIP__)
#define WARPFIT_ACROSS_LANES(operation, ...) operation(__VA_ARGS__)
#else
#define WARPFIT_ACROSS_LANES(operation, ...) operation##_sync(all_lanes, __VA_ARGS__)
#endif

template <class Value>
WARPFIT_INLINE Value shuffle(Value value, int lane, int width = warp_size) {
  return WARPFIT_ACROSS_LANES(__shfl, value, lane, width);
}
// From the lane `delta` below; the lowest lanes keep their own.
template <class Value>
WARPFIT_INLINE Value shuffle_up(Value value, int delta, int width = warp_size) {
  return WARPFIT_ACROSS_LANES(__shfl_up, value, delta, width);
}
// From the lane `delta` above; the highest lanes keep their own.
template <class Value>
WARPFIT_INLINE Value shuffle_down(Value value, int delta, int width = warp_size) {
  return WARPFIT_ACROSS_LANES(__shfl_down, value, delta, width);
}
template <class Value>
WARPFIT_INLINE Value shuffle_xor(Value value, int bits, int width = warp_size) {
  return WARPFIT_ACROSS_LANES(__shfl_xor, value, bits, width);
}
// nvcc declares a `ballot` of its own.
WARPFIT_INLINE LaneMask warp_ballot(bool vote) { return LaneMask(WARPFIT_ACROSS_LANES(__ballot, vote)); }

// Orders the warp's accesses to shared memory.
WARPFIT_INLINE void sync_warp() {
#if defined(__HIP__)
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#else
  __syncwarp();
#endif
}

// `Count` elements that move as one access, of 16 bytes at most. Their address must be a multiple of their size.
template <class Element, int Count>
struct alignas(sizeof(Element) * Count) Pack {
  Element at[Count];
};

template <int Count, class Element>
WARPFIT_INLINE Pack<Element, Count> load_pack(const Element* from) {
  return *reinterpret_cast<const Pack<Element, Count>*>(from);
}
template <int Count, class Element>
WARPFIT_INLINE void store_pack(Element* to, const Pack<Element, Count>& pack) {
  *reinterpret_cast<Pack<Element, Count>*>(to) = pack;
}

// Copies from global to shared memory: asynchronous from sm_80 on, and immediate on other GPUs. The cpu device delivers
// them only when they are waited for. Other threads see the data after wait_for_copies() and a barrier.
//
// Reads `Count` elements if `inside`, and else writes zeros. Both addresses are aligned as a Pack.
template <int Count, class Element>
WARPFIT_INLINE void start_copy(Element* to, const Element* from, bool inside = true) {
  constexpr int bytes = Count * sizeof(Element);
  static_assert(bytes == 4 || bytes == 8 || bytes == 16, "cp.async moves 4, 8 or 16 bytes");
#if defined(WARPFIT_CPU)
  __pipeline_memcpy_async(to, from, bytes, inside ? 0 : bytes);
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const unsigned target = unsigned(__cvta_generic_to_shared(to));
  const size_t source = __cvta_generic_to_global(from);
  const int read = inside ? bytes : 0;
  if constexpr (bytes == 16) {  // Only this width may bypass L1.
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(source), "r"(read) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(target), "l"(source), "n"(bytes), "r"(read)
                 : "memory");
  }
#else
  Pack<Element, Count> pack = {};
  if (inside) pack = load_pack<Count>(from);
  store_pack(to, pack);
#endif
}

// Makes a group of the copies that this thread started since the last one. It may be empty.
WARPFIT_INLINE void commit_copies() {
#if defined(WARPFIT_CPU)
  __pipeline_commit();
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all of this thread's groups but the `Pending` newest.
template <int Pending>
WARPFIT_INLINE void wait_for_copies() {
#if defined(WARPFIT_CPU)
  __pipeline_wait_prior(Pending);
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}
