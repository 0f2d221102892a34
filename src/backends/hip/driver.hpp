// The HIP runtime, opened at run time, under the names that backends/gpu uses. One build serves ROCm 5, 6 and 7.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <string>

#include "backends/gpu/entry_point.hpp"
#include "device/device.hpp"

namespace warpfit::hip {

struct Driver {
  using Result = hipError_t;
  using Address = hipDeviceptr_t;
  using ModuleHandle = hipModule_t;
  using FunctionHandle = hipFunction_t;
  using StreamHandle = hipStream_t;
  using EventHandle = hipEvent_t;

  static constexpr Result success = hipSuccess;
  static constexpr Result not_ready = hipErrorNotReady;
  static constexpr unsigned non_blocking_stream = hipStreamNonBlocking;
  // hipEventDisableSystemFence, which ROCm 5.2's header lacks. Without it, each event writes back and empties the
  // caches.
  static constexpr unsigned timing_event = 0x20000000;
  // Unless it is coherent, a running kernel need not see what the host writes.
  static constexpr unsigned mapped_memory = hipHostMallocMapped | hipHostMallocCoherent;
  static constexpr auto function_max_threads = HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
  static constexpr bool has_shared_opt_in = false;
  // It goes to a queue of its own, and the host may wait for the stream first.
  static constexpr bool cooperative_launch_waits = true;
  static constexpr std::int64_t max_threads_along_an_axis = std::numeric_limits<std::uint32_t>::max();

  class Binding {
   public:
    Binding(const Driver& driver, int index) : driver_(driver), index_(index) {}
    Result enter() const { return driver_.set_device.function(index_); }

   private:
    const Driver& driver_;
    int index_;
  };

  // Opens and initialises the runtime. Throws Unavailable unless it has a device.
  static std::shared_ptr<const Driver> start();
  // Whether the device is still usable after this error.
  static bool is_refusal(Result result);
  // The blocks that a unit really holds, where `resident_blocks` gave `reported`.
  static std::int64_t truly_resident(int reported, const DeviceInfo& device, const KernelInfo& kernel,
                                     const LaunchShape& shape);

  std::string describe(Result result) const;
  int device_count() const;
  // "gfx90a", without the features that follow it.
  std::string architecture(int index) const;

  SharedLibrary library;

  WARPFIT_ENTRY_POINT(initialise, hipInit);
  WARPFIT_ENTRY_POINT(error_name, hipGetErrorName);

  WARPFIT_ENTRY_POINT(count_devices, hipGetDeviceCount);
  WARPFIT_ENTRY_POINT(device_name, hipDeviceGetName);
  WARPFIT_ENTRY_POINT(device_bus_id, hipDeviceGetPCIBusId);
  WARPFIT_ENTRY_POINT(device_memory, hipDeviceTotalMem);
  WARPFIT_ENTRY_POINT(device_attribute, hipDeviceGetAttribute);
  WARPFIT_ENTRY_POINT(set_device, hipSetDevice);
  WARPFIT_ENTRY_POINT(synchronize_device, hipDeviceSynchronize);

  WARPFIT_ENTRY_POINT(allocate, hipMalloc);
  WARPFIT_ENTRY_POINT(free, hipFree);
  WARPFIT_ENTRY_POINT(allocate_pinned, hipHostMalloc);
  WARPFIT_ENTRY_POINT(free_pinned, hipHostFree);
  WARPFIT_ENTRY_POINT(map_pinned, hipHostGetDevicePointer);
  WARPFIT_ENTRY_POINT(upload, hipMemcpyHtoDAsync);
  WARPFIT_ENTRY_POINT(download, hipMemcpyDtoHAsync);
  WARPFIT_ENTRY_POINT(copy, hipMemcpyDtoDAsync);
  WARPFIT_ENTRY_POINT(fill, hipMemsetD8Async);

  WARPFIT_ENTRY_POINT(load_module, hipModuleLoadData);
  WARPFIT_ENTRY_POINT(unload_module, hipModuleUnload);
  WARPFIT_ENTRY_POINT(find_function, hipModuleGetFunction);
  WARPFIT_ENTRY_POINT(find_global, hipModuleGetGlobal);
  WARPFIT_ENTRY_POINT(function_attribute, hipFuncGetAttribute);
  WARPFIT_ENTRY_POINT(resident_blocks, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor);
  WARPFIT_ENTRY_POINT(launch, hipModuleLaunchKernel);
  // Early releases of ROCm 5 have neither the function nor its declaration.
  using CooperativeLaunch = gpu::EntryPoint<hipError_t(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned,
                                                       unsigned, unsigned, hipStream_t, void**)>;
  CooperativeLaunch launch_cooperative = {library, "hipModuleLaunchCooperativeKernel", CooperativeLaunch::optional};

  WARPFIT_ENTRY_POINT(create_stream, hipStreamCreateWithFlags);
  WARPFIT_ENTRY_POINT(destroy_stream, hipStreamDestroy);
  WARPFIT_ENTRY_POINT(synchronize_stream, hipStreamSynchronize);
  WARPFIT_ENTRY_POINT(wait_event, hipStreamWaitEvent);
  WARPFIT_ENTRY_POINT(create_event, hipEventCreateWithFlags);
  WARPFIT_ENTRY_POINT(destroy_event, hipEventDestroy);
  WARPFIT_ENTRY_POINT(record_event, hipEventRecord);
  WARPFIT_ENTRY_POINT(query_event, hipEventQuery);
  WARPFIT_ENTRY_POINT(synchronize_event, hipEventSynchronize);
  WARPFIT_ENTRY_POINT(elapsed_time, hipEventElapsedTime);
};

}  // namespace warpfit::hip
