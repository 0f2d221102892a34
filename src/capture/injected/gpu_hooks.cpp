// The functions of libcudart and libamdhip64 that LD_PRELOAD puts ours in front of. Each passes the call on.
#include <array>
#include <cstddef>
#include <span>

#include "capture/injected/gpu_fat_binary.hpp"
#include "capture/injected/gpu_launch.hpp"
#include "capture/injected/gpu_timing.hpp"
#include "capture/injected/loaded_objects.hpp"

namespace warpfit::capture {
namespace {

using Dim = GpuDimensions;
using std::size_t;

// A program with a static runtime, or with an OpenCL loader that has no layers, never calls us. So warpfit looks at the
// files themselves, and those that were opened while the program ran are known only at its end.
[[gnu::constructor]] void report_objects_at_start() { report_loaded_objects(); }
[[gnu::destructor]] void report_objects_at_exit() { report_loaded_objects(); }

GpuRegistry& registry() { return GpuRegistry::instance(); }

template <class Result, class... Arguments>
Result fail_without_runtime(Arguments... /*arguments*/) {
  constexpr int error_no_device = 100;
  if constexpr (std::is_same_v<Result, int>) return error_no_device;
  return Result();
}

// A program that only probes for a runtime finds our functions even where it has none.
template <size_t Hook, class Result, class... Arguments>
auto real_twin(Result (*)(Arguments...), GpuRuntime& runtime, const char* name) {
  static_assert(Hook < GpuRuntime::most_hooks);
  void* real = runtime.behind_hook(Hook, name);
  return real != nullptr ? reinterpret_cast<Result (*)(Arguments...)>(real)
                         : fail_without_runtime<Result, Arguments...>;
}

// In the functions for per-thread streams, a null stream is the thread's own.
void* per_thread(void* stream) { return stream != nullptr ? stream : reinterpret_cast<void*>(2); }
void* as_given(void* stream) { return stream; }

// cudaLaunchAttribute and cudaLaunchConfig_t, and HIP's counterparts.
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

GpuLaunch launch_of(const LaunchConfig& config, void** arguments, void* stream) {
  constexpr int cooperative_attribute = 2;
  constexpr int cluster_attribute = 4;
  GpuLaunch launch = {config.grid, config.block, arguments, config.shared_bytes, stream};
  for (const auto& [id, value] : std::span(config.attributes, config.attribute_count)) {
    launch.is_cooperative |= id == cooperative_attribute && value[0] != 0;
    launch.has_clusters |= id == cluster_attribute && value[0] * value[1] * value[2] > 1;
    launch.has_attributes = true;
  }
  return launch;
}

LaunchConfig with_shape_of(const GpuLaunch& launch, LaunchConfig config) {
  config.grid = launch.grid;
  config.block = launch.block;
  config.shared_bytes = launch.shared_bytes;
  return config;
}

Dim blocks_covering(Dim threads, Dim block) {
  const auto blocks = [](unsigned all, unsigned each) {
    return each == 0 ? 0 : all / each + (all % each != 0 ? 1 : 0);
  };
  return {blocks(threads.x, block.x), blocks(threads.y, block.y), blocks(threads.z, block.z)};
}

GpuVariable::Space space_of(int constant) {
  return constant != 0 ? GpuVariable::Space::constant : GpuVariable::Space::global;
}

void note_reset() {
  forget_gpu_events();
  registry().count_reset();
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

// Each of these three declares `runtime`, which the call is passed to.
#define BY_CALLER(api) GpuRuntime& runtime = GpuRuntime::called_from(GpuApi::api, __builtin_return_address(0))
#define BY_MODULE(api) GpuRuntime& runtime = registry().runtime_of(module, GpuApi::api, __builtin_return_address(0))
#define BY_KERNEL(api)                                                        \
  const std::shared_ptr<GpuKernel> kernel = registry().find_kernel(function); \
  GpuRuntime& runtime = kernel ? kernel->runtime() : GpuRuntime::called_from(GpuApi::api, __builtin_return_address(0))

#define REAL(name) const auto real = real_twin<__COUNTER__>(name, runtime, #name)
#define LIST(...) __VA_ARGS__

// `note` runs if the call succeeded.
#define HOOK(choose_runtime, name, parameters, arguments, note) \
  int name parameters {                                         \
    choose_runtime;                                             \
    REAL(name);                                                 \
    const int code = real arguments;                            \
    if (code == 0) note;                                        \
    return code;                                                \
  }
// `note` runs first.
#define HOOK_BEFORE(choose_runtime, Result, name, parameters, arguments, note) \
  Result name parameters {                                                     \
    choose_runtime;                                                            \
    REAL(name);                                                                \
    note;                                                                      \
    return real arguments;                                                     \
  }
#define HOOK_ALLOCATE(api, name, parameters, arguments)                                                       \
  HOOK(BY_CALLER(api), name, (void** address, size_t bytes LIST parameters), (address, bytes LIST arguments), \
       registry().add_allocation(*address, bytes))
#define HOOK_FREE(api, name, parameters, arguments)                                                 \
  HOOK_BEFORE(BY_CALLER(api), int, name, (void* address LIST parameters), (address LIST arguments), \
              registry().remove_allocation(address))
// The permit keeps a graph from being begun while a launch is being saved.
#define HOOK_BEGIN_GRAPH(api, name, stream_of, parameters, arguments)                                            \
  HOOK(const LaunchPermit permit; BY_CALLER(api), name, (void* stream LIST parameters), (stream LIST arguments), \
                                  registry().begin_graph(stream_of(stream)))
#define HOOK_GRAPHS(api, suffix, stream_of)                                                 \
  HOOK_BEGIN_GRAPH(api, api##StreamBeginCapture##suffix, stream_of, (, int mode), (, mode)) \
  HOOK_BEGIN_GRAPH(api, api##StreamBeginCaptureToGraph##suffix, stream_of,                  \
                   (, void* graph, void* nodes, void* edges, size_t count, int mode),       \
                   (, graph, nodes, edges, count, mode))                                    \
  int api##StreamEndCapture##suffix(void* stream, void** graph) {                           \
    BY_CALLER(api);                                                                         \
    REAL(api##StreamEndCapture##suffix);                                                    \
    const int code = real(stream, graph);                                                   \
    registry().end_graph(stream_of(stream));                                                \
    return code;                                                                            \
  }
#define HOOK_LAUNCH(api, name, Shared, stream_of, cooperative)                                                       \
  int name(const void* function, Dim grid, Dim block, void** arguments, Shared shared, void* stream) {               \
    BY_KERNEL(api);                                                                                                  \
    REAL(name);                                                                                                      \
    const auto forward = [&](const GpuLaunch& launch) {                                                              \
      return real(function, launch.grid, launch.block, arguments, static_cast<Shared>(launch.shared_bytes), stream); \
    };                                                                                                               \
    return handle_gpu_launch(kernel.get(), {grid, block, arguments, shared, stream_of(stream), cooperative},         \
                             std::cref(forward));                                                                    \
  }
#define HOOK_LAUNCH_WITH_CONFIG(api, name, stream_of)                                                \
  int name(const LaunchConfig* config, const void* function, void** arguments) {                     \
    BY_KERNEL(api);                                                                                  \
    REAL(name);                                                                                      \
    if (config == nullptr) return real(config, function, arguments);                                 \
    const auto forward = [&](const GpuLaunch& launch) {                                              \
      const LaunchConfig changed = with_shape_of(launch, *config);                                   \
      return real(&changed, function, arguments);                                                    \
    };                                                                                               \
    return handle_gpu_launch(kernel.get(), launch_of(*config, arguments, stream_of(config->stream)), \
                             std::cref(forward));                                                    \
  }
// For launches that are only listed. `grid` counts blocks, and follows from `extent`.
#define HOOK_MODULE_LAUNCH(name, grid, Shared, parameters, passed)                                                   \
  int name(void* function, unsigned x, unsigned y, unsigned z, unsigned block_x, unsigned block_y, unsigned block_z, \
           Shared shared, void* stream, void** arguments LIST parameters) {                                          \
    BY_KERNEL(hip);                                                                                                  \
    REAL(name);                                                                                                      \
    const Dim extent = {x, y, z};                                                                                    \
    const Dim block = {block_x, block_y, block_z};                                                                   \
    const auto forward = [&](const GpuLaunch&) {                                                                     \
      return real(function, x, y, z, block_x, block_y, block_z, shared, stream, arguments LIST passed);              \
    };                                                                                                               \
    return handle_gpu_launch(kernel.get(), {grid, block, nullptr, shared, stream, false, false, true},               \
                             std::cref(forward));                                                                    \
  }
#define HOOK_EXTENDED_MODULE_LAUNCH(name)                          \
  HOOK_MODULE_LAUNCH(name, blocks_covering(extent, block), size_t, \
                     (, void** extra, void* start, void* stop, unsigned flags), (, extra, start, stop, flags))

// What CUDA and HIP spell alike.
#define HOOK_COMMON(api)                                                                                             \
  void* __##api##RegisterFatBinary(void* wrapper) {                                                                  \
    GpuRuntime::forget_callers();                                                                                    \
    BY_CALLER(api);                                                                                                  \
    REAL(__##api##RegisterFatBinary);                                                                                \
    void* module = real(wrapper);                                                                                    \
    registry().add_module(runtime, module, fat_binary_in(wrapper));                                                  \
    return module;                                                                                                   \
  }                                                                                                                  \
  HOOK_BEFORE(BY_MODULE(api), void, __##api##RegisterFunction,                                                       \
              (void* module, const void* stub, char* device, const char* name, int limit, void* a, void* b, void* c, \
               void* d, int* e),                                                                                     \
              (module, stub, device, name, limit, a, b, c, d, e),                                                    \
              registry().add_kernel(runtime, module, stub, name, stub))                                              \
  HOOK_BEFORE(BY_MODULE(api), void, __##api##RegisterVar,                                                            \
              (void* module, void* shadow, char* device, const char* name, int external, size_t bytes, int constant, \
               int global),                                                                                          \
              (module, shadow, device, name, external, bytes, constant, global),                                     \
              registry().add_variable({module, shadow, name, bytes, space_of(constant)}))                            \
  HOOK_BEFORE(BY_MODULE(api), void, __##api##UnregisterFatBinary, (void* module), (module),                          \
              registry().remove_module(module))                                                                      \
  HOOK_BEFORE(BY_CALLER(api), int, api##DeviceReset, (), (), note_reset())                                           \
  HOOK(BY_CALLER(api), api##DeviceSynchronize, (), (), collect_gpu_timings())                                        \
  HOOK(BY_CALLER(api), api##StreamSynchronize, (void* stream), (stream), collect_gpu_timings())                      \
  HOOK_ALLOCATE(api, api##Malloc, (), ())                                                                            \
  HOOK_ALLOCATE(api, api##MallocHost, (), ())                                                                        \
  HOOK_ALLOCATE(api, api##HostAlloc, (, unsigned flags), (, flags))                                                  \
  HOOK_ALLOCATE(api, api##MallocManaged, (, unsigned flags), (, flags))                                              \
  HOOK_ALLOCATE(api, api##MallocAsync, (, void* stream), (, stream))                                                 \
  HOOK_ALLOCATE(api, api##MallocFromPoolAsync, (, void* pool, void* stream), (, pool, stream))                       \
  HOOK(BY_CALLER(api), api##MallocPitch, (void** address, size_t* pitch, size_t width, size_t height),               \
       (address, pitch, width, height), registry().add_allocation(*address, (*pitch) * height))                      \
  HOOK(BY_CALLER(api), api##Malloc3D, (PitchedPointer * to, Extent extent), (to, extent),                            \
       registry().add_allocation(to->pointer, to->pitch* extent.height* extent.depth))                               \
  HOOK(BY_CALLER(api), api##HostRegister, (void* address, size_t bytes, unsigned flags), (address, bytes, flags),    \
       registry().add_allocation(address, bytes))                                                                    \
  HOOK(BY_CALLER(api), api##GetSymbolAddress, (void** address, const void* shadow), (address, shadow),               \
       registry().add_variable_allocation(*address, shadow))                                                         \
  HOOK_FREE(api, api##Free, (), ())                                                                                  \
  HOOK_FREE(api, api##FreeHost, (), ())                                                                              \
  HOOK_FREE(api, api##HostUnregister, (), ())                                                                        \
  HOOK_FREE(api, api##FreeAsync, (, void* stream), (, stream))                                                       \
  HOOK_GRAPHS(api, , as_given)                                                                                       \
  HOOK_LAUNCH(api, api##LaunchKernel, size_t, as_given, false)                                                       \
  HOOK_LAUNCH_WITH_CONFIG(api, api##LaunchKernelExC, as_given)

extern "C" {

HOOK_COMMON(cuda)
HOOK_BEFORE(BY_MODULE(cuda), void, __cudaRegisterManagedVar,
            (void* module, void** address, char* device, const char* name, int external, size_t bytes, int constant,
             int global),
            (module, address, device, name, external, bytes, constant, global),
            registry().add_variable({module, address, name, bytes, GpuVariable::Space::managed}))
HOOK(BY_KERNEL(cuda), __cudaGetKernel, (void** handle, const void* function), (handle, function),
     registry().add_handle(*handle, function))
HOOK(BY_KERNEL(cuda), cudaGetKernel, (void** handle, const void* function), (handle, function),
     registry().add_handle(*handle, function))
HOOK_ALLOCATE(cuda, cudaMallocAsync_ptsz, (, void* stream), (, stream))
HOOK_ALLOCATE(cuda, cudaMallocFromPoolAsync_ptsz, (, void* pool, void* stream), (, pool, stream))
HOOK_FREE(cuda, cudaFreeAsync_ptsz, (, void* stream), (, stream))
HOOK_GRAPHS(cuda, _ptsz, per_thread)
HOOK_LAUNCH(cuda, cudaLaunchKernel_ptsz, size_t, per_thread, false)
HOOK_LAUNCH(cuda, __cudaLaunchKernel, size_t, as_given, false)
HOOK_LAUNCH(cuda, __cudaLaunchKernel_ptsz, size_t, per_thread, false)
HOOK_LAUNCH(cuda, cudaLaunchCooperativeKernel, size_t, as_given, true)
HOOK_LAUNCH(cuda, cudaLaunchCooperativeKernel_ptsz, size_t, per_thread, true)
HOOK_LAUNCH_WITH_CONFIG(cuda, cudaLaunchKernelExC_ptsz, per_thread)

HOOK_COMMON(hip)
HOOK_BEFORE(BY_MODULE(hip), void, __hipRegisterManagedVar,
            (void* module, void** address, void* initial, const char* name, size_t bytes, unsigned alignment),
            (module, address, initial, name, bytes, alignment),
            registry().add_variable({module, address, name, bytes, GpuVariable::Space::managed}))
HOOK_ALLOCATE(hip, hipHostMalloc, (, unsigned flags), (, flags))
HOOK_ALLOCATE(hip, hipExtMallocWithFlags, (, unsigned flags), (, flags))
HOOK_FREE(hip, hipHostFree, (), ())
HOOK_GRAPHS(hip, _spt, per_thread)
HOOK_LAUNCH(hip, hipLaunchKernel_spt, size_t, per_thread, false)
HOOK_LAUNCH(hip, hipLaunchCooperativeKernel, unsigned, as_given, true)
HOOK_LAUNCH(hip, hipLaunchCooperativeKernel_spt, unsigned, per_thread, true)

int hipExtLaunchKernel(const void* function, Dim grid, Dim block, void** arguments, size_t shared, void* stream,
                       void* start, void* stop, int flags) {
  BY_KERNEL(hip);
  REAL(hipExtLaunchKernel);
  const auto forward = [&](const GpuLaunch& launch) {
    return real(function, launch.grid, launch.block, arguments, launch.shared_bytes, stream, start, stop, flags);
  };
  GpuLaunch launch = {grid, block, arguments, shared, stream};
  launch.has_attributes = start != nullptr || stop != nullptr || flags != 0;
  return handle_gpu_launch(kernel.get(), launch, std::cref(forward));
}

// Modules that the program loads itself, as users of hiprtc and Triton do.
HOOK(BY_MODULE(hip), hipModuleGetFunction, (void** function, void* module, const char* name), (function, module, name),
     registry().add_kernel(runtime, module, *function, name, nullptr))
HOOK_BEFORE(BY_MODULE(hip), int, hipModuleUnload, (void* module), (module), registry().remove_module(module))
HOOK_MODULE_LAUNCH(hipModuleLaunchKernel, extent, unsigned, (, void** extra), (, extra))
HOOK_MODULE_LAUNCH(hipModuleLaunchCooperativeKernel, extent, unsigned, (), ())
HOOK_EXTENDED_MODULE_LAUNCH(hipExtModuleLaunchKernel)
// Older headers declare it with C++ linkage.
HOOK_EXTENDED_MODULE_LAUNCH(
    _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j)
}

#undef BY_CALLER
#undef BY_MODULE
#undef BY_KERNEL
#undef REAL
#undef LIST
#undef HOOK
#undef HOOK_BEFORE
#undef HOOK_ALLOCATE
#undef HOOK_FREE
#undef HOOK_BEGIN_GRAPH
#undef HOOK_GRAPHS
#undef HOOK_LAUNCH
#undef HOOK_LAUNCH_WITH_CONFIG
#undef HOOK_MODULE_LAUNCH
#undef HOOK_EXTENDED_MODULE_LAUNCH
#undef HOOK_COMMON

}  // namespace warpfit::capture
