// Moving one operand of a product from global to shared memory, a tile at a time.
//
// A tile is Layout::outer x Depth: rows of A, or columns of B, by a piece of k. An operand that runs along k in global
// memory is transposed on the way, unless its Layout in shared memory runs along k too.
#pragma once

#include "common/portable.cuh"

// The leading dimension must be a multiple of Width, and so must k if the operand runs along it.
template <class Element, class Layout, int Depth, int Threads, bool AlongK, int Width>
class Operand {
  static constexpr int Outer = Layout::outer;
  static constexpr bool transposes = AlongK && Layout::k_stride != 1;
  // Along k, neighbouring threads share a run of whole memory sectors. A transposing store keeps that to 8 elements,
  // which padding spreads over distinct banks.
  static constexpr int run = transposes ? 8 : Depth < 8 * Width ? Depth : 8 * Width;
  static constexpr int outer_width = AlongK ? 1 : Width;
  static constexpr int depth_width = AlongK ? Width : 1;
  static constexpr int outer_threads = AlongK                    ? Threads * Width / run
                                       : Outer / Width < Threads ? Outer / Width
                                                                 : Threads;
  static constexpr int depth_threads = Threads / outer_threads;
  static constexpr int outer_step = outer_threads * outer_width;
  static constexpr int depth_step = depth_threads * depth_width;
  static constexpr int outer_passes = (Outer + outer_step - 1) / outer_step;
  static constexpr int depth_passes = (Depth + depth_step - 1) / depth_step;
  static constexpr int accesses = outer_passes * depth_passes;  // By one thread, for one tile.

 public:
  // Past the operand's edge a thread reads its last row again. That feeds only sums which are never written, and
  // leaves the main loop without bounds checks.
  WARPFIT_INLINE Operand(const Element* data, int ld, int extent, int first_outer, int first_k, Element* tile)
      : outer_((AlongK ? threadIdx.x / depth_threads : threadIdx.x % outer_threads) * outer_width),
        depth_((AlongK ? threadIdx.x % depth_threads : threadIdx.x / outer_threads) * depth_width),
        ld_(ld),
        to_(tile + Layout::offset(outer_, depth_)) {
    const int last = (extent - 1) / outer_width * outer_width;
#pragma unroll
    for (int i = 0; i < outer_passes; ++i) {
      const int wanted = first_outer + outer_ + i * outer_step;
      const long long outer = wanted < last ? wanted : last;
      from_[i] = data + (AlongK ? outer * ld : outer) + along_k(first_k + depth_);
    }
  }

  // Starts copying the next `depth` of k. With Partial, that may be less than Depth, and the rest of the tile is zero.
  template <bool Partial>
  WARPFIT_INLINE void copy(int depth) {
    static_assert(!transposes || Width == 1, "an asynchronous copy cannot transpose a vector");
    if (has_share()) {
#pragma unroll
      for (int pass = 0; pass < accesses; ++pass) {
        const bool inside = !Partial || depth_of(pass) < depth;
        // Even a copy of no bytes is given an address within the operand.
        const Element* from = inside ? source(pass) : from_[0] - along_k(depth_);
        start_copy<Width>(target(pass), from, inside);
      }
    }
    advance(depth);
  }

  // The same through registers: load() now, and store() once the latency has been hidden.
  template <bool Partial>
  WARPFIT_INLINE void load(int depth) {
    if (has_share()) {
#pragma unroll
      for (int pass = 0; pass < accesses; ++pass) {
        if (!Partial || depth_of(pass) < depth) held_[pass] = load_pack<Width>(source(pass));
      }
    }
    advance(depth);
  }

  WARPFIT_INLINE void store() const {
    if (!has_share()) return;
#pragma unroll
    for (int pass = 0; pass < accesses; ++pass) {
      if constexpr (transposes) {
#pragma unroll
        for (int i = 0; i < Width; ++i) target(pass)[i * Layout::k_stride] = held_[pass].at[i];
      } else {
        store_pack(target(pass), held_[pass]);
      }
    }
  }

  // Later tiles go this many elements further on in shared memory.
  WARPFIT_INLINE void move_target(int distance) { to_ += distance; }

 private:
  // A small tile has fewer accesses than the block has threads.
  WARPFIT_INLINE bool has_share() const {
    return (outer_step <= Outer || outer_ < Outer) && (depth_step <= Depth || depth_ < Depth);
  }
  WARPFIT_INLINE long long along_k(int steps) const { return AlongK ? steps : (long long)steps * ld_; }
  WARPFIT_INLINE int depth_of(int pass) const { return depth_ + pass % depth_passes * depth_step; }
  WARPFIT_INLINE const Element* source(int pass) const {
    return from_[pass / depth_passes] + along_k(pass % depth_passes * depth_step);
  }
  WARPFIT_INLINE Element* target(int pass) const {
    return to_ + Layout::offset(pass / depth_passes * outer_step, pass % depth_passes * depth_step);
  }
  WARPFIT_INLINE void advance(int depth) {
#pragma unroll
    for (int i = 0; i < outer_passes; ++i) from_[i] += along_k(depth);
  }

  int outer_;
  int depth_;
  int ld_;
  Element* to_;
  const Element* from_[outer_passes];
  Pack<Element, Width> held_[accesses] = {};  // Zero for what a partial first tile leaves out.
};
