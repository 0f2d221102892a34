// The Device interface over a CUDA-like driver: written once, for CUDA and for HIP.
#pragma once

#include <functional>
#include <new>

#include "backends/gpu/memory.hpp"
#include "backends/gpu/module.hpp"
#include "core/error.hpp"

namespace warpfit::gpu {

// What a back end adds to its driver.
struct DeviceServices {
  std::function<std::unique_ptr<Compiler>()> make_compiler;                        // For the gate's kernel.
  std::function<std::optional<double>()> clock_fraction;                           // May be empty.
  std::function<std::vector<std::string>(const std::string&)> library_candidates;  // May be empty.
};

template <class Driver>
class GpuEvent final : public Event {
 public:
  GpuEvent(Context<Driver>& context, unsigned flags) : context_(context) {
    // A runtime that is older than a flag refuses it.
    context_.enter();
    if (flags != 0 && driver().create_event.function(&handle_, flags) == Driver::success) return;
    context_.call(driver().create_event, &handle_, 0U);
  }
  GpuEvent(const GpuEvent&) = delete;
  GpuEvent& operator=(const GpuEvent&) = delete;
  ~GpuEvent() override { context_.quietly(driver().destroy_event, handle_); }

  typename Driver::EventHandle handle() const { return handle_; }

  bool done() override {
    context_.enter();
    const auto result = driver().query_event.function(handle_);
    if (result == Driver::not_ready) return false;
    check(driver(), driver().query_event.name, result);
    return true;
  }

  void synchronize() override { context_.wait(driver().synchronize_event, handle_); }

  double ms_since(Event& start) override {
    float ms = 0;
    context_.call(driver().elapsed_time, &ms, static_cast<GpuEvent&>(start).handle_, handle_);
    return ms;
  }

 private:
  const Driver& driver() const { return context_.driver(); }

  Context<Driver>& context_;
  typename Driver::EventHandle handle_ = nullptr;
};

// The gate's kernel and words. They are made with the first timing event, so a process that times nothing never pays
// for them.
template <class Driver>
class GateKernel {
 public:
  GateKernel(Context<Driver>& context, Compiler& compiler)
      : context_(context),
        module_(context, build(compiler)),
        words_(context, sizeof(Gate::Words), Driver::mapped_memory) {
    typename Driver::Address address{};
    context_.call(context_.driver().map_pinned, &address, static_cast<void*>(words_.data()), 0U);
    mapped_ = pointer_to(address);
    context_.gate().attach(new (words_.data()) Gate::Words);
  }

  void hold(Stream& stream) {
    if (const auto ticket = context_.gate().close())
      launch(stream, module_.kernel(Gate::kernel_name), {}, mapped_, *ticket);
  }

 private:
  static Binary build(Compiler& compiler) {
    CompileResult result = compiler.compile(Gate::program());
    if (result.status != Status::ok) throw JobError("the timing gate's kernel does not build: " + result.log);
    return std::move(result.binary);
  }

  Context<Driver>& context_;
  GpuModule<Driver> module_;
  GpuPinnedMemory<Driver> words_;
  DevicePointer mapped_;
};

// Only asynchronous calls are made, on streams of our own: the null stream is not ordered against them.
template <class Driver>
class GpuStream final : public Stream {
 public:
  GpuStream(Context<Driver>& context, std::function<GateKernel<Driver>&()> gate_kernel)
      : context_(context), gate_kernel_(std::move(gate_kernel)) {
    context_.wait(driver().create_stream, &handle_, Driver::non_blocking_stream);
  }
  GpuStream(const GpuStream&) = delete;
  GpuStream& operator=(const GpuStream&) = delete;
  ~GpuStream() override {
    context_.gate().open();
    context_.quietly(driver().synchronize_stream, handle_);
    context_.quietly(driver().destroy_stream, handle_);
  }

  void upload(DevicePointer to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    open_gate_unless_pinned(from, bytes);
    // Before ROCm 7, HIP declares the source without const.
    context_.queue(driver().upload, address_of<Driver>(to), const_cast<void*>(from), bytes, handle_);
  }

  void download(void* to, DevicePointer from, std::size_t bytes) override {
    if (bytes == 0) return;
    open_gate_unless_pinned(to, bytes);
    context_.queue(driver().download, to, address_of<Driver>(from), bytes, handle_);
  }

  void copy(DevicePointer to, DevicePointer from, std::size_t bytes) override {
    if (bytes > 0) context_.queue(driver().copy, address_of<Driver>(to), address_of<Driver>(from), bytes, handle_);
  }

  void fill(DevicePointer to, std::uint8_t byte, std::size_t bytes) override {
    if (bytes > 0) context_.queue(driver().fill, address_of<Driver>(to), byte, bytes, handle_);
  }

  void launch(Kernel& kernel, const LaunchShape& shape, std::span<const Argument> arguments) override {
    static_cast<GpuKernel<Driver>&>(kernel).launch(handle_, shape, arguments);
  }

  void record(Event& event) override { context_.queue(driver().record_event, handle_of(event), handle_); }
  void wait(Event& event) override { context_.queue(driver().wait_event, handle_, handle_of(event), 0U); }
  void synchronize() override { context_.wait(driver().synchronize_stream, handle_); }

  void hold() override { gate_kernel_().hold(*this); }
  void release() override { context_.gate().open(); }

  // A vendor's library works on the calling thread's current device.
  void* native_handle() override {
    context_.enter();
    return handle_;
  }

 private:
  const Driver& driver() const { return context_.driver(); }
  static typename Driver::EventHandle handle_of(Event& event) { return static_cast<GpuEvent<Driver>&>(event).handle(); }

  // A copy with pageable memory may wait for the stream.
  void open_gate_unless_pinned(const void* host, std::size_t bytes) {
    if (!context_.is_pinned(host, bytes)) context_.gate().open();
  }

  Context<Driver>& context_;
  std::function<GateKernel<Driver>&()> gate_kernel_;
  typename Driver::StreamHandle handle_ = nullptr;
};

template <class Driver>
class GpuDevice final : public Device {
 public:
  GpuDevice(std::shared_ptr<const Driver> driver, DeviceInfo info, DeviceServices services)
      : context_(std::move(driver), std::move(info)), services_(std::move(services)) {
    context_.enter();
  }

  const DeviceInfo& info() const override { return context_.info(); }

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    return std::make_unique<GpuMemory<Driver>>(context_, bytes);
  }
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<GpuPinnedMemory<Driver>>(context_, bytes);
  }
  std::unique_ptr<Module> load(const Binary& binary) override {
    return std::make_unique<GpuModule<Driver>>(context_, binary);
  }
  std::unique_ptr<Stream> create_stream() override {
    return std::make_unique<GpuStream<Driver>>(context_, [this]() -> GateKernel<Driver>& { return gate_kernel(); });
  }
  std::unique_ptr<Event> create_event() override { return std::make_unique<GpuEvent<Driver>>(context_, 0U); }
  std::unique_ptr<Event> create_timing_event() override {
    gate_kernel();
    return std::make_unique<GpuEvent<Driver>>(context_, Driver::timing_event);
  }

  std::vector<std::string> library_candidates(const std::string& name) const override {
    return services_.library_candidates ? services_.library_candidates(name) : std::vector<std::string>();
  }

  std::optional<double> clock_fraction() override {
    return services_.clock_fraction ? services_.clock_fraction() : std::nullopt;
  }

 private:
  GateKernel<Driver>& gate_kernel() {
    const std::scoped_lock lock(mutex_);
    if (!gate_kernel_) gate_kernel_.emplace(context_, *services_.make_compiler());
    return *gate_kernel_;
  }

  Context<Driver> context_;
  DeviceServices services_;
  std::mutex mutex_;
  std::optional<GateKernel<Driver>> gate_kernel_;
};

}  // namespace warpfit::gpu
