#include "backends/cpu/device.hpp"

#include <elf.h>

#include <bit>
#include <cstring>

#include "backends/cpu/executor.hpp"
#include "backends/cpu/mapping.hpp"
#include "backends/cpu/module.hpp"
#include "backends/cpu/ptx/route/compiler.hpp"
#include "backends/cpu/ptx/route/module.hpp"

namespace warpfit::cpu {
namespace {

constexpr std::size_t guard_bytes = std::size_t{1} << 20;

void* on_host(DevicePointer pointer) { return std::bit_cast<void*>(pointer.address); }

// Device memory and pinned memory are the same thing here.
class CpuMemory final : public Memory, public PinnedMemory {
 public:
  CpuMemory(Executor& executor, Allocations& allocations, std::size_t bytes)
      : executor_(executor), allocations_(allocations), mapping_(std::make_shared<Mapping>(bytes, guard_bytes)) {
    allocations_.set(this, {{mapping_->data(), bytes}, "a buffer"});
  }
  ~CpuMemory() override {
    allocations_.remove(this);
    executor_.retire(mapping_);
  }

  DevicePointer pointer() const override { return {std::bit_cast<std::uint64_t>(data())}; }
  std::byte* data() const override { return mapping_->data(); }
  void confine(const std::string& name, std::size_t offset, std::size_t bytes) override {
    allocations_.set(this, {{data() + offset, bytes}, "buffer '" + name + "'"});
  }

 private:
  Executor& executor_;
  Allocations& allocations_;
  std::shared_ptr<const Mapping> mapping_;
};

class CpuEvent final : public Event {
 public:
  explicit CpuEvent(Executor& executor) : executor_(executor) {}

  bool done() override { return executor_.time_of(*mark()).has_value(); }
  void synchronize() override { executor_.await(*mark()); }

  double ms_since(Event& start) override {
    const auto from = executor_.time_of(*static_cast<CpuEvent&>(start).mark());
    const auto to = executor_.time_of(*mark());
    if (!from || !to) throw DeviceError(DeviceError::Kind::refused, "an event was timed before it was done");
    return std::chrono::duration<double, std::milli>(*to - *from).count();
  }

  std::shared_ptr<Mark> mark() {
    const std::scoped_lock lock(mutex_);
    return mark_;
  }

  void set_mark(std::shared_ptr<Mark> mark) {
    const std::scoped_lock lock(mutex_);
    mark_ = std::move(mark);
  }

 private:
  Executor& executor_;
  std::mutex mutex_;
  std::shared_ptr<Mark> mark_ = std::make_shared<Mark>(Mark{.passed = std::chrono::steady_clock::now()});
};

class CpuStream final : public Stream {
 public:
  CpuStream(Executor& executor, const DeviceState& device)
      : executor_(executor), queue_(executor.add_queue()), device_(device) {}
  ~CpuStream() override { executor_.remove_queue(queue_); }

  void upload(DevicePointer to, const void* from, std::size_t bytes) override { move(on_host(to), from, bytes); }
  void download(void* to, DevicePointer from, std::size_t bytes) override { move(to, on_host(from), bytes); }
  void copy(DevicePointer to, DevicePointer from, std::size_t bytes) override {
    move(on_host(to), on_host(from), bytes);
  }
  void fill(DevicePointer to, std::uint8_t byte, std::size_t bytes) override {
    if (bytes > 0) executor_.submit(queue_, {.action = [=] { std::memset(on_host(to), byte, bytes); }});
  }

  void launch(Kernel& kernel, const LaunchShape& shape, std::span<const Argument> arguments) override {
    executor_.submit(queue_,
                     {.launch = std::make_unique<Launch>(static_cast<CpuKernel&>(kernel), shape, arguments, device_)});
  }

  void record(Event& event) override {
    auto mark = std::make_shared<Mark>();
    executor_.submit(queue_, {.records = mark});
    static_cast<CpuEvent&>(event).set_mark(std::move(mark));
  }
  void wait(Event& event) override { executor_.submit(queue_, {.awaits = static_cast<CpuEvent&>(event).mark()}); }
  void synchronize() override { executor_.finish(queue_); }
  void hold() override { executor_.hold(queue_); }
  void release() override { executor_.release(queue_); }
  void* native_handle() override { return nullptr; }

 private:
  void move(void* to, const void* from, std::size_t bytes) {
    if (bytes > 0) executor_.submit(queue_, {.action = [=] { std::memmove(to, from, bytes); }});
  }

  Executor& executor_;
  Queue& queue_;
  const DeviceState& device_;
};

class CpuDevice final : public Device, public ObservableDevice {
 public:
  explicit CpuDevice(const DeviceInfo& info) : info_(info), executor_(info.identity.units, info.warp_size) {}

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    return std::make_unique<CpuMemory>(executor_, state_.allocations, bytes);
  }
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<CpuMemory>(executor_, state_.allocations, bytes);
  }
  std::unique_ptr<Module> load(const Binary& binary) override {
    const Retire retire = [this](const auto& variables) { executor_.retire(variables); };
    if (binary.image.starts_with(ELFMAG)) return std::make_unique<CpuModule>(binary, info_, retire);
    if (state_.observer == nullptr) return load_ptx(binary, info_, retire);
    // The emulator does the checking, so PTX need not be compiled again to be observed.
    Binary checked = binary;
    checked.image.insert(0, sanitized_mark);
    return load_ptx(checked, info_, retire);
  }
  std::unique_ptr<Stream> create_stream() override { return std::make_unique<CpuStream>(executor_, state_); }
  std::unique_ptr<Event> create_event() override { return std::make_unique<CpuEvent>(executor_); }

  int thread_orders() const override { return 2; }
  void set_thread_order(int order) override { state_.reversed = order == 1; }
  void observe(AccessObserver& observer) override { state_.observer = &observer; }

 private:
  DeviceInfo info_;
  DeviceState state_;
  Executor executor_;
};

}  // namespace

std::unique_ptr<Device> make_device(const DeviceInfo& info) { return std::make_unique<CpuDevice>(info); }

}  // namespace warpfit::cpu
