// What a sanitized kernel may touch, and what to say when it touches something else.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "device/access_observer.hpp"

namespace warpfit::cpu {

// In a sanitized kernel, an access this near a shared variable cannot land in another.
inline constexpr std::size_t shared_gap_bytes = 16384;

struct Region {
  Region(std::span<const std::byte> bytes, std::string name = {}, MemorySpace space = MemorySpace::global);

  std::uintptr_t start;
  std::size_t size;
  std::string name;  // Empty for the device's own memory, which no message mentions.
  MemorySpace space;
};

// A device's live allocations.
class Allocations {
 public:
  void set(const void* owner, Region region);
  void remove(const void* owner);
  std::vector<Region> regions() const;

 private:
  mutable std::mutex mutex_;
  std::map<const void*, Region> regions_;
};

class AddressMap {
 public:
  AddressMap() = default;
  explicit AddressMap(std::vector<Region> regions);

  // Null if no region holds all of these bytes.
  const Region* find(const void* address, std::size_t bytes) const;
  // "out-of-bounds write of 4 bytes at offset 4000 of buffer 'y', which has 4000 bytes".
  std::string describe(const void* address, std::size_t bytes, bool write) const;

 private:
  std::vector<Region> regions_;  // By address.
};

// "shared array 'tile'", from the variable's mangled name.
std::string shared_variable_label(const std::string& mangled);

// "file:line" of the kernel's own source that made the call which returns to `return_address` in a loaded image.
std::string source_line_of(const void* return_address);

}  // namespace warpfit::cpu
