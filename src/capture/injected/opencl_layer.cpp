// A layer of the OpenCL loader (OPENCL_LAYERS): its entry points, and what becomes of each launch.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "capture/injected/opencl_objects.hpp"
#include "capture/injected/opencl_snapshot.hpp"
#include "capture/injected/opencl_substitution.hpp"
#include "capture/injected/opencl_timing.hpp"
#include "capture/injected/spool.hpp"

namespace warpfit::capture {
namespace {

cl_int enqueue_kernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions, const std::size_t* offset,
                      const std::size_t* global, const std::size_t* local, cl_uint wait_count,
                      const cl_event* wait_list, cl_event* event) {
  const OpenclLaunch launch{queue, handle, dimensions, offset, global, local, wait_count, wait_list, event};
  OpenclKernel* kernel = find_kernel(handle);
  auto* device = opencl_info<cl_device_id>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  if (kernel == nullptr || device == nullptr || !launch.has_valid_range()) return launch.enqueue();
  WatchedKernel& watched = kernel->watched_on(device);

  if (request().task == Task::substitute) {
    const LaunchOutcome outcome = replace_opencl_launch(launch, *kernel, device, watched);
    watched.count_outcome(outcome);
    return outcome == LaunchOutcome::replaced ? CL_SUCCESS : launch.enqueue();
  }
  WatchedKernel::Choice choice = watched.count_launch(kernel->observe(launch));
  if (choice.recording) return record_opencl_launch(std::move(choice.recording), launch, *kernel);
  const LaunchPermit permit;
  return choice.timings != nullptr ? launch_timed(launch, *choice.timings) : launch.enqueue();
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event* wait_list,
                    cl_event* event) {
  const std::size_t one = 1;
  return enqueue_kernel(queue, kernel, 1, nullptr, &one, &one, wait_count, wait_list, event);
}

// The loader passes over the entries that are null.
cl_icd_dispatch hooked_table() {
  cl_icd_dispatch table{};
  if (request().task == Task::none) return table;
  hook_objects(table);
  table.clEnqueueNDRangeKernel = enqueue_kernel;
  table.clEnqueueTask = enqueue_task;
  if (request().task == Task::list) hook_for_timing(table);
  if (request().task == Task::record) hook_for_recording(table);
  return table;
}

// A process may hold two loaders, as when a Python wheel brings its own. Each passes a call to the driver that owns the
// handle, so the first one's table serves both, provided that it stays loaded.
void adopt_first_table(const cl_icd_dispatch& next, cl_uint entries) {
  static std::once_flag adopted;
  std::call_once(adopted, [&] {
    std::memcpy(&cl, &next, entries * sizeof(void*));
    if (Dl_info loader{}; dladdr(reinterpret_cast<void*>(cl.clEnqueueNDRangeKernel), &loader) != 0) {
      dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
  });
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
  *our_entries = std::min<cl_uint>(entries, sizeof(cl) / sizeof(void*));
  adopt_first_table(*next, *our_entries);
  static const cl_icd_dispatch table = hooked_table();
  *ours = &table;
  return CL_SUCCESS;
}

// Loaders that unload their layers, such as ocl-icd from 2.3.5, reject a layer that lacks the next two.
cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch* next, cl_uint* our_entries,
                                 const cl_icd_dispatch** ours, const cl_properties* /*properties*/) {
  return clInitLayer(entries, next, our_entries, ours);
}

cl_int clDeinitLayer() { return CL_SUCCESS; }
}
