// Grids, blocks, and tiles of at most a warp.
#pragma once
#pragma GCC system_header

namespace cooperative_groups {

struct thread_block {
  static void sync(WARPFIT_CALLER) { __syncthreads(site); }
  static unsigned thread_rank() { return warpfit_cpu::rank; }
  static unsigned num_threads() { return warpfit_cpu::block_threads(); }
  static unsigned size() { return num_threads(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

struct grid_group {
  static bool is_valid() { return warpfit_cpu::block->grid_arrivals != nullptr; }
  static size_t num_blocks() { return size_t{gridDim.x} * gridDim.y * gridDim.z; }
  static size_t block_rank() { return (size_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
  static size_t num_threads() { return num_blocks() * thread_block::size(); }
  static size_t size() { return num_threads(); }
  static size_t thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }

  static void sync(WARPFIT_CALLER) {
    if (!is_valid()) warpfit_cpu::fault("a grid's barrier needs a co-operative launch: cooperative = true", site);
    __syncthreads(site);
    if (thread_block::thread_rank() == 0) {
      auto* arrivals = warpfit_cpu::block->grid_arrivals;
      const auto complete = (__atomic_fetch_add(arrivals, 1, __ATOMIC_ACQ_REL) / num_blocks() + 1) * num_blocks();
      while (__atomic_load_n(arrivals, __ATOMIC_ACQUIRE) < complete) warpfit_cpu::yield();
    }
    __syncthreads(site);
  }
};

template <unsigned Size, class Parent = void>
struct thread_block_tile {
  static_assert(Size <= warpSize && (Size & (Size - 1)) == 0, "the cpu device has tiles of at most a warp");

  static constexpr unsigned num_threads() { return Size; }
  static constexpr unsigned size() { return Size; }
  static unsigned thread_rank() { return warpfit_cpu::rank % Size; }
  unsigned meta_group_rank() const { return warpfit_cpu::rank % parent_size / Size; }
  unsigned meta_group_size() const { return (parent_size + Size - 1) / Size; }
  static unsigned first_lane() { return warpfit_cpu::lane() & -Size; }
  static warpfit_cpu::Bits mask() { return ~0ULL >> (64 - Size) << first_lane(); }

  // clang-format off
  static void sync(WARPFIT_CALLER) { __syncwarp(mask(), site); }
  template <class T> static T shfl(T value, int lane, WARPFIT_CALLER) { return __shfl_sync(mask(), value, lane, Size, site); }
  template <class T> static T shfl_up(T value, int by, WARPFIT_CALLER) { return __shfl_up_sync(mask(), value, by, Size, site); }
  template <class T> static T shfl_down(T value, int by, WARPFIT_CALLER) { return __shfl_down_sync(mask(), value, by, Size, site); }
  template <class T> static T shfl_xor(T value, int by, WARPFIT_CALLER) { return __shfl_xor_sync(mask(), value, by, Size, site); }
  static warpfit_cpu::Lanes ballot(int vote, WARPFIT_CALLER) { return __ballot_sync(mask(), vote, site) >> first_lane(); }
  static int any(int vote, WARPFIT_CALLER) { return __any_sync(mask(), vote, site); }
  static int all(int vote, WARPFIT_CALLER) { return __all_sync(mask(), vote, site); }
  // clang-format on

  unsigned parent_size;
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }

template <unsigned Size, class Parent>
thread_block_tile<Size> tiled_partition(const Parent& parent) {
  return {parent.size()};
}

template <class Group>
void sync(const Group& group, WARPFIT_CALLER) {
  group.sync(site);
}

}  // namespace cooperative_groups
