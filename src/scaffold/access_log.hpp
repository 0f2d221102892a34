// Collects what a trial run touches, on a device that shows every access.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "device/access_observer.hpp"
#include "scaffold/trial_run.hpp"

namespace warpfit::scaffold {

class AccessLog final : public AccessObserver {
 public:
  // The accesses within `margin` bytes of the buffer count as its own.
  void watch(const std::string& name, DevicePointer start, std::int64_t bytes, std::int64_t margin,
             std::int64_t cell_bytes);
  void set_grid(const Dimensions& grid) { grid_ = grid; }

  bool allows(const MemoryAccess& access) override;
  // The launch was stopped, because it made more accesses than a trial run may.
  bool is_full() const;
  // Sets all but the fault, the grid and what is known of the buffers' contents.
  void report(const TrialOptions& options, TrialRun& run) const;

 private:
  struct Cell {
    std::int32_t block = 0;  // Its first writer.
    std::int16_t thread = 0;
    bool is_read : 1 = false;
    bool is_written : 1 = false;
    bool is_contested : 1 = false;
  };
  static constexpr std::int64_t page_cells = 1024;
  using Page = std::array<Cell, page_cells>;

  struct Watched {
    std::string name;
    std::uint64_t start = 0;
    std::uint64_t lowest = 0;  // A whole number of cells before `start`.
    std::vector<std::unique_ptr<Page>> pages;
    BufferTouches touches;
    // Along each axis, the blocks up to the last that was the first to read a cell, or to write one.
    Dimensions reading_blocks = {1, 1, 1};
    Dimensions writing_blocks = {1, 1, 1};
  };

  void note_global(const MemoryAccess& access);
  void note_read(Watched& buffer, Cell& cell, const MemoryAccess& access) const;
  void note_write(Watched& buffer, Cell& cell, const MemoryAccess& access) const;
  void note_shared(const MemoryAccess& access);
  void extend_to_block(Dimensions& blocks, std::int64_t block) const;

  std::mutex mutex_;
  Dimensions grid_ = {1, 1, 1};
  std::map<std::uint64_t, Watched> buffers_;  // By the end of their margins.
  std::int64_t accesses_ = 0;
  std::vector<std::int64_t> shared_writers_;  // For each word, one more than the last block that wrote it.
  std::int64_t dynamic_shared_bytes_ = 0;
  std::int64_t shared_reads_ = 0;
  std::int64_t unwritten_shared_reads_ = 0;
};

}  // namespace warpfit::scaffold
