// A device for testing host logic. It runs no kernel, has no threads and takes no locks, so it hides no race and costs
// next to nothing. Like a real one, it delivers a download only once the host has seen a later event done.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <vector>

#include "device/device.hpp"

namespace warpfit::testing {

inline std::byte* host_address(DevicePointer pointer) { return reinterpret_cast<std::byte*>(pointer.address); }

class InstantDevice : public Device {
 public:
  // `download_bytes` is the largest download. An event is done at the query after `slow_polls` that say it is not.
  explicit InstantDevice(std::size_t download_bytes, int slow_polls = 0)
      : download_bytes_(download_bytes), slow_polls_(slow_polls) {}

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Memory> allocate(std::size_t bytes) override { return std::make_unique<Buffer>(bytes); }
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override { return std::make_unique<Buffer>(bytes); }
  std::unique_ptr<Module> load(const Binary& /*binary*/) override { return std::make_unique<EmptyModule>(); }
  std::unique_ptr<Stream> create_stream() override { return std::make_unique<InstantStream>(slow_polls_); }
  std::unique_ptr<Event> create_event() override { return std::make_unique<Delivery>(download_bytes_); }

 private:
  struct Buffer : Memory, PinnedMemory {
    explicit Buffer(std::size_t bytes) : content(bytes) {}
    DevicePointer pointer() const override { return {reinterpret_cast<std::uint64_t>(content.data())}; }
    std::byte* data() const override { return host_address(pointer()); }

    std::vector<std::byte> content;
  };

  struct EmptyModule : Module, Kernel {
    Kernel& kernel(const std::string& /*name*/) override { return *this; }
    Symbol symbol(const std::string& /*name*/) override { return {}; }
    std::optional<std::vector<ParameterInfo>> parameters() const override { return std::nullopt; }
    std::int64_t max_resident_blocks(std::int64_t /*threads*/, std::int64_t /*shared*/) const override { return 0; }
  };

  struct Delivery : Event {
    explicit Delivery(std::size_t bytes) { content.reserve(bytes); }
    bool done() override {
      if (polls_left-- > 0) return false;
      synchronize();
      return true;
    }
    void synchronize() override { std::ranges::copy(content, to); }
    double ms_since(Event& /*start*/) override { return 0; }

    std::vector<std::byte> content;
    std::byte* to = nullptr;
    int polls_left = 0;
  };

  struct InstantStream : Stream {
    explicit InstantStream(int polls) : slow_polls(polls) {}
    void upload(DevicePointer to, const void* from, std::size_t bytes) override {
      std::memcpy(host_address(to), from, bytes);
    }
    void download(void* to, DevicePointer from, std::size_t bytes) override {
      download_to = static_cast<std::byte*>(to);
      download_from = {host_address(from), bytes};
    }
    void record(Event& event) override {
      auto& delivery = dynamic_cast<Delivery&>(event);
      delivery.content.assign(download_from.begin(), download_from.end());
      delivery.to = download_to;
      delivery.polls_left = slow_polls;
    }
    void copy(DevicePointer /*to*/, DevicePointer /*from*/, std::size_t /*bytes*/) override {}
    void fill(DevicePointer /*to*/, std::uint8_t /*byte*/, std::size_t /*bytes*/) override {}
    void launch(Kernel& /*kernel*/, const LaunchShape& /*shape*/, std::span<const Argument> /*arguments*/) override {}
    void wait(Event& /*event*/) override {}
    void synchronize() override {}
    void hold() override {}
    void release() override {}
    void* native_handle() override { return nullptr; }

    int slow_polls;
    std::byte* download_to = nullptr;
    std::span<const std::byte> download_from;
  };

  DeviceInfo info_;
  std::size_t download_bytes_;
  int slow_polls_;
};

}  // namespace warpfit::testing
