// A buffer of a trial run: its content, with a margin on each side that the kernel may stray into.
#pragma once

#include <cstdint>
#include <memory>

#include "data/buffer_layout.hpp"
#include "device/device.hpp"
#include "scaffold/trial_run.hpp"

namespace warpfit::scaffold {

// What each margin holds. A byte of poison makes every float a NaN.
struct MarginBytes {
  static constexpr std::uint8_t poison = 0xFF;

  std::uint8_t before = poison;
  std::uint8_t after = poison;
};

class TrialBuffer {
 public:
  // The byte at `aligned_offset` gets the alignment that OpenCL asks of a pointer.
  TrialBuffer(Device& device, BufferLayout layout, const ContentSource& content, std::int64_t margin,
              std::int64_t aligned_offset);
  // A device variable, which has no margins.
  TrialBuffer(DevicePointer variable, BufferLayout layout, const ContentSource& content);

  const BufferLayout& layout() const { return layout_; }
  DevicePointer start() const { return start_; }
  std::int64_t bytes() const { return std::ssize(initial_); }
  std::int64_t margin() const { return margin_; }
  std::int64_t cell_bytes() const;

  void upload(Stream& stream) const;
  void fill_margins(Stream& stream, MarginBytes bytes) const;
  Bytes content(Stream& stream) const { return download(stream, 0, bytes()); }
  // How many cells hold neither what they started with, nor what they hold in `other`.
  std::int64_t changed_otherwise(Stream& stream, const Bytes& other) const;
  // Sets what is known of the changed cells.
  void count_changes(Stream& stream, BufferTouches& touches) const;
  // Extends `touches` to the writes into the margins, which were filled with `bytes`.
  void find_strays(Stream& stream, MarginBytes bytes, BufferTouches& touches) const;

 private:
  Bytes download(Stream& stream, std::int64_t offset, std::int64_t bytes) const;

  BufferLayout layout_;
  Bytes initial_;
  std::int64_t margin_ = 0;
  std::unique_ptr<Memory> memory_;
  DevicePointer start_;
};

}  // namespace warpfit::scaffold
