// What lets buffers be restored and compared without crossing the bus: the comparing kernel, copies of their content
// in the device's memory, and one pinned staging buffer for the copies that do not fit there.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "verify/compare_kernel.hpp"

namespace warpfit {

class SavedContent;

// Serves the buffers that are made on `device` while it lives, and must outlive them. For one thread at a time.
class DeviceVerifier {
 public:
  // `module` is compare_program()'s.
  DeviceVerifier(Device& device, Module& module);
  DeviceVerifier(const DeviceVerifier&) = delete;
  DeviceVerifier& operator=(const DeviceVerifier&) = delete;
  ~DeviceVerifier() { device_.set_verifier(nullptr); }

  CompareKernel& kernel() { return kernel_; }

 private:
  friend class SavedContent;
  friend class Staging;
  friend std::unique_ptr<Memory> allocate_needed(Device& device, std::size_t bytes);
  class CountedMemory;

  bool has_room_for(std::size_t bytes) const;
  std::unique_ptr<Memory> allocate(std::size_t bytes);
  // Moves the largest copy to the host. False if none is left on the device.
  bool evict_one();

  Device& device_;
  CompareKernel kernel_;
  std::unique_ptr<PinnedMemory> staging_;
  std::size_t allocated_bytes_ = 0;
  std::vector<SavedContent*> evictable_;
};

// Memory that a run cannot do without. Copies that are on the device only for speed make way for it.
std::unique_ptr<Memory> allocate_needed(Device& device, std::size_t bytes);

// Host memory for one piece of a transfer: the verifier's pinned buffer, or else some of its own. One lives at a time.
class Staging {
 public:
  // Room for `bytes`, or for as many whole units as make a piece.
  Staging(Device& device, std::size_t bytes, std::size_t unit);

  std::span<std::byte> first(std::size_t bytes) const { return room_.first(std::min(bytes, room_.size())); }

 private:
  Bytes own_;
  std::span<std::byte> room_;
};

// A buffer's starting or expected content.
class SavedContent {
 public:
  // `on_device` is for content that is restored before every timed run. Any other is on the device while it has a
  // verifier and room.
  SavedContent(Device& device, std::size_t bytes, bool on_device);
  SavedContent(const SavedContent&) = delete;
  SavedContent& operator=(const SavedContent&) = delete;
  ~SavedContent();

  // Both wait until the content is saved. `unit` is the size of an element.
  void save(const ContentSource& source, std::size_t unit);
  void save(Stream& stream, DevicePointer from);

  // Queues a copy of it all.
  void restore(Stream& stream, DevicePointer to) const;
  // Queues a copy of a part, or makes it at once.
  void read(Stream& stream, std::size_t offset, std::span<std::byte> to) const;
  // A part on the host, valid once the stream has finished. `room` holds it if it must be fetched.
  std::span<const std::byte> view(Stream& stream, std::size_t offset, std::size_t bytes, Bytes& room) const;
  // The elements that sample_step() picks. Waits for the stream.
  Bytes samples(Stream& stream, const Segment& segment) const;

  std::optional<DevicePointer> on_device() const;

 private:
  friend class DeviceVerifier;

  void download(Stream& stream, DevicePointer from);

  Device& device_;
  std::size_t bytes_;
  std::unique_ptr<Memory> memory_;
  Bytes host_;
};

}  // namespace warpfit
