// Large arrays in huge pages. Touching fresh memory in small pages takes longer than filling it with random numbers,
// and scattered accesses to it miss the TLB.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace warpfit {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

// For memory that has not been touched yet. The system is free to ignore it.
inline void ask_for_huge_pages(void* first, std::size_t bytes) {
  if (std::align(huge_page_bytes, huge_page_bytes, first, bytes) != nullptr) {
    madvise(first, bytes / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
  }
}

template <class T>
void reserve_in_huge_pages(std::vector<T>& values, std::size_t count) {
  values.reserve(count);
  ask_for_huge_pages(values.data(), count * sizeof(T));
}

}  // namespace warpfit
