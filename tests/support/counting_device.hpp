// A device that passes everything on to another, counts what crosses the bus, and can be given less memory.
#pragma once

#include <memory>
#include <utility>

#include "device/device.hpp"

namespace warpfit::testing {

class CountingDevice final : public Device {
 public:
  explicit CountingDevice(std::unique_ptr<Device> inner) : inner_(std::move(inner)), info_(inner_->info()) {}

  std::size_t moved_bytes = 0;
  std::size_t allocated_bytes = 0;
  std::size_t pinned_allocations = 0;

  // With `reported`, the device says so. Otherwise it only refuses, as when another program holds the rest.
  void limit_memory(std::size_t bytes, bool reported) {
    limit_ = bytes;
    if (reported) info_.memory_bytes = static_cast<std::int64_t>(bytes);
  }

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    if (bytes > limit_ - allocated_bytes) throw DeviceError(DeviceError::Kind::refused, "out of memory");
    return std::make_unique<CountedMemory>(inner_->allocate(bytes), bytes, allocated_bytes);
  }
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override {
    ++pinned_allocations;
    return inner_->allocate_pinned(bytes);
  }
  std::unique_ptr<Module> load(const Binary& binary) override { return inner_->load(binary); }
  std::unique_ptr<Stream> create_stream() override {
    return std::make_unique<CountedStream>(inner_->create_stream(), moved_bytes);
  }
  std::unique_ptr<Event> create_event() override { return inner_->create_event(); }

 private:
  struct CountedMemory final : Memory {
    CountedMemory(std::unique_ptr<Memory> memory, std::size_t size, std::size_t& sum)
        : inner(std::move(memory)), bytes(size), total(sum) {
      total += bytes;
    }
    ~CountedMemory() override { total -= bytes; }
    DevicePointer pointer() const override { return inner->pointer(); }

    std::unique_ptr<Memory> inner;
    std::size_t bytes;
    std::size_t& total;
  };

  struct CountedStream final : Stream {
    CountedStream(std::unique_ptr<Stream> stream, std::size_t& sum) : inner(std::move(stream)), moved(sum) {}
    void upload(DevicePointer to, const void* from, std::size_t bytes) override {
      moved += bytes;
      inner->upload(to, from, bytes);
    }
    void download(void* to, DevicePointer from, std::size_t bytes) override {
      moved += bytes;
      inner->download(to, from, bytes);
    }
    void copy(DevicePointer to, DevicePointer from, std::size_t bytes) override { inner->copy(to, from, bytes); }
    void fill(DevicePointer to, std::uint8_t byte, std::size_t bytes) override { inner->fill(to, byte, bytes); }
    void launch(Kernel& kernel, const LaunchShape& shape, std::span<const Argument> arguments) override {
      inner->launch(kernel, shape, arguments);
    }
    void record(Event& event) override { inner->record(event); }
    void wait(Event& event) override { inner->wait(event); }
    void synchronize() override { inner->synchronize(); }
    void hold() override { inner->hold(); }
    void release() override { inner->release(); }
    void* native_handle() override { return inner->native_handle(); }

    std::unique_ptr<Stream> inner;
    std::size_t& moved;
  };

  std::unique_ptr<Device> inner_;
  DeviceInfo info_;
  std::size_t limit_ = SIZE_MAX;
};

}  // namespace warpfit::testing
