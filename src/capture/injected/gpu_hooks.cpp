// The functions of libcudart and libamdhip64 that LD_PRELOAD puts ours in front of. Each passes the call on.
#include <array>
#include <cstddef>

#include "capture/injected/gpu_runtime.hpp"

namespace {

using warpfit::capture::GpuLaunch;
using warpfit::capture::GpuRuntime;
using Dim = warpfit::capture::GpuDimensions;
using std::size_t;

template <class Result, class... Arguments>
Result fail_without_runtime(Arguments... /*arguments*/) {
  constexpr int error_no_device = 100;
  if constexpr (std::is_same_v<Result, int>) return error_no_device;
}

// A program that only probes for a runtime finds our functions even where it has none.
template <class Result, class... Arguments>
auto real_twin(Result (*)(Arguments...), const char* name) {
  void* real = warpfit::capture::real_function(name);
  return real != nullptr ? reinterpret_cast<Result (*)(Arguments...)>(real)
                         : fail_without_runtime<Result, Arguments...>;
}

// In the functions for per-thread streams, a null stream is the thread's own.
void* per_thread(void* stream) { return stream != nullptr ? stream : reinterpret_cast<void*>(2); }
void* as_given(void* stream) { return stream; }

// cudaLaunchAttribute and cudaLaunchConfig_t.
struct LaunchAttribute {
  int id;
  alignas(8) std::array<unsigned, 16> value;
};
struct LaunchConfig {
  Dim grid;
  Dim block;
  size_t shared_bytes;
  void* stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

GpuLaunch launch_of(const LaunchConfig& config, const void* function, void** arguments, void* stream) {
  constexpr int cooperative_attribute = 2;
  constexpr int cluster_attribute = 4;
  GpuLaunch launch = {function, config.grid, config.block, arguments, config.shared_bytes, stream};
  for (unsigned i = 0; i < config.attribute_count; ++i) {
    const auto& [id, value] = config.attributes[i];
    launch.is_cooperative |= id == cooperative_attribute && value[0] != 0;
    launch.has_clusters |= id == cluster_attribute && value[0] * value[1] * value[2] > 1;
  }
  return launch;
}

// cudaExtent and cudaPitchedPtr.
struct Extent {
  size_t width, height, depth;
};
struct PitchedPointer {
  void* pointer;
  size_t pitch, width, height;
};

}  // namespace

#define REAL(name) static const auto real = real_twin(name, #name)
#define LIST(...) __VA_ARGS__

// `note` runs if the call succeeded.
#define HOOK(name, parameters, arguments, note) \
  int name parameters {                         \
    REAL(name);                                 \
    const int code = real arguments;            \
    if (code == 0) note;                        \
    return code;                                \
  }
// `note` runs first.
#define HOOK_BEFORE(Result, name, parameters, arguments, note) \
  Result name parameters {                                     \
    REAL(name);                                                \
    note;                                                      \
    return real arguments;                                     \
  }
#define HOOK_ALLOCATE(api, name, parameters, arguments)                                       \
  HOOK(name, (void** address, size_t bytes LIST parameters), (address, bytes LIST arguments), \
       GpuRuntime::api().add_allocation(*address, bytes))
#define HOOK_FREE(api, name, parameters, arguments)                                 \
  HOOK_BEFORE(int, name, (void* address LIST parameters), (address LIST arguments), \
              GpuRuntime::api().remove_allocation(address))
#define HOOK_LAUNCH(api, name, Shared, stream_of, cooperative)                                                  \
  int name(const void* function, Dim grid, Dim block, void** arguments, Shared shared, void* stream) {          \
    REAL(name);                                                                                                 \
    const auto forward = [&] { return real(function, grid, block, arguments, shared, stream); };                \
    return GpuRuntime::api().launch({function, grid, block, arguments, shared, stream_of(stream), cooperative}, \
                                    std::cref(forward));                                                        \
  }
#define HOOK_LAUNCH_WITH_CONFIG(name, stream_of)                                                         \
  int name(const LaunchConfig* config, const void* function, void** arguments) {                         \
    REAL(name);                                                                                          \
    const auto forward = [&] { return real(config, function, arguments); };                              \
    if (config == nullptr) return forward();                                                             \
    return GpuRuntime::cuda().launch(launch_of(*config, function, arguments, stream_of(config->stream)), \
                                     std::cref(forward));                                                \
  }

// What CUDA and HIP spell alike.
#define HOOK_COMMON(api)                                                                                             \
  HOOK_BEFORE(void, __##api##RegisterFunction,                                                                       \
              (void* module, const void* stub, char* device, const char* name, int limit, void* a, void* b, void* c, \
               void* d, int* e),                                                                                     \
              (module, stub, device, name, limit, a, b, c, d, e), GpuRuntime::api().add_kernel(module, stub, name))  \
  HOOK_BEFORE(void, __##api##RegisterVar,                                                                            \
              (void* module, void* shadow, char* device, const char* name, int external, size_t bytes, int constant, \
               int global),                                                                                          \
              (module, shadow, device, name, external, bytes, constant, global),                                     \
              GpuRuntime::api().add_variable(module, shadow, name, bytes, false))                                    \
  HOOK_BEFORE(void, __##api##UnregisterFatBinary, (void* module), (module), GpuRuntime::api().remove_module(module)) \
  HOOK_BEFORE(int, api##DeviceReset, (), (), GpuRuntime::api().forget_events())                                      \
  HOOK(api##DeviceSynchronize, (), (), GpuRuntime::api().collect_timings())                                          \
  HOOK(api##StreamSynchronize, (void* stream), (stream), GpuRuntime::api().collect_timings())                        \
  HOOK_ALLOCATE(api, api##Malloc, (), ())                                                                            \
  HOOK_ALLOCATE(api, api##MallocHost, (), ())                                                                        \
  HOOK_ALLOCATE(api, api##HostAlloc, (, unsigned flags), (, flags))                                                  \
  HOOK_ALLOCATE(api, api##MallocManaged, (, unsigned flags), (, flags))                                              \
  HOOK_ALLOCATE(api, api##MallocAsync, (, void* stream), (, stream))                                                 \
  HOOK_ALLOCATE(api, api##MallocFromPoolAsync, (, void* pool, void* stream), (, pool, stream))                       \
  HOOK(api##MallocPitch, (void** address, size_t* pitch, size_t width, size_t height),                               \
       (address, pitch, width, height), GpuRuntime::api().add_allocation(*address, height** pitch))                  \
  HOOK(api##Malloc3D, (PitchedPointer * to, Extent extent), (to, extent),                                            \
       GpuRuntime::api().add_allocation(to->pointer, to->pitch* extent.height* extent.depth))                        \
  HOOK(api##HostRegister, (void* address, size_t bytes, unsigned flags), (address, bytes, flags),                    \
       GpuRuntime::api().add_allocation(address, bytes))                                                             \
  HOOK_FREE(api, api##Free, (), ())                                                                                  \
  HOOK_FREE(api, api##FreeHost, (), ())                                                                              \
  HOOK_FREE(api, api##HostUnregister, (), ())                                                                        \
  HOOK_FREE(api, api##FreeAsync, (, void* stream), (, stream))                                                       \
  HOOK_LAUNCH(api, api##LaunchKernel, size_t, as_given, false)

extern "C" {

HOOK_COMMON(cuda)
HOOK_BEFORE(void, __cudaRegisterManagedVar,
            (void* module, void** address, char* device, const char* name, int external, size_t bytes, int constant,
             int global),
            (module, address, device, name, external, bytes, constant, global),
            GpuRuntime::cuda().add_variable(module, address, name, bytes, true))
HOOK(__cudaGetKernel, (void** handle, const void* stub), (handle, stub), GpuRuntime::cuda().add_handle(*handle, stub))
HOOK(cudaGetKernel, (void** handle, const void* stub), (handle, stub), GpuRuntime::cuda().add_handle(*handle, stub))
HOOK_ALLOCATE(cuda, cudaMallocAsync_ptsz, (, void* stream), (, stream))
HOOK_ALLOCATE(cuda, cudaMallocFromPoolAsync_ptsz, (, void* pool, void* stream), (, pool, stream))
HOOK_FREE(cuda, cudaFreeAsync_ptsz, (, void* stream), (, stream))
HOOK_LAUNCH(cuda, cudaLaunchKernel_ptsz, size_t, per_thread, false)
HOOK_LAUNCH(cuda, __cudaLaunchKernel, size_t, as_given, false)
HOOK_LAUNCH(cuda, __cudaLaunchKernel_ptsz, size_t, per_thread, false)
HOOK_LAUNCH(cuda, cudaLaunchCooperativeKernel, size_t, as_given, true)
HOOK_LAUNCH(cuda, cudaLaunchCooperativeKernel_ptsz, size_t, per_thread, true)
HOOK_LAUNCH_WITH_CONFIG(cudaLaunchKernelExC, as_given)
HOOK_LAUNCH_WITH_CONFIG(cudaLaunchKernelExC_ptsz, per_thread)

HOOK_COMMON(hip)
HOOK_BEFORE(void, __hipRegisterManagedVar,
            (void* module, void** address, void* initial, const char* name, size_t bytes, unsigned alignment),
            (module, address, initial, name, bytes, alignment),
            GpuRuntime::hip().add_variable(module, address, name, bytes, true))
HOOK_ALLOCATE(hip, hipHostMalloc, (, unsigned flags), (, flags))
HOOK_ALLOCATE(hip, hipExtMallocWithFlags, (, unsigned flags), (, flags))
HOOK_FREE(hip, hipHostFree, (), ())
HOOK_LAUNCH(hip, hipLaunchKernel_spt, size_t, per_thread, false)
HOOK_LAUNCH(hip, hipLaunchCooperativeKernel, unsigned, as_given, true)

int hipExtLaunchKernel(const void* function, Dim grid, Dim block, void** arguments, size_t shared, void* stream,
                       void* start, void* stop, int flags) {
  REAL(hipExtLaunchKernel);
  const auto forward = [&] { return real(function, grid, block, arguments, shared, stream, start, stop, flags); };
  return GpuRuntime::hip().launch({function, grid, block, arguments, shared, stream}, std::cref(forward));
}
}

#undef REAL
#undef LIST
#undef HOOK
#undef HOOK_BEFORE
#undef HOOK_ALLOCATE
#undef HOOK_FREE
#undef HOOK_LAUNCH
#undef HOOK_LAUNCH_WITH_CONFIG
#undef HOOK_COMMON
