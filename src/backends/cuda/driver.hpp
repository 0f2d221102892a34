// The CUDA driver API, opened at run time, under the names that backends/gpu uses.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <string>

#include "backends/gpu/entry_point.hpp"
#include "device/device.hpp"

namespace warpfit::cuda {

// Every versioned name is spelt out. The library also exports the plain names, but those are the old 32-bit functions,
// and cuGetProcAddress would choose functions that differ from the header's declarations.
struct Driver {
  using Result = CUresult;
  using Address = CUdeviceptr;
  using ModuleHandle = CUmodule;
  using FunctionHandle = CUfunction;
  using StreamHandle = CUstream;
  using EventHandle = CUevent;

  static constexpr Result success = CUDA_SUCCESS;
  static constexpr Result not_ready = CUDA_ERROR_NOT_READY;
  static constexpr unsigned non_blocking_stream = CU_STREAM_NON_BLOCKING;
  static constexpr unsigned timing_event = CU_EVENT_DEFAULT;
  static constexpr unsigned mapped_memory = CU_MEMHOSTALLOC_DEVICEMAP;
  static constexpr auto function_max_threads = CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
  static constexpr auto function_max_dynamic_shared = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  static constexpr bool has_shared_opt_in = true;
  static constexpr std::int64_t shared_without_opt_in = 49152;
  static constexpr bool cooperative_launch_waits = false;
  static constexpr std::int64_t max_threads_along_an_axis = std::numeric_limits<std::int64_t>::max();

  // The device's primary context, which vendor libraries share.
  class Binding {
   public:
    Binding(const Driver& driver, int index);
    Binding(const Binding&) = delete;
    Binding& operator=(const Binding&) = delete;
    ~Binding();

    Result enter() const { return driver_.set_context.function(context_); }

   private:
    const Driver& driver_;
    CUdevice device_;
    CUcontext context_ = nullptr;
  };

  // Opens and initialises the driver. Throws Unavailable unless it has a device.
  static std::shared_ptr<const Driver> start();
  // Whether the context is still usable after this error.
  static bool is_refusal(Result result);
  // What `resident_blocks` gives is exact.
  static std::int64_t truly_resident(int reported, const DeviceInfo& /*device*/, const KernelInfo& /*kernel*/,
                                     const LaunchShape& /*shape*/) {
    return reported;
  }

  std::string describe(Result result) const;
  int device_count() const;
  CUdevice device(int index) const;

  SharedLibrary library;

  WARPFIT_ENTRY_POINT(initialise, cuInit);
  WARPFIT_ENTRY_POINT(version, cuDriverGetVersion);
  WARPFIT_ENTRY_POINT(error_name, cuGetErrorName);
  WARPFIT_ENTRY_POINT(error_text, cuGetErrorString);

  WARPFIT_ENTRY_POINT(count_devices, cuDeviceGetCount);
  WARPFIT_ENTRY_POINT(find_device, cuDeviceGet);
  WARPFIT_ENTRY_POINT(device_name, cuDeviceGetName);
  WARPFIT_ENTRY_POINT(device_uuid, cuDeviceGetUuid_v2);
  WARPFIT_ENTRY_POINT(device_bus_id, cuDeviceGetPCIBusId);
  WARPFIT_ENTRY_POINT(device_memory, cuDeviceTotalMem_v2);
  WARPFIT_ENTRY_POINT(device_attribute, cuDeviceGetAttribute);

  WARPFIT_ENTRY_POINT(retain_context, cuDevicePrimaryCtxRetain);
  WARPFIT_ENTRY_POINT(release_context, cuDevicePrimaryCtxRelease_v2);
  WARPFIT_ENTRY_POINT(set_context, cuCtxSetCurrent);
  WARPFIT_ENTRY_POINT(synchronize_device, cuCtxSynchronize);

  WARPFIT_ENTRY_POINT(allocate, cuMemAlloc_v2);
  WARPFIT_ENTRY_POINT(free, cuMemFree_v2);
  WARPFIT_ENTRY_POINT(allocate_pinned, cuMemHostAlloc);
  WARPFIT_ENTRY_POINT(free_pinned, cuMemFreeHost);
  WARPFIT_ENTRY_POINT(map_pinned, cuMemHostGetDevicePointer_v2);
  WARPFIT_ENTRY_POINT(upload, cuMemcpyHtoDAsync_v2);
  WARPFIT_ENTRY_POINT(download, cuMemcpyDtoHAsync_v2);
  WARPFIT_ENTRY_POINT(copy, cuMemcpyDtoDAsync_v2);
  WARPFIT_ENTRY_POINT(fill, cuMemsetD8Async);

  WARPFIT_ENTRY_POINT(load_module, cuModuleLoadData);
  WARPFIT_ENTRY_POINT(unload_module, cuModuleUnload);
  WARPFIT_ENTRY_POINT(find_function, cuModuleGetFunction);
  WARPFIT_ENTRY_POINT(find_global, cuModuleGetGlobal_v2);
  WARPFIT_ENTRY_POINT(function_attribute, cuFuncGetAttribute);
  WARPFIT_ENTRY_POINT(set_function_attribute, cuFuncSetAttribute);
  WARPFIT_ENTRY_POINT(resident_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor);
  WARPFIT_ENTRY_POINT(launch, cuLaunchKernel);
  WARPFIT_ENTRY_POINT(launch_cooperative, cuLaunchCooperativeKernel);

  WARPFIT_ENTRY_POINT(create_stream, cuStreamCreate);
  WARPFIT_ENTRY_POINT(destroy_stream, cuStreamDestroy_v2);
  WARPFIT_ENTRY_POINT(synchronize_stream, cuStreamSynchronize);
  WARPFIT_ENTRY_POINT(wait_event, cuStreamWaitEvent);
  WARPFIT_ENTRY_POINT(create_event, cuEventCreate);
  WARPFIT_ENTRY_POINT(destroy_event, cuEventDestroy_v2);
  WARPFIT_ENTRY_POINT(record_event, cuEventRecord);
  WARPFIT_ENTRY_POINT(query_event, cuEventQuery);
  WARPFIT_ENTRY_POINT(synchronize_event, cuEventSynchronize);
  // The exception: the plain name has the same signature as the _v2 of CUDA 12.8, and every driver has it.
  WARPFIT_ENTRY_POINT(elapsed_time, cuEventElapsedTime);
};

}  // namespace warpfit::cuda
