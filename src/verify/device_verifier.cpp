#include "verify/device_verifier.hpp"

#include <algorithm>
#include <cstring>

namespace warpfit {
namespace {

// Large enough for the bus's full speed and for every core to have work, and small enough to pin at once.
constexpr std::size_t staging_bytes = std::size_t{16} << 20;
// The rest is left for what is allocated elsewhere: code, stacks, vendor libraries and the buffer that flushes caches.
constexpr double usable_memory_share = 0.75;

}  // namespace

class DeviceVerifier::CountedMemory final : public Memory {
 public:
  CountedMemory(std::unique_ptr<Memory> memory, std::size_t bytes, std::size_t& total)
      : memory_(std::move(memory)), bytes_(bytes), total_(total) {
    total_ += bytes_;
  }
  ~CountedMemory() override { total_ -= bytes_; }

  DevicePointer pointer() const override { return memory_->pointer(); }
  void confine(const std::string& name, std::size_t offset, std::size_t bytes) override {
    memory_->confine(name, offset, bytes);
  }

 private:
  std::unique_ptr<Memory> memory_;
  std::size_t bytes_;
  std::size_t& total_;
};

DeviceVerifier::DeviceVerifier(Device& device, Module& module)
    : device_(device), kernel_(device, module), staging_(device.allocate_pinned(staging_bytes)) {
  device_.set_verifier(this);
}

bool DeviceVerifier::has_room_for(std::size_t bytes) const {
  const auto memory = static_cast<double>(device_.info().memory_bytes);
  return memory == 0 || static_cast<double>(allocated_bytes_ + bytes) <= usable_memory_share * memory;
}

std::unique_ptr<Memory> DeviceVerifier::allocate(std::size_t bytes) {
  return std::make_unique<CountedMemory>(device_.allocate(bytes), bytes, allocated_bytes_);
}

bool DeviceVerifier::evict_one() {
  if (evictable_.empty()) return false;
  const auto largest = std::ranges::max_element(evictable_, {}, &SavedContent::bytes_);
  SavedContent& content = **largest;
  content.download(*device_.create_stream(), content.memory_->pointer());
  content.memory_.reset();
  evictable_.erase(largest);
  return true;
}

std::unique_ptr<Memory> allocate_needed(Device& device, std::size_t bytes) {
  DeviceVerifier* verifier = device.verifier();
  if (verifier == nullptr) return device.allocate(bytes);
  // A variant that asks for more than the device has must not cost the others their copies.
  const auto memory = static_cast<std::size_t>(device.info().memory_bytes);
  if (memory > 0 && bytes > memory) return verifier->allocate(bytes);
  while (!verifier->has_room_for(bytes) && verifier->evict_one()) {
  }
  for (;;) {
    try {
      return verifier->allocate(bytes);
    } catch (const DeviceError& error) {
      if (error.kind() != DeviceError::Kind::refused || !verifier->evict_one()) throw;
    }
  }
}

Staging::Staging(Device& device, std::size_t bytes, std::size_t unit) {
  const std::size_t piece = std::min(bytes, staging_bytes / unit * unit);
  if (const DeviceVerifier* verifier = device.verifier()) {
    room_ = {verifier->staging_->data(), piece};
  } else {
    own_.resize(piece);
    room_ = own_;
  }
}

SavedContent::SavedContent(Device& device, std::size_t bytes, bool on_device) : device_(device), bytes_(bytes) {
  DeviceVerifier* verifier = device.verifier();
  if (on_device) {
    memory_ = allocate_needed(device, bytes);
  } else if (verifier != nullptr && verifier->has_room_for(bytes)) {
    try {
      memory_ = verifier->allocate(bytes);
      verifier->evictable_.push_back(this);
    } catch (const DeviceError& error) {
      // Another program may hold some of the memory. The content then stays on the host.
      if (error.kind() != DeviceError::Kind::refused) throw;
    }
  }
}

SavedContent::~SavedContent() {
  if (DeviceVerifier* verifier = device_.verifier()) std::erase(verifier->evictable_, this);
}

void SavedContent::save(const ContentSource& source, std::size_t unit) {
  if (!memory_) {
    host_.resize(bytes_);
    source(host_);
    return;
  }
  const Staging staging(device_, bytes_, unit);
  const std::unique_ptr<Stream> stream = device_.create_stream();
  for (std::size_t done = 0; done < bytes_;) {
    const std::span<std::byte> piece = staging.first(bytes_ - done);
    source(piece);
    stream->upload(memory_->pointer() + done, piece.data(), piece.size());
    stream->synchronize();
    done += piece.size();
  }
}

void SavedContent::save(Stream& stream, DevicePointer from) {
  if (!memory_) return download(stream, from);
  stream.copy(memory_->pointer(), from, bytes_);
  stream.synchronize();
}

void SavedContent::download(Stream& stream, DevicePointer from) {
  host_.resize(bytes_);
  const Staging staging(device_, bytes_, 1);
  for (std::size_t done = 0; done < bytes_;) {
    const std::span<std::byte> piece = staging.first(bytes_ - done);
    stream.download(piece.data(), from + done, piece.size());
    stream.synchronize();
    std::memcpy(&host_[done], piece.data(), piece.size());
    done += piece.size();
  }
}

void SavedContent::restore(Stream& stream, DevicePointer to) const {
  if (memory_) return stream.copy(to, memory_->pointer(), bytes_);
  if (device_.verifier() == nullptr) return stream.upload(to, host_.data(), bytes_);
  const Staging staging(device_, bytes_, 1);
  for (std::size_t done = 0; done < bytes_;) {
    const std::span<std::byte> piece = staging.first(bytes_ - done);
    std::memcpy(piece.data(), &host_[done], piece.size());
    stream.upload(to + done, piece.data(), piece.size());
    stream.synchronize();
    done += piece.size();
  }
}

void SavedContent::read(Stream& stream, std::size_t offset, std::span<std::byte> to) const {
  if (memory_) return stream.download(to.data(), memory_->pointer() + offset, to.size());
  std::memcpy(to.data(), &host_[offset], to.size());
}

std::span<const std::byte> SavedContent::view(Stream& stream, std::size_t offset, std::size_t bytes,
                                              Bytes& room) const {
  if (!memory_) return std::span(host_).subspan(offset, bytes);
  room.resize(bytes);
  read(stream, offset, room);
  return room;
}

Bytes SavedContent::samples(Stream& stream, const Segment& segment) const {
  // Up to this size, one download costs less than one for each sample.
  constexpr std::size_t most_bytes_fetched_whole = std::size_t{4} << 20;
  if (segment.count == 0) return {};
  const std::size_t size = segment.element.size;
  const std::size_t step = sample_step(segment);
  const std::size_t count = (segment.count + step - 1) / step;
  const bool is_fetched_whole = memory_ && segment.bytes() <= most_bytes_fetched_whole;
  const Staging staging(device_, is_fetched_whole ? segment.bytes() : count * size, 1);
  const std::span<std::byte> room = staging.first(segment.bytes());
  if (is_fetched_whole) {
    read(stream, segment.offset, room);
    stream.synchronize();
    for (std::size_t i = 0; i < count; ++i) std::memmove(&room[i * size], &room[i * step * size], size);
  } else {
    for (std::size_t i = 0; i < count; ++i)
      read(stream, segment.offset + i * step * size, room.subspan(i * size, size));
    stream.synchronize();
  }
  const std::span<const std::byte> samples = room.first(count * size);
  return {samples.begin(), samples.end()};
}

std::optional<DevicePointer> SavedContent::on_device() const {
  return memory_ ? std::optional(memory_->pointer()) : std::nullopt;
}

}  // namespace warpfit
