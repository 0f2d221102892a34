// A driver that does no work. It has no memory, its kernels take no time, and it says that every comparison passed.
// What is left of a trial on it is the host's own cost.
#pragma once

#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "device/device.hpp"

namespace warpfit::bench {

class IdleDevice final : public Device {
 public:
  explicit IdleDevice(DeviceInfo info) : info_(std::move(info)) {}

  std::size_t moved_bytes() const {
    const std::scoped_lock lock(mutex_);
    return moved_bytes_;
  }

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    const std::scoped_lock lock(mutex_);
    const DevicePointer start{next_address_};
    next_address_ += (bytes / 256 + 1) * 256;
    return std::make_unique<Address>(start);
  }
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<HostBytes>(bytes);
  }
  std::unique_ptr<Module> load(const Binary& /*binary*/) override { return std::make_unique<IdleModule>(); }
  std::unique_ptr<Stream> create_stream() override { return std::make_unique<IdleStream>(*this); }
  std::unique_ptr<Event> create_event() override { return std::make_unique<IdleEvent>(); }

 private:
  struct Address final : Memory {
    explicit Address(DevicePointer first) : start(first) {}
    DevicePointer pointer() const override { return start; }
    DevicePointer start;
  };

  struct HostBytes final : PinnedMemory {
    explicit HostBytes(std::size_t count) : bytes(count) {}
    std::byte* data() const override { return bytes.data(); }
    mutable std::vector<std::byte> bytes;
  };

  struct IdleModule final : Module, Kernel {
    Kernel& kernel(const std::string& /*name*/) override { return *this; }
    Symbol symbol(const std::string& /*name*/) override { return {}; }
    std::optional<std::vector<ParameterInfo>> parameters() const override { return std::nullopt; }
    std::int64_t max_resident_blocks(std::int64_t /*threads*/, std::int64_t /*shared*/) const override { return 1024; }
  };

  struct IdleEvent final : Event {
    bool done() override { return true; }
    void synchronize() override {}
    double ms_since(Event& /*start*/) override { return 1; }
  };

  // A download gives the byte that was last filled in at its address, so that guard bands are intact, or else zeros.
  struct IdleStream final : Stream {
    explicit IdleStream(IdleDevice& owner) : device(owner) {}
    void upload(DevicePointer /*to*/, const void* /*from*/, std::size_t bytes) override {
      const std::scoped_lock lock(device.mutex_);
      device.moved_bytes_ += bytes;
    }
    void download(void* to, DevicePointer from, std::size_t bytes) override {
      const std::scoped_lock lock(device.mutex_);
      device.moved_bytes_ += bytes;
      const auto filled = device.filled_.find(from.address);
      std::memset(to, filled == device.filled_.end() ? 0 : filled->second, bytes);
    }
    void fill(DevicePointer to, std::uint8_t byte, std::size_t bytes) override {
      const std::scoped_lock lock(device.mutex_);
      // A kernel would have overwritten the poison of an output or of scratch, which has another size than a guard
      // band.
      if (constexpr std::size_t guard_bytes = 4096; bytes == guard_bytes) device.filled_[to.address] = byte;
    }
    void copy(DevicePointer /*to*/, DevicePointer /*from*/, std::size_t /*bytes*/) override {}
    void launch(Kernel& /*kernel*/, const LaunchShape& /*shape*/, std::span<const Argument> /*arguments*/) override {}
    void record(Event& /*event*/) override {}
    void wait(Event& /*event*/) override {}
    void synchronize() override {}
    void hold() override {}
    void release() override {}
    void* native_handle() override { return nullptr; }

    IdleDevice& device;
  };

  DeviceInfo info_;
  mutable std::mutex mutex_;
  std::uint64_t next_address_ = 256;
  std::map<std::uint64_t, std::uint8_t> filled_;
  std::size_t moved_bytes_ = 0;
};

}  // namespace warpfit::bench
