// What a CUDA or HIP program has registered and allocated, with any of its runtimes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "capture/injected/gpu_runtime.hpp"
#include "capture/injected/watched_kernel.hpp"

namespace warpfit::capture {

// dim3.
struct GpuDimensions {
  unsigned x;
  unsigned y;
  unsigned z;
};

struct GpuLaunch {
  GpuDimensions grid;
  GpuDimensions block;
  void** arguments;
  std::size_t shared_bytes;
  void* stream;
  bool is_cooperative = false;
  bool has_clusters = false;
  bool has_attributes = false;  // Or anything else that a plain launch cannot be given, such as events.
};

// Launches the program's own kernel, with this grid, block and shared memory, through the function that it called.
using ForwardLaunch = std::function<int(const GpuLaunch&)>;

struct GpuModule {
  GpuRuntime* runtime = nullptr;
  void* handle = nullptr;
  std::string_view fat_binary;  // Empty if its format is unknown, or the program loaded the module itself.

  std::once_flag digest_taken;
  std::string digest;
};

struct GpuVariable {
  enum class Space : std::uint8_t { global, constant, managed };

  void* module;
  const void* shadow;  // For a managed variable, this is where the runtime puts its address.
  std::string symbol;
  std::size_t bytes;
  Space space;

  // On the current device, or 0.
  std::uint64_t address(const GpuRuntime& runtime) const;
};

// A winner that is loaded into one context.
struct GpuVariant {
  struct Copy {
    void* to;
    const void* from;
    std::size_t bytes;
  };

  void* function = nullptr;  // Null if it could not be loaded, for the reason in `failure`.
  LaunchOutcome failure = LaunchOutcome::not_loaded;
  std::vector<Copy> constants;
};

struct GpuKernel {
  std::shared_ptr<GpuModule> module;
  std::string symbol;
  const void* stub = nullptr;  // Null if the program loaded the module itself.
  // Each file that instantiates a template registers its own code for the one stub that the linker kept. Which of them
  // the runtime launches is not documented.
  std::vector<std::shared_ptr<GpuModule>> rival_modules;

  // For all that follows. Libraries register thousands of kernels that never run, so it is filled at launches.
  std::mutex mutex;
  std::optional<std::vector<std::uint64_t>> argument_bytes;  // Once it is set, it never changes.
  std::map<int, WatchedKernel*> watched;                     // By device.
  // By context, and by the number of resets before it was loaded.
  std::map<std::tuple<std::uint64_t, std::uint64_t, const Winner*>, GpuVariant> variants;

  GpuRuntime& runtime() const { return *module->runtime; }
};

// Bytes, by address.
using GpuAllocations = std::map<std::uint64_t, std::uint64_t>;

// The pointer may also stand just past the end, as the end of a range does. Null if it leads into none.
const GpuAllocations::value_type* allocation_holding(const GpuAllocations& allocations, std::uint64_t pointer);

// It never calls a runtime.
class GpuRegistry {
 public:
  static GpuRegistry& instance();

  void add_module(GpuRuntime& runtime, void* handle, std::string_view fat_binary);
  // That of an unknown module is the caller's.
  GpuRuntime& runtime_of(void* module, GpuApi api, const void* return_address);
  void remove_module(void* handle);

  // `function` is what the program will launch: a host stub, or a handle.
  void add_kernel(GpuRuntime& runtime, void* module, const void* function, const char* symbol, const void* stub);
  void add_handle(const void* handle, const void* stub);
  std::shared_ptr<GpuKernel> find_kernel(const void* function);

  void add_variable(GpuVariable variable);
  std::vector<GpuVariable> variables_of(const GpuModule& module);
  // Those that this name in the kernel's source could mean. One that the compiler folded into the code is not there.
  std::vector<GpuVariable> variables_named(const GpuKernel& kernel, const std::string& name);

  void add_allocation(const void* address, std::size_t bytes);
  // The program has asked for a variable's address, and may now pass it to a kernel.
  void add_variable_allocation(const void* address, const void* shadow);
  void remove_allocation(const void* address);
  GpuAllocations allocations();

  // Every aligned word of an argument that leads into an allocation is taken for a pointer.
  ObservedLaunch observe(const GpuLaunch& launch, std::span<const std::uint64_t> argument_bytes);

  void begin_graph(void* stream);
  void end_graph(void* stream);
  bool is_any_graph_being_recorded();

  void count_reset() { ++resets_; }
  std::uint64_t resets() const { return resets_; }

 private:
  std::mutex mutex_;
  std::unordered_map<void*, std::shared_ptr<GpuModule>> modules_;
  std::unordered_map<const void*, std::shared_ptr<GpuKernel>> kernels_;
  std::unordered_multimap<void*, const void*> functions_by_module_;
  std::vector<GpuVariable> variables_;
  GpuAllocations allocations_;
  std::multiset<void*> recording_streams_;
  std::atomic<std::uint64_t> resets_ = 0;
};

}  // namespace warpfit::capture
