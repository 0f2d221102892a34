#include "scaffold/access_log.hpp"

#include <algorithm>

namespace warpfit::scaffold {
namespace {

// A few seconds' worth.
constexpr std::int64_t most_logged_accesses = std::int64_t{1} << 25;
// A block's shared arrays, with the gaps between them, span fewer words than this.
constexpr std::size_t shared_words = std::size_t{1} << 18;
constexpr std::size_t word_bytes = 4;

}  // namespace

void AccessLog::watch(const std::string& name, DevicePointer start, std::int64_t bytes, std::int64_t margin,
                      std::int64_t cell_bytes) {
  const std::int64_t cells_before = margin / cell_bytes;
  Watched& buffer = buffers_[start.address + bytes + margin];
  buffer.name = name;
  buffer.start = start.address;
  buffer.lowest = start.address - cells_before * cell_bytes;
  buffer.pages.resize((bytes + 2 * margin) / cell_bytes / page_cells + 2);
  buffer.touches.cell_bytes = cell_bytes;
}

bool AccessLog::allows(const MemoryAccess& access) {
  const std::scoped_lock lock(mutex_);
  if (access.space == MemorySpace::global) {
    note_global(access);
  } else {
    note_shared(access);
  }
  return !is_full();
}

bool AccessLog::is_full() const { return accesses_ > most_logged_accesses; }

void AccessLog::note_global(const MemoryAccess& access) {
  const auto found = buffers_.upper_bound(access.address + access.bytes - 1);
  if (found == buffers_.end() || access.address < found->second.lowest) return;
  ++accesses_;
  Watched& buffer = found->second;
  BufferTouches& touches = buffer.touches;
  const auto offset = static_cast<std::int64_t>(access.address - buffer.start);
  const std::int64_t end = offset + static_cast<std::int64_t>(access.bytes);
  touches.bytes_before = std::max(touches.bytes_before, -offset);
  touches.end = std::max(touches.end, end);
  if (access.is_write) touches.written_end = std::max(touches.written_end, end);

  const std::uint64_t from_lowest = access.address - buffer.lowest;
  const std::uint64_t last = (from_lowest + access.bytes - 1) / touches.cell_bytes;
  for (std::uint64_t index = from_lowest / touches.cell_bytes; index <= last; ++index) {
    std::unique_ptr<Page>& page = buffer.pages[index / page_cells];
    if (!page) page = std::make_unique<Page>();
    Cell& cell = (*page)[index % page_cells];
    if (access.is_write) {
      note_write(buffer, cell, access);
    } else {
      note_read(buffer, cell, access);
    }
  }
}

void AccessLog::note_read(Watched& buffer, Cell& cell, const MemoryAccess& access) const {
  if (cell.is_read) return;
  cell.is_read = true;
  ++buffer.touches.read;
  buffer.touches.reads_initial_values |= !cell.is_written;
  extend_to_block(buffer.reading_blocks, access.block);
}

void AccessLog::note_write(Watched& buffer, Cell& cell, const MemoryAccess& access) const {
  if (!cell.is_written) {
    cell.is_written = true;
    cell.block = static_cast<std::int32_t>(access.block);
    cell.thread = static_cast<std::int16_t>(access.thread);
    ++buffer.touches.written;
    extend_to_block(buffer.writing_blocks, access.block);
    return;
  }
  const bool is_same_block = cell.block == access.block;
  if (cell.is_contested || (is_same_block && cell.thread == access.thread)) return;
  cell.is_contested = true;
  ++(is_same_block ? buffer.touches.contested_by_threads : buffer.touches.contested_by_blocks);
}

void AccessLog::note_shared(const MemoryAccess& access) {
  ++accesses_;
  if (access.space == MemorySpace::dynamic_shared)
    dynamic_shared_bytes_ = std::max(dynamic_shared_bytes_, static_cast<std::int64_t>(access.offset + access.bytes));
  if (shared_writers_.empty()) shared_writers_.resize(shared_words);
  const std::uint64_t first = access.address / word_bytes;
  if (!access.is_write) {
    ++shared_reads_;
    if (shared_writers_[first % shared_words] != access.block + 1) ++unwritten_shared_reads_;
    return;
  }
  for (std::uint64_t word = first; word <= (access.address + access.bytes - 1) / word_bytes; ++word)
    shared_writers_[word % shared_words] = access.block + 1;
}

void AccessLog::extend_to_block(Dimensions& blocks, std::int64_t block) const {
  for (std::size_t axis = 0; axis < blocks.size(); ++axis) {
    blocks[axis] = std::max(blocks[axis], block % grid_[axis] + 1);
    block /= grid_[axis];
  }
}

void AccessLog::report(const TrialOptions& options, TrialRun& run) const {
  run.sees_reads = true;
  run.dynamic_shared_bytes = dynamic_shared_bytes_;
  run.shared_reads = shared_reads_;
  run.unwritten_shared_reads = unwritten_shared_reads_;
  const bool has_own_results = std::ranges::any_of(buffers_, [&](const auto& entry) {
    return entry.second.touches.written > 1 && !options.totals.contains(entry.second.name);
  });
  for (const auto& [end, buffer] : buffers_) {
    run.buffers[buffer.name] = buffer.touches;
    if (options.totals.contains(buffer.name)) continue;
    run.reach += has_own_results ? buffer.touches.written : buffer.touches.read;
    const Dimensions& blocks = has_own_results ? buffer.writing_blocks : buffer.reading_blocks;
    for (std::size_t axis = 0; axis < blocks.size(); ++axis)
      run.useful_blocks[axis] = std::max(run.useful_blocks[axis], blocks[axis]);
  }
}

}  // namespace warpfit::scaffold
