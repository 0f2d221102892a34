#include "backends/opencl/device.hpp"

#include <algorithm>
#include <mutex>
#include <thread>
#include <utility>

#include "backends/opencl/compiler.hpp"
#include "backends/opencl/module.hpp"
#include "system/stopwatch.hpp"

namespace warpfit::opencl {
namespace {

// OpenCL does not say how many commands a queue holds.
constexpr int most_commands_behind_gate = 256;

// Drivers agree on the times of commands and not on those of markers. So a stretch between two events is timed from the
// start of its first command to the end of its last.
struct Recording {
  Handle<cl_event> marker;
  Handle<cl_event> before;
  std::shared_ptr<Handle<cl_event>> after;  // The stream fills it in.
  double generating_ms = 0;  // How long the stream has stood between commands so far, while code was generated.
};

cl_ulong time_of(const Handle<cl_event>& event, cl_profiling_info moment) {
  return query<cl_ulong>(api().GetEventProfilingInfo, event.get(), moment);
}

bool is_done(const Handle<cl_event>& event) {
  const auto status = query<cl_int>(api().GetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
  if (status < 0) check(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "a queued command");
  return status == CL_COMPLETE;
}

bool has_started(const Handle<cl_event>& event) {
  return query<cl_int>(api().GetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_RUNNING;
}

class ClEvent final : public Event {
 public:
  bool done() override {
    const auto marker = recording().marker;
    return !marker || is_done(marker);
  }

  void synchronize() override {
    const auto marker = recording().marker;
    cl_event event = marker.get();
    if (event != nullptr) check(api().WaitForEvents(1, &event), "clWaitForEvents");
  }

  double ms_since(Event& start) override {
    const Recording from = static_cast<ClEvent&>(start).recording();
    const Recording to = recording();
    if (!from.marker || !to.marker)
      throw DeviceError(DeviceError::Kind::refused, "an event was timed but never recorded");
    const bool by_commands = to.before && to.before != from.before && *from.after && is_done(*from.after);
    const cl_ulong first =
        by_commands ? time_of(*from.after, CL_PROFILING_COMMAND_START) : time_of(from.marker, CL_PROFILING_COMMAND_END);
    const cl_ulong last = time_of(by_commands ? to.before : to.marker, CL_PROFILING_COMMAND_END);
    const double ms = static_cast<double>(static_cast<std::int64_t>(last - first)) * 1e-6;
    const double generating_ms = to.generating_ms - from.generating_ms;
    return generating_ms > 0 ? std::max(ms - generating_ms, 0.0) : ms;
  }

  Recording recording() {
    const std::scoped_lock lock(mutex_);
    return recording_;
  }

  void set(Recording recording) {
    const std::scoped_lock lock(mutex_);
    recording_ = std::move(recording);
  }

 private:
  std::mutex mutex_;
  Recording recording_;
};

class ClStream final : public Stream {
 public:
  ClStream(const Session& session, AddressSpace& addresses, std::function<void(bool)> on_code_generation)
      : session_(session),
        addresses_(addresses),
        on_code_generation_(std::move(on_code_generation)),
        queue_(session.queue()) {}
  ~ClStream() override {
    if (gate_) api().SetUserEventStatus(gate_.get(), CL_COMPLETE);
    api().Finish(queue_.get());
  }

  void upload(DevicePointer to, const void* from, std::size_t bytes) override {
    transfer("clEnqueueWriteBuffer", to, bytes, [&](cl_mem buffer, std::size_t offset, cl_event* event) {
      return api().EnqueueWriteBuffer(queue_.get(), buffer, CL_FALSE, offset, bytes, from, 0, nullptr, event);
    });
  }

  void download(void* to, DevicePointer from, std::size_t bytes) override {
    transfer("clEnqueueReadBuffer", from, bytes, [&](cl_mem buffer, std::size_t offset, cl_event* event) {
      return api().EnqueueReadBuffer(queue_.get(), buffer, CL_FALSE, offset, bytes, to, 0, nullptr, event);
    });
  }

  void copy(DevicePointer to, DevicePointer from, std::size_t bytes) override {
    transfer("clEnqueueCopyBuffer", to, bytes, [&](cl_mem buffer, std::size_t offset, cl_event* event) {
      const auto source = addresses_.locate(from);
      return api().EnqueueCopyBuffer(queue_.get(), source.buffer, buffer, source.offset, offset, bytes, 0, nullptr,
                                     event);
    });
  }

  void fill(DevicePointer to, std::uint8_t byte, std::size_t bytes) override {
    transfer("clEnqueueFillBuffer", to, bytes, [&](cl_mem buffer, std::size_t offset, cl_event* event) {
      return api().EnqueueFillBuffer(queue_.get(), buffer, &byte, 1, offset, bytes, 0, nullptr, event);
    });
  }

  void launch(Kernel& kernel, const LaunchShape& shape, std::span<const Argument> arguments) override {
    const std::scoped_lock lock(mutex_);
    auto& own_kernel = static_cast<ClKernel&>(kernel);
    const bool reports_generation = on_code_generation_ && !gate_ && own_kernel.is_new_shape(shape);
    // Earlier kernels, which may never end, must not count as the generating of this one's code.
    if (reports_generation) check(api().Finish(queue_.get()), "clFinish");
    const bool follows_a_command = next_ == nullptr;
    queued(own_kernel.enqueue(queue_.get(), shape, arguments, addresses_));
    if (!reports_generation) return;
    const double waited_ms = wait_for_code();
    if (follows_a_command) generating_ms_ += waited_ms;
  }

  void record(Event& event) override {
    const std::scoped_lock lock(mutex_);
    cl_event marker = nullptr;
    check(api().EnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &marker), "clEnqueueMarkerWithWaitList");
    if (!next_) next_ = std::make_shared<Handle<cl_event>>();
    static_cast<ClEvent&>(event).set({{marker, api().ReleaseEvent}, last_, next_, generating_ms_});
    if (!gate_) flush();
  }

  void wait(Event& event) override {
    if (const auto marker = static_cast<ClEvent&>(event).recording().marker) wait_for(marker.get());
  }

  void synchronize() override {
    release();
    check(api().Finish(queue_.get()), "clFinish");
    // clFinish need not report a command that failed.
    const std::scoped_lock lock(mutex_);
    if (last_) is_done(last_);
  }

  void hold() override {
    const std::scoped_lock lock(mutex_);
    if (gate_) return;
    gate_ = own("clCreateUserEvent", api().ReleaseEvent,
                [&](cl_int* code) { return api().CreateUserEvent(session_.context.get(), code); });
    behind_gate_ = 0;
    wait_for(gate_.get());
  }

  void release() override {
    const std::scoped_lock lock(mutex_);
    open_gate();
  }

  void* native_handle() override { return queue_.get(); }

 private:
  template <class Enqueue>
  void transfer(const char* call, DevicePointer pointer, std::size_t bytes, Enqueue enqueue) {
    if (bytes == 0) return;
    const auto place = addresses_.locate(pointer);
    const std::scoped_lock lock(mutex_);
    cl_event event = nullptr;
    check(enqueue(place.buffer, place.offset, &event), call);
    queued(event);
  }

  // Until the last command runs. Returns how long that took.
  double wait_for_code() {
    flush();
    const Stopwatch clock;
    on_code_generation_(true);
    while (!has_started(last_)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    on_code_generation_(false);
    return clock.ms();
  }

  void queued(cl_event event) {
    last_ = {event, api().ReleaseEvent};
    if (next_) *std::exchange(next_, nullptr) = last_;
    if (gate_ && ++behind_gate_ == most_commands_behind_gate) open_gate();
  }

  void wait_for(cl_event event) {
    check(api().EnqueueBarrierWithWaitList(queue_.get(), 1, &event, nullptr), "clEnqueueBarrierWithWaitList");
  }

  void open_gate() {
    if (!gate_) return;
    check(api().SetUserEventStatus(std::exchange(gate_, nullptr).get(), CL_COMPLETE), "clSetUserEventStatus");
    flush();
  }

  void flush() { check(api().Flush(queue_.get()), "clFlush"); }

  const Session& session_;
  AddressSpace& addresses_;
  std::function<void(bool)> on_code_generation_;
  double generating_ms_ = 0;
  Handle<cl_command_queue> queue_;
  std::mutex mutex_;
  Handle<cl_event> last_;
  std::shared_ptr<Handle<cl_event>> next_;
  Handle<cl_event> gate_;
  int behind_gate_ = 0;
};

class ClDevice final : public Device {
 public:
  ClDevice(cl_device_id device, DeviceInfo info)
      : info_(std::move(info)), session_(std::make_shared<const Session>(device)), addresses_(*session_) {}

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Memory> allocate(std::size_t bytes) override { return addresses_.allocate(bytes); }
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override {
    return addresses_.allocate_pinned(bytes);
  }
  std::unique_ptr<Module> load(const Binary& binary) override {
    const std::optional<Binary> built = built_if_postponed(session_, info_, binary);
    return load_module(*session_, built ? *built : binary, info_);
  }
  std::unique_ptr<Stream> create_stream() override {
    return std::make_unique<ClStream>(*session_, addresses_, on_code_generation_);
  }
  std::unique_ptr<Event> create_event() override { return std::make_unique<ClEvent>(); }
  void on_code_generation(const std::function<void(bool)>& listener) override {
    if (session_->generates_code_at_launch) on_code_generation_ = listener;
  }

 private:
  DeviceInfo info_;
  std::shared_ptr<const Session> session_;
  AddressSpace addresses_;
  std::function<void(bool)> on_code_generation_;
};

}  // namespace

std::unique_ptr<Device> make_device(cl_device_id device, const DeviceInfo& info) {
  return std::make_unique<ClDevice>(device, info);
}

}  // namespace warpfit::opencl
