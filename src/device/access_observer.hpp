// Watching every access to memory that a kernel makes, on a device that can show them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpfit {

enum class MemorySpace : std::uint8_t { global, static_shared, dynamic_shared };

struct MemoryAccess {
  MemorySpace space = MemorySpace::global;
  std::uint64_t address = 0;  // In global memory, as a DevicePointer has it.
  std::size_t offset = 0;     // From the start of its allocation or its shared array.
  std::size_t bytes = 0;
  bool is_write = false;    // An atomic operation is a write.
  std::int64_t block = 0;   // Within the grid, x fastest.
  std::int64_t thread = 0;  // Within the block, x fastest.
};

class AccessObserver {
 public:
  virtual ~AccessObserver() = default;

  // Called before an access that is within bounds. Blocks run one after another in their order, except in a
  // co-operative launch, where each calls from a thread of its own. Returning false ends the launch with a fault.
  virtual bool allows(const MemoryAccess& access) = 0;
};

// A Device may be one of these too.
class ObservableDevice {
 public:
  virtual ~ObservableDevice() = default;

  // Call it before any module is loaded. It shows the accesses of PTX, and of whatever else was compiled with
  // CompilerChoice::sanitize. `observer` outlives the launches.
  virtual void observe(AccessObserver& observer) = 0;
};

}  // namespace warpfit
