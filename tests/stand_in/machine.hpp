// The simulated machine behind both stand-in drivers. It is not a GPU, and nothing that it measures means anything.
//
// It takes the real cubin or code object, and runs its twin on the cpu device. A cubin's twin is its own PTX, and a
// code object's is the same source, built by the host's compiler. Work runs only when the host waits for it, which is
// as late as a driver may run it. A call that a real driver might accept and then hang or misbehave on ends the process
// with "protocol violation".
//
// The environment describes it:
//   STAND_IN_DEVICES      architectures, with commas; default: sm_86 or gfx90a
//   STAND_IN_MEMORY_MB    of each device; default: 256
//   STAND_IN_INIT_ERROR   what starting the driver returns
//   STAND_IN_CUDA_VERSION the newest CUDA that the driver runs; default: 13000
//   STAND_IN_CLOCK        the present clock as a share of the peak
//   STAND_IN_BLOCKING     launches wait for their kernels, as under a debugger
//   STAND_IN_DEAD_FILE    made at a fault; while it exists every kernel fails, in every process
//   STAND_IN_TRACE        a file that gets a line for each launch: the device and the kernel
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "device/backend.hpp"

namespace warpfit::stand_in {

// CUDA and HIP give these the same numbers.
enum Code : std::uint16_t {
  invalid_value = 1,
  out_of_memory = 2,
  no_device = 100,
  invalid_device = 101,
  invalid_image = 200,
  no_binary_for_gpu = 209,
  invalid_handle = 400,
  not_found = 500,
  not_ready = 600,
  launch_failed = 719,
  cooperative_launch_too_large = 720,
};

struct Failure {
  int code;
};

[[noreturn]] void violation(const std::string& what);
void require(bool condition, const std::string& otherwise);

struct Function {
  std::string name;
  Kernel* twin = nullptr;  // Null for the timing gate, which is simulated.
  KernelInfo info;
  bool loaded = false;
  std::int64_t allowed_shared = 0;
};

struct LoadedModule {
  std::unique_ptr<Module> twin;
  std::map<std::string, std::string> twin_names;  // By lowered name, where the twin has another.
  std::map<std::string, Function> functions;      // Those that were asked for, by lowered name.
  std::vector<std::uint64_t> globals;             // The addresses of the variables that were asked for.
};

struct Marker {
  std::uint64_t recorded = 0;
  std::uint64_t passed = 0;
  double time_ms = 0;
};

struct Queue {
  // Each returns false if it cannot be done yet.
  std::deque<std::function<bool()>> steps;
};

// One device. Its clock is simulated: a kernel takes 10 us and 1 ns a thread, and twice that just after a fill as
// large as the L2 cache.
class Gpu {
 public:
  static constexpr std::int64_t l2_bytes = 1 << 20;
  static constexpr int clock_khz = 1500000;

  Gpu(int index, const DeviceInfo& architecture);

  const DeviceInfo& info() const { return info_; }
  // Fails with the error of an earlier fault.
  void check_alive() const;
  // Requires that everything has been given back.
  void close();

  std::uint64_t allocate(std::size_t bytes);
  void free(std::uint64_t address);
  void* allocate_pinned(std::size_t bytes, bool mapped);
  void free_pinned(void* address);
  std::uint64_t map_pinned(void* address) const;

  LoadedModule* load(const void* image);
  void unload(LoadedModule* module);
  Function* function(LoadedModule* module, const std::string& name);
  Module::Symbol global(LoadedModule* module, const std::string& name);
  // Loads it, if that has not happened.
  int max_threads(Function* function);
  void allow_shared(Function* function, int bytes);
  int resident_blocks(Function* function, int threads, std::size_t shared_bytes);

  Queue* create_stream(bool non_blocking);
  void destroy_stream(Queue* stream);
  void upload(Queue* stream, std::uint64_t to, const void* from, std::size_t bytes);
  void download(Queue* stream, void* to, std::uint64_t from, std::size_t bytes);
  void copy(Queue* stream, std::uint64_t to, std::uint64_t from, std::size_t bytes);
  void fill(Queue* stream, std::uint64_t to, std::uint8_t byte, std::size_t bytes);
  void launch(Queue* stream, Function* function, const LaunchShape& shape, void** arguments);
  void synchronize(Queue* stream);
  void synchronize();

  Marker* create_event();
  void destroy_event(Marker* event);
  void record(Marker* event, Queue* stream);
  void wait(Queue* stream, Marker* event);
  void query(Marker* event);
  void synchronize(Marker* event);
  float elapsed_ms(Marker* start, Marker* end);

 private:
  struct Allocation {
    std::shared_ptr<void> owner;
    std::size_t bytes = 0;
    bool mapped = false;
  };
  using Allocations = std::map<std::uint64_t, Allocation, std::greater<>>;

  static const Allocation* holding(const Allocations& allocations, std::uint64_t address, std::size_t bytes);
  std::byte* device_bytes(std::uint64_t address, std::size_t bytes) const;
  void copy_with_host(Queue* stream, void* to, const void* from, const void* host, std::size_t bytes);
  Function& known(Function* function);
  void launch_gate(Queue* stream, void** arguments);
  void run_twin(Function& function, const LaunchShape& shape, const std::vector<std::string>& values);

  void add(Queue* stream, std::function<bool()> step);
  bool advance(const std::function<bool()>& until);
  void block(const std::string& call, const std::function<bool()>& until);
  bool idle() const;

  DeviceInfo info_;
  std::unique_ptr<Backend> host_;
  std::unique_ptr<Device> twin_;
  std::unique_ptr<Stream> twin_stream_;
  Allocations memory_;
  Allocations pinned_;
  Allocations globals_;
  std::map<LoadedModule*, std::shared_ptr<LoadedModule>> modules_;
  std::map<Queue*, std::shared_ptr<Queue>> streams_;
  std::map<Marker*, std::shared_ptr<Marker>> events_;
  double now_ms_ = 0;
  bool cold_ = false;
  bool faulted_ = false;
};

class Machine {
 public:
  static Machine& instance();

  // Runs one call of the driver, and returns its error code.
  int call(const std::function<void()>& action);

  void start(const std::string& backend, const std::string& usual_architecture);
  int count() const;
  Gpu& gpu(int index);
  // For the calling thread; -1 for none.
  static void select(int index);
  // Fails if it has faulted.
  Gpu& current();

 private:
  std::mutex mutex_;
  std::string description_;
  std::vector<std::unique_ptr<Gpu>> gpus_;
};

template <class Result>
Result driver_call(const std::function<void(Machine&)>& action) {
  return static_cast<Result>(Machine::instance().call([&] { action(Machine::instance()); }));
}

template <class Result>
Result device_call(const std::function<void(Gpu&)>& action) {
  return driver_call<Result>([&](Machine& machine) { action(machine.current()); });
}

// Between the vendors' opaque handles and what they stand for.
template <class Own, class Handle>
Own* as(Handle handle) {
  return reinterpret_cast<Own*>(handle);
}

void copy_text(const std::string& text, char* to, std::int64_t capacity);

}  // namespace warpfit::stand_in
