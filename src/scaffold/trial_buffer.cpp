#include "scaffold/trial_buffer.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "data/elements.hpp"

namespace warpfit::scaffold {
namespace {

// Drivers ask for 128 to 1,024 bytes.
constexpr std::int64_t widest_pointer_alignment = 4096;
// A larger struct is more likely a set of arrays than one element.
constexpr std::size_t largest_cell_bytes = 256;
constexpr std::int64_t word_cell_bytes = 4;

Bytes content_of(const BufferLayout& layout, const ContentSource& content) {
  Bytes bytes(layout.bytes());
  content(bytes);
  return bytes;
}

bool holds_non_finite(const std::byte* element, const ElementLayout& layout) {
  for (const Field& field : layout.fields) {
    for (std::size_t i = 0; is_floating(field.type) && i < field.count; ++i) {
      const double value = with_element_type(
          field.type, [&]<class T>(T) { return static_cast<double>(load_element<T>(element + field.offset, i)); });
      if (!std::isfinite(value)) return true;
    }
  }
  return false;
}

bool holds_only(const Bytes& bytes, std::uint8_t value) {
  return bytes.front() == std::byte{value} && std::memcmp(bytes.data(), &bytes[1], bytes.size() - 1) == 0;
}

}  // namespace

TrialBuffer::TrialBuffer(Device& device, BufferLayout layout, const ContentSource& content, std::int64_t margin,
                         std::int64_t aligned_offset)
    : layout_(std::move(layout)),
      initial_(content_of(layout_, content)),
      margin_(margin),
      memory_(device.allocate(bytes() + 2 * margin + widest_pointer_alignment)) {
  const std::int64_t past_alignment = (margin + aligned_offset) % widest_pointer_alignment;
  start_ = memory_->pointer() + static_cast<std::size_t>(margin + widest_pointer_alignment - past_alignment);
}

TrialBuffer::TrialBuffer(DevicePointer variable, BufferLayout layout, const ContentSource& content)
    : layout_(std::move(layout)), initial_(content_of(layout_, content)), start_(variable) {}

std::int64_t TrialBuffer::cell_bytes() const {
  const std::size_t size = layout_.element.size;
  return size <= largest_cell_bytes ? static_cast<std::int64_t>(size) : word_cell_bytes;
}

void TrialBuffer::upload(Stream& stream) const { stream.upload(start_, initial_.data(), initial_.size()); }

void TrialBuffer::fill_margins(Stream& stream, MarginBytes bytes) const {
  if (margin_ == 0) return;
  stream.fill({start_.address - margin_}, bytes.before, margin_);
  stream.fill(start_ + initial_.size(), bytes.after, margin_);
}

Bytes TrialBuffer::download(Stream& stream, std::int64_t offset, std::int64_t bytes) const {
  Bytes content(bytes);
  stream.download(content.data(), {start_.address + offset}, content.size());
  stream.synchronize();
  return content;
}

std::int64_t TrialBuffer::changed_otherwise(Stream& stream, const Bytes& other) const {
  const Bytes now = content(stream);
  const std::int64_t cell = cell_bytes();
  std::int64_t cells = 0;
  for (std::int64_t offset = 0; offset + cell <= bytes(); offset += cell) {
    const auto differs_from = [&](const Bytes& bytes) { return std::memcmp(&now[offset], &bytes[offset], cell) != 0; };
    if (differs_from(initial_) && differs_from(other)) ++cells;
  }
  return cells;
}

void TrialBuffer::count_changes(Stream& stream, BufferTouches& touches) const {
  const Bytes now = content(stream);
  const std::int64_t cell = touches.cell_bytes = cell_bytes();
  if (std::memcmp(now.data(), initial_.data(), now.size()) == 0) return;
  const bool is_element = cell == static_cast<std::int64_t>(layout_.element.size);
  const std::byte* previous = nullptr;
  for (std::int64_t offset = 0; offset + cell <= bytes(); offset += cell) {
    const std::byte* content = &now[offset];
    if (std::memcmp(content, &initial_[offset], cell) == 0) continue;
    ++touches.changed;
    if (previous != nullptr && std::memcmp(content, previous, cell) != 0) ++touches.varied;
    if (is_element && holds_non_finite(content, layout_.element)) ++touches.non_finite;
    previous = content;
    touches.written_end = std::max(touches.written_end, offset + cell);
  }
  touches.written = std::max(touches.written, touches.changed);
  touches.end = std::max(touches.end, touches.written_end);
}

void TrialBuffer::find_strays(Stream& stream, MarginBytes bytes, BufferTouches& touches) const {
  if (margin_ == 0) return;
  if (const Bytes before = download(stream, -margin_, margin_); !holds_only(before, bytes.before)) {
    const auto first = std::ranges::find_if(before, [&](std::byte byte) { return byte != std::byte{bytes.before}; });
    touches.bytes_before = before.end() - first;
  }
  const Bytes after = download(stream, this->bytes(), margin_);
  if (holds_only(after, bytes.after)) return;
  const std::int64_t cell = cell_bytes();
  const Bytes untouched(cell, std::byte{bytes.after});
  for (std::int64_t offset = 0; offset + cell <= margin_; offset += cell) {
    if (std::memcmp(&after[offset], untouched.data(), cell) == 0) continue;
    ++touches.written;
    touches.end = touches.written_end = this->bytes() + offset + cell;
  }
}

}  // namespace warpfit::scaffold
