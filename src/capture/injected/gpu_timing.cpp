#include "capture/injected/gpu_timing.hpp"

#include <utility>

#include "capture/injected/pending_timings.hpp"

namespace warpfit::capture {
namespace {

// The same in CUDA and HIP.
constexpr int error_not_ready = 600;

struct EventPair {
  GpuRuntime* runtime = nullptr;
  int device = 0;
  void* start = nullptr;
  void* stop = nullptr;
};

struct GpuTimingState {
  PendingTimings<EventPair> timings;
  std::mutex mutex;
  std::map<std::pair<GpuRuntime*, int>, std::vector<EventPair>> spare_events;
};

GpuTimingState& gpu_timing_state() {
  static auto* const only = new GpuTimingState;
  return *only;
}

std::optional<std::int64_t> finish_timing(const EventPair& events) {
  const GpuRuntime::Unnoticed unnoticed(*events.runtime);
  const GpuRuntime::Calls& calls = events.runtime->calls();
  if (calls.event_query(events.stop) == error_not_ready) return std::nullopt;
  float ms = 0;
  if (calls.event_elapsed_time(&ms, events.start, events.stop) != 0) return -1;
  const std::scoped_lock lock(gpu_timing_state().mutex);
  gpu_timing_state().spare_events[{events.runtime, events.device}].push_back(events);
  return static_cast<std::int64_t>(ms * 1e6);
}

std::optional<EventPair> take_events(GpuRuntime& runtime) {
  EventPair events = {&runtime};
  if (runtime.calls().get_device(&events.device) != 0) return std::nullopt;
  {
    const std::scoped_lock lock(gpu_timing_state().mutex);
    if (auto& spare = gpu_timing_state().spare_events[{&runtime, events.device}]; !spare.empty()) {
      events = spare.back();
      spare.pop_back();
      return events;
    }
  }
  if (runtime.calls().event_create(&events.start) != 0 || runtime.calls().event_create(&events.stop) != 0)
    return std::nullopt;
  return events;
}

std::optional<EventPair> start_timing(const GpuKernel& kernel, void* stream) {
  const bool has_room = gpu_timing_state().timings.collect(finish_timing);
  GpuRuntime& runtime = kernel.runtime();
  const GpuRuntime::Unnoticed unnoticed(runtime);
  if (!has_room || runtime.is_recording_graph(stream)) return std::nullopt;
  const std::optional<EventPair> events = take_events(runtime);
  if (!events || runtime.calls().event_record(events->start, stream) != 0) return std::nullopt;
  return events;
}

}  // namespace

int launch_timed(const GpuKernel& kernel, const GpuLaunch& launch, const ForwardLaunch& forward,
                 TallyRecord::Timings& timings) {
  const std::optional<EventPair> events = start_timing(kernel, launch.stream);
  const int code = forward(launch);
  if (!events || code != 0) return code;
  collect_at_exit<collect_gpu_timings>();
  const GpuRuntime::Unnoticed unnoticed(kernel.runtime());
  if (kernel.runtime().calls().event_record(events->stop, launch.stream) == 0)
    gpu_timing_state().timings.add(timings, *events);
  return code;
}

void collect_gpu_timings() { gpu_timing_state().timings.collect(finish_timing); }

void forget_gpu_events() {
  collect_gpu_timings();
  gpu_timing_state().timings.collect([](const EventPair&) { return std::optional<std::int64_t>(-1); });
  const std::scoped_lock lock(gpu_timing_state().mutex);
  gpu_timing_state().spare_events.clear();
}

}  // namespace warpfit::capture
