#include "capture/injected/opencl_timing.hpp"

#include <mutex>
#include <unordered_set>
#include <vector>

#include "capture/injected/pending_timings.hpp"

namespace warpfit::capture {
namespace {

struct OpenclTimingState {
  std::mutex mutex;
  std::unordered_set<cl_command_queue> secretly_profiled;
  PendingTimings<cl_event> timings;
};

OpenclTimingState& timing_state() {
  static auto* const only = new OpenclTimingState;
  return *only;
}

cl_command_queue note_queue(cl_command_queue queue, cl_command_queue_properties asked) {
  const std::scoped_lock lock(timing_state().mutex);
  timing_state().secretly_profiled.erase(queue);
  if ((asked & CL_QUEUE_PROFILING_ENABLE) == 0) timing_state().secretly_profiled.insert(queue);
  return queue;
}

bool is_secretly_profiled(cl_command_queue queue) {
  const std::scoped_lock lock(timing_state().mutex);
  return queue != nullptr && timing_state().secretly_profiled.contains(queue);
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties asked,
                              cl_int* code) {
  return note_queue(cl.clCreateCommandQueue(context, device, asked | CL_QUEUE_PROFILING_ENABLE, code), asked);
}

cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device, const cl_queue_properties* given,
                                              cl_int* code) {
  std::vector<cl_queue_properties> properties;
  cl_command_queue_properties asked = 0;
  for (; given != nullptr && given[0] != 0; given += 2) {
    if (given[0] == CL_QUEUE_PROPERTIES) asked = given[1];
    if (given[0] != CL_QUEUE_PROPERTIES) properties.insert(properties.end(), given, given + 2);
  }
  properties.insert(properties.end(), {CL_QUEUE_PROPERTIES, asked | CL_QUEUE_PROFILING_ENABLE, 0});
  return note_queue(cl.clCreateCommandQueueWithProperties(context, device, properties.data(), code), asked);
}

cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info what, std::size_t room, void* to,
                      std::size_t* size) {
  const cl_int code = cl.clGetCommandQueueInfo(queue, what, room, to, size);
  if (code == CL_SUCCESS && what == CL_QUEUE_PROPERTIES && to != nullptr && is_secretly_profiled(queue)) {
    *static_cast<cl_command_queue_properties*>(to) &= ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  }
  return code;
}

cl_int get_profiling_info(cl_event event, cl_profiling_info what, std::size_t room, void* to, std::size_t* size) {
  if (is_secretly_profiled(opencl_info<cl_command_queue>(cl.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE))) {
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  }
  return cl.clGetEventProfilingInfo(event, what, room, to, size);
}

// Returns whether more launches may be timed.
bool collect_timings() {
  return timing_state().timings.collect([](cl_event event) -> std::optional<std::int64_t> {
    const auto status = opencl_info<cl_int>(cl.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status > CL_COMPLETE) return std::nullopt;
    const auto start = opencl_info<cl_ulong>(cl.clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
    const auto end = opencl_info<cl_ulong>(cl.clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
    cl.clReleaseEvent(event);
    return status == CL_COMPLETE && end != 0 ? static_cast<std::int64_t>(end - start) : -1;
  });
}

// Stands in for any function of the table that may wait for the device.
template <auto Entry, class... Arguments>
cl_int wait_and_collect(Arguments... arguments) {
  const cl_int code = (cl.*Entry)(arguments...);
  collect_timings();
  return code;
}

}  // namespace

void collect_opencl_timings() { collect_timings(); }

cl_int launch_timed(OpenclLaunch launch, TallyRecord::Timings& timings) {
  if (!collect_timings()) return launch.enqueue();
  cl_event own = nullptr;
  if (launch.event == nullptr) launch.event = &own;
  const cl_int code = launch.enqueue();
  if (code != CL_SUCCESS) return code;
  collect_at_exit<collect_opencl_timings>();
  if (own == nullptr) cl.clRetainEvent(*launch.event);
  timing_state().timings.add(timings, *launch.event);
  return code;
}

void hook_for_timing(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = create_queue;
  table.clCreateCommandQueueWithProperties = create_queue_with_properties;
  table.clGetCommandQueueInfo = get_queue_info;
  table.clGetEventProfilingInfo = get_profiling_info;
  table.clFinish = wait_and_collect<&cl_icd_dispatch::clFinish>;
  table.clWaitForEvents = wait_and_collect<&cl_icd_dispatch::clWaitForEvents>;
  table.clEnqueueReadBuffer = wait_and_collect<&cl_icd_dispatch::clEnqueueReadBuffer>;
}

}  // namespace warpfit::capture
