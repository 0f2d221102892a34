// The CUDA or HIP runtime that a program links, and what the program has registered with it. The two differ only in
// their names, so no vendor's header is needed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "capture/injected/kernels.hpp"

namespace warpfit::capture {

// dim3.
struct GpuDimensions {
  unsigned x;
  unsigned y;
  unsigned z;
};

struct GpuLaunch {
  const void* function;  // A kernel's host stub, or its handle.
  GpuDimensions grid;
  GpuDimensions block;
  void** arguments;
  std::size_t shared_bytes;
  void* stream;
  bool is_cooperative = false;
  bool has_clusters = false;
};

// The function of that name in the real runtime, or null.
void* real_function(const char* name);

class GpuRuntime {
 public:
  static GpuRuntime& cuda();
  static GpuRuntime& hip();

  void add_kernel(void* module, const void* stub, const char* symbol);
  void add_handle(const void* handle, const void* stub);
  // For a managed variable, `shadow` is where the runtime puts its address.
  void add_variable(void* module, const void* shadow, const char* symbol, std::size_t bytes, bool managed);
  void remove_module(void* module);
  void add_allocation(const void* address, std::size_t bytes);
  void remove_allocation(const void* address);

  // `forward` makes the real launch, and its result is returned.
  int launch(const GpuLaunch& launch, const std::function<int()>& forward);
  // Returns whether more launches may be timed.
  bool collect_timings();
  // The device is about to be reset, which destroys its events.
  void forget_events();

 private:
  friend class GpuSnapshot;

  struct Kernel {
    void* module = nullptr;
    const char* symbol = nullptr;
    const void* stub = nullptr;
    KernelTally* tally = nullptr;  // From its first launch, since libraries register thousands that never run.
  };
  struct Variable {
    void* module;
    const void* shadow;
    const char* symbol;
    std::size_t bytes;
    bool managed;
  };
  struct Events {
    void* start;
    void* stop;
    int device;
  };
  // Functions of the runtime that these libraries call themselves.
  struct Calls {
    int (*peek_at_last_error)();
    int (*get_last_error)();
    int (*get_device)(int* device);
    int (*device_synchronize)();
    int (*memcpy)(void* to, const void* from, std::size_t bytes, int kind);
    int (*get_symbol_address)(void** address, const void* shadow);
    int (*stream_is_capturing)(void* stream, int* status);
    int (*exchange_capture_mode)(int* mode);  // Null in old runtimes, like the next two.
    int (*get_parameter_info)(const void* stub, std::size_t index, std::size_t* offset, std::size_t* bytes);
    char (*init_module)(void* module);
    int (*event_create)(void** event);
    int (*event_record)(void* event, void* stream);
    int (*event_query)(void* event);
    int (*event_elapsed_time)(float* ms, void* start, void* stop);
  };
  // While it lives, our calls neither leave an error for the program to find nor spoil a graph that it is recording.
  class Unnoticed {
   public:
    explicit Unnoticed(const Calls& calls);
    Unnoticed(const Unnoticed&) = delete;
    Unnoticed& operator=(const Unnoticed&) = delete;
    ~Unnoticed();

   private:
    const Calls& calls_;
    bool had_error_;
    int capture_mode_;
  };

  explicit GpuRuntime(std::string prefix) : prefix_(std::move(prefix)) {}
  const Calls& calls();
  Kernel kernel_of(const void* function);
  bool is_recording_graph(void* stream);
  bool start_timing(void* stream, Events& events);
  int launch_timed(const GpuLaunch& launch, const std::function<int()>& forward, TallyRecord::Timings& timings);

  std::string prefix_;
  std::once_flag calls_found_;
  Calls calls_{};
  PendingTimings<Events> timings_;

  std::mutex mutex_;
  std::unordered_map<const void*, Kernel> kernels_;
  std::vector<Variable> variables_;
  std::map<std::uint64_t, std::uint64_t> allocations_;  // Bytes, by address.
  std::map<int, std::vector<Events>> spare_events_;     // By device.
};

}  // namespace warpfit::capture
