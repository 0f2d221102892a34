// A layer of the OpenCL loader (OPENCL_LAYERS). It remembers what the driver will not tell later: a kernel's
// arguments, which handles are buffers, and the sources of linked programs.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "capture/injected/kernels.hpp"
#include "capture/injected/opencl_snapshot.hpp"
#include "capture/injected/spool.hpp"

namespace warpfit::capture {
namespace {

// The next layer, or the loader's own table.
cl_icd_dispatch cl;

struct OpenclKernel {
  KernelTally* tally = nullptr;
  std::vector<OpenclArgument> arguments;  // Only of the kernel that is wanted.
};

// A handle that the driver gives out again replaces its old entry, so releases need not be followed.
struct OpenclState {
  std::mutex mutex;
  std::unordered_map<cl_kernel, OpenclKernel> kernels;
  std::unordered_set<cl_mem> memories;
  std::unordered_map<cl_program, OpenclSource> sources;
  std::unordered_set<cl_command_queue> secretly_profiled;
  std::atomic<int> unset_user_events = 0;
  PendingTimings<cl_event> timings;
};

OpenclState& state() {
  static auto* const only = new OpenclState;
  return *only;
}

// Kernels and their arguments.

cl_kernel note_kernel(cl_kernel kernel, std::vector<OpenclArgument> arguments = {}) {
  if (kernel == nullptr) return kernel;
  KernelTally& tally = KernelTally::named(opencl_text(cl.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME));
  if (tally.is_wanted()) arguments.resize(opencl_info<cl_uint>(cl.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
  const std::scoped_lock lock(state().mutex);
  state().kernels[kernel] = {&tally, std::move(arguments)};
  return kernel;
}

std::vector<OpenclArgument> arguments_of(cl_kernel kernel) {
  const std::scoped_lock lock(state().mutex);
  return state().kernels[kernel].arguments;
}

cl_int create_kernels(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  cl_uint made = 0;
  const cl_int code = cl.clCreateKernelsInProgram(program, room, kernels, &made);
  if (code != CL_SUCCESS) return code;
  if (count != nullptr) *count = made;
  for (cl_uint i = 0; kernels != nullptr && i < made; ++i) note_kernel(kernels[i]);
  return code;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  const cl_int code = cl.clSetKernelArg(kernel, index, size, value);
  const std::scoped_lock lock(state().mutex);
  std::vector<OpenclArgument>& arguments = state().kernels[kernel].arguments;
  if (code != CL_SUCCESS || index >= arguments.size()) return code;
  OpenclArgument& argument = arguments[index];
  argument.kind = value == nullptr ? OpenclArgument::Kind::local : OpenclArgument::Kind::value;
  argument.local_bytes = size;
  if (value == nullptr) return code;
  argument.bytes.assign(static_cast<const char*>(value), size);
  if (size != sizeof(cl_mem)) return code;
  std::memcpy(static_cast<void*>(&argument.memory), value, size);
  if (state().memories.contains(argument.memory)) argument.kind = OpenclArgument::Kind::memory;
  return code;
}

cl_int set_shared_virtual_argument(cl_kernel kernel, cl_uint index, const void* pointer) {
  const std::scoped_lock lock(state().mutex);
  std::vector<OpenclArgument>& arguments = state().kernels[kernel].arguments;
  if (index < arguments.size()) arguments[index].kind = OpenclArgument::Kind::shared_virtual_memory;
  return cl.clSetKernelArgSVMPointer(kernel, index, pointer);
}

// Stands in for any function of the table that makes a memory object.
template <auto Entry, class... Arguments>
cl_mem create_memory(Arguments... arguments) {
  cl_mem memory = (cl.*Entry)(arguments...);
  const std::scoped_lock lock(state().mutex);
  if (memory != nullptr) state().memories.insert(memory);
  return memory;
}

// Programs that are compiled and linked in separate steps.

cl_int compile_program(cl_program program, cl_uint device_count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** names,
                       void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  const cl_int code =
      cl.clCompileProgram(program, device_count, devices, options, header_count, headers, names, notify, data);
  if (code != CL_SUCCESS) return code;
  OpenclSource source{opencl_text(cl.clGetProgramInfo, program, CL_PROGRAM_SOURCE), options != nullptr ? options : ""};
  for (cl_uint i = 0; i < header_count; ++i) {
    source.headers.emplace_back(names[i], opencl_text(cl.clGetProgramInfo, headers[i], CL_PROGRAM_SOURCE));
  }
  const std::scoped_lock lock(state().mutex);
  state().sources[program] = std::move(source);
  return code;
}

cl_program link_program(cl_context context, cl_uint device_count, const cl_device_id* devices, const char* options,
                        cl_uint part_count, const cl_program* parts, void(CL_CALLBACK* notify)(cl_program, void*),
                        void* data, cl_int* code) {
  cl_program program = cl.clLinkProgram(context, device_count, devices, options, part_count, parts, notify, data, code);
  if (program == nullptr) return program;
  const std::scoped_lock lock(state().mutex);
  OpenclSource whole;
  for (cl_uint i = 0; i < part_count; ++i) {
    const OpenclSource& part = state().sources[parts[i]];
    if (!part.text.empty()) whole.text += part.text + "\n";
    whole.options += part.options + " ";
    whole.headers.insert(whole.headers.end(), part.headers.begin(), part.headers.end());
  }
  state().sources[program] = std::move(whole);
  return program;
}

cl_int build_program(cl_program program, cl_uint device_count, const cl_device_id* devices, const char* options,
                     void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  {
    const std::scoped_lock lock(state().mutex);
    state().sources.erase(program);
  }
  return cl.clBuildProgram(program, device_count, devices, options, notify, data);
}

OpenclSource linked_source_of(cl_kernel kernel) {
  auto* program = opencl_info<cl_program>(cl.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
  const std::scoped_lock lock(state().mutex);
  return state().sources[program];
}

// Timing needs queues that profile. The program is not shown that its own do.

cl_command_queue note_queue(cl_command_queue queue, cl_command_queue_properties asked) {
  const std::scoped_lock lock(state().mutex);
  state().secretly_profiled.erase(queue);
  if ((asked & CL_QUEUE_PROFILING_ENABLE) == 0) state().secretly_profiled.insert(queue);
  return queue;
}

bool is_secretly_profiled(cl_command_queue queue) {
  const std::scoped_lock lock(state().mutex);
  return queue != nullptr && state().secretly_profiled.contains(queue);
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

bool collect_timings() {
  return state().timings.collect([](cl_event event) -> std::optional<std::int64_t> {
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

cl_int launch_timed(OpenclLaunch launch, TallyRecord::Timings& timings) {
  // Registered after the driver's own handlers, this one runs before them.
  [[maybe_unused]] static const int at_exit = std::atexit([] { collect_timings(); });
  cl_event own = nullptr;
  if (launch.event == nullptr) launch.event = &own;
  const cl_int code = launch.enqueue(cl);
  if (code != CL_SUCCESS) return code;
  if (own == nullptr) cl.clRetainEvent(*launch.event);
  state().timings.add(timings, *launch.event);
  return code;
}

// Launches.

cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                      const std::size_t* global, const std::size_t* local, cl_uint wait_count,
                      const cl_event* wait_list, cl_event* event) {
  const OpenclLaunch launch{queue, kernel, dimensions, offset, global, local, wait_count, wait_list, event};
  KernelTally* tally = nullptr;
  {
    const std::scoped_lock lock(state().mutex);
    tally = state().kernels[kernel].tally;
  }
  const KernelTally::Choice choice = tally != nullptr ? tally->count_launch() : KernelTally::Choice();
  if (auto recording = choice.capture ? Recording::claim() : nullptr) {
    return record_opencl_launch(cl, std::move(recording), launch, arguments_of(kernel), linked_source_of(kernel),
                                state().unset_user_events == 0);
  }
  const LaunchPermit permit;
  return choice.timings != nullptr && collect_timings() ? launch_timed(launch, *choice.timings) : launch.enqueue(cl);
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event* wait_list,
                    cl_event* event) {
  const std::size_t one = 1;
  return enqueue_kernel(queue, kernel, 1, nullptr, &one, &one, wait_count, wait_list, event);
}

void hook_for_listing(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = create_queue;
  table.clCreateCommandQueueWithProperties = create_queue_with_properties;
  table.clGetCommandQueueInfo = get_queue_info;
  table.clGetEventProfilingInfo = get_profiling_info;
  table.clFinish = wait_and_collect<&cl_icd_dispatch::clFinish>;
  table.clWaitForEvents = wait_and_collect<&cl_icd_dispatch::clWaitForEvents>;
  table.clEnqueueReadBuffer = wait_and_collect<&cl_icd_dispatch::clEnqueueReadBuffer>;
}

void hook_for_capturing(cl_icd_dispatch& table) {
  table.clSetKernelArg = set_argument;
  table.clSetKernelArgSVMPointer = set_shared_virtual_argument;
  table.clBuildProgram = build_program;
  table.clCompileProgram = compile_program;
  table.clLinkProgram = link_program;
  table.clCreateBuffer = create_memory<&cl_icd_dispatch::clCreateBuffer>;
  table.clCreateBufferWithProperties = create_memory<&cl_icd_dispatch::clCreateBufferWithProperties>;
  table.clCreateSubBuffer = create_memory<&cl_icd_dispatch::clCreateSubBuffer>;
  table.clCreateImage = create_memory<&cl_icd_dispatch::clCreateImage>;
  table.clCreateImage2D = create_memory<&cl_icd_dispatch::clCreateImage2D>;
  table.clCreateImage3D = create_memory<&cl_icd_dispatch::clCreateImage3D>;
  table.clCreateUserEvent = [](cl_context context, cl_int* code) {
    cl_event event = cl.clCreateUserEvent(context, code);
    if (event != nullptr) ++state().unset_user_events;
    return event;
  };
  table.clSetUserEventStatus = [](cl_event event, cl_int status) {
    const cl_int code = cl.clSetUserEventStatus(event, status);
    if (code == CL_SUCCESS) --state().unset_user_events;
    return code;
  };
}

cl_icd_dispatch hooked_table() {
  cl_icd_dispatch table = cl;
  table.clCreateKernel = [](cl_program program, const char* name, cl_int* code) {
    return note_kernel(cl.clCreateKernel(program, name, code));
  };
  table.clCloneKernel = [](cl_kernel original, cl_int* code) {
    return note_kernel(cl.clCloneKernel(original, code), arguments_of(original));
  };
  table.clCreateKernelsInProgram = create_kernels;
  table.clEnqueueNDRangeKernel = enqueue_kernel;
  table.clEnqueueTask = enqueue_task;
  (request().lists_kernels() ? hook_for_listing : hook_for_capturing)(table);
  return table;
}

}  // namespace
}  // namespace warpfit::capture

extern "C" {

cl_int clGetLayerInfo(cl_layer_info what, std::size_t room, void* to, std::size_t* size) {
  constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (what != CL_LAYER_API_VERSION || (to != nullptr && room < sizeof(version))) return CL_INVALID_VALUE;
  if (to != nullptr) std::memcpy(to, &version, sizeof(version));
  if (size != nullptr) *size = sizeof(version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* next, cl_uint* our_entries, const cl_icd_dispatch** ours) {
  using namespace warpfit::capture;
  // A second loader in the process would otherwise take over the first one's table.
  if (cl.clEnqueueNDRangeKernel != nullptr) return CL_INVALID_OPERATION;
  *our_entries = std::min<cl_uint>(entries, sizeof(cl) / sizeof(void*));
  std::memcpy(&cl, next, *our_entries * sizeof(void*));
  static const cl_icd_dispatch table = hooked_table();
  *ours = &table;
  return CL_SUCCESS;
}
}
