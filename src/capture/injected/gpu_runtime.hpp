// A CUDA or HIP runtime that the program has loaded. The two differ only in their names, so no vendor's header is
// needed. A process may hold several, as when Python loads extensions that were built with different toolkits.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>

namespace warpfit::capture {

enum class GpuApi : std::uint8_t { cuda, hip };

class GpuRuntime {
 public:
  // The functions that these libraries call themselves.
  struct Calls {
    int (*peek_at_last_error)();
    int (*get_last_error)();
    int (*get_device)(int* device);
    int (*get_device_properties)(void* properties, int device);
    int (*get_driver_version)(int* version);
    int (*get_memory_info)(std::size_t* free, std::size_t* total);
    int (*device_synchronize)();
    int (*memcpy)(void* to, const void* from, std::size_t bytes, int kind);
    int (*memcpy_async)(void* to, const void* from, std::size_t bytes, int kind, void* stream);
    int (*get_symbol_address)(void** address, const void* shadow);
    int (*get_function_attributes)(void* attributes, const void* stub);
    int (*stream_is_capturing)(void* stream, int* status);
    int (*event_create)(void** event);
    int (*event_record)(void* event, void* stream);
    int (*event_query)(void* event);
    int (*event_elapsed_time)(float* ms, void* start, void* stop);
    int (*exchange_capture_mode)(int* mode);
    // These two are null in HIP, and the first also before CUDA 12.4.
    int (*get_parameter_info)(const void* stub, std::size_t index, std::size_t* offset, std::size_t* bytes);
    char (*init_module)(void* module);
  };

  // For loading a winner: HIP's own functions, or those of the CUDA driver behind this runtime.
  struct ModuleCalls {
    int (*load)(void** module, const void* image);
    int (*get_function)(void** function, void* module, const char* name);
    int (*get_global)(void** address, std::size_t* bytes, void* module, const char* name);
    int (*launch)(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                  unsigned block_z, unsigned shared_bytes, void* stream, void** arguments, void** extra);
    // CUDA alone.
    int (*set_function_attribute)(void* function, int attribute, int value);
    int (*get_context_id)(void* context, unsigned long long* id);

    bool are_all_found = false;
  };

  // While it lives, our calls neither leave an error for the program to find nor spoil a graph that it is recording.
  class Unnoticed {
   public:
    explicit Unnoticed(GpuRuntime& runtime);
    Unnoticed(const Unnoticed&) = delete;
    Unnoticed& operator=(const Unnoticed&) = delete;
    ~Unnoticed();

   private:
    const Calls& calls_;
    bool had_error_;
    int capture_mode_;
  };

  // cudaMemcpyDefault and hipMemcpyDefault, which serve device, managed and pinned memory alike.
  static constexpr int copy_by_address = 4;
  static constexpr std::size_t most_hooks = 128;

  // The one that the code at this address would have called, had our library not been in front. If the process has
  // none, it is one that has no functions.
  static GpuRuntime& called_from(GpuApi api, const void* return_address);
  // A library has been loaded, perhaps where another one was.
  static void forget_callers();

  // `scope` is what dlsym() takes.
  GpuRuntime(GpuApi api, void* scope);

  GpuApi api() const { return api_; }
  const char* api_name() const { return api_ == GpuApi::cuda ? "cuda" : "hip"; }
  // The real function behind the hook with this number, or null.
  void* behind_hook(std::size_t hook, const char* name);
  const Calls& calls() const { return calls_; }
  const ModuleCalls& module_calls();

  // Also true if the runtime will not say.
  bool is_recording_graph(void* stream) const;
  // Runtimes load a kernel's code, and may compile it, when it is first used. This is such a use.
  void load_kernel(const void* stub) const;

 private:
  void* find(const std::string& name) const;
  void* find_in_driver(const char* name) const;

  GpuApi api_;
  void* scope_;
  std::array<std::atomic<void*>, most_hooks> behind_hooks_{};
  Calls calls_{};
  std::once_flag module_calls_found_;
  ModuleCalls module_calls_{};
};

}  // namespace warpfit::capture
