#include "capture/injected/gpu_runtime.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "capture/injected/gpu_snapshot.hpp"
#include "capture/injected/spool.hpp"

namespace warpfit::capture {
namespace {

// These have the same values in CUDA and HIP.
constexpr int error_not_ready = 600;
constexpr int relaxed_capture_mode = 2;

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* list) {
        if (object->dlpi_name[0] != '\0') static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

// A program with a static runtime never calls this library, so warpfit looks at the files themselves.
[[gnu::constructor]] void report_loaded_objects() {
  if (request().spool.empty()) return;
  const int programs_errno = errno;
  std::array<char, PATH_MAX> program{};
  std::string paths = readlink("/proc/self/exe", program.data(), program.size() - 1) > 0 ? program.data() : "";
  for (const std::string& library : loaded_libraries()) paths += '\0' + library;
  try {
    SpoolFile(request().spool + "/" + objects_file, O_WRONLY | O_CREAT | O_APPEND).write(paths + '\0');
  } catch (const std::system_error&) {
    // The list only improves a message.
  }
  errno = programs_errno;
}

template <class Function>
void find_real(Function& function, const std::string& name) {
  function = reinterpret_cast<Function>(real_function(name.c_str()));
}

}  // namespace

void* real_function(const char* name) {
  if (void* next = dlsym(RTLD_NEXT, name)) return next;
  // A runtime that came with a plug-in, as under Python, is outside the global scope that RTLD_NEXT searches.
  for (const std::string& path : loaded_libraries()) {
    if (path.find("libcudart") == std::string::npos && path.find("libamdhip64") == std::string::npos) continue;
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (void* found = library != nullptr ? dlsym(library, name) : nullptr) return found;
  }
  return nullptr;
}

GpuRuntime& GpuRuntime::cuda() {
  static auto* const only = new GpuRuntime("cuda");
  return *only;
}

GpuRuntime& GpuRuntime::hip() {
  static auto* const only = new GpuRuntime("hip");
  return *only;
}

const GpuRuntime::Calls& GpuRuntime::calls() {
  std::call_once(calls_found_, [this] {
    find_real(calls_.peek_at_last_error, prefix_ + "PeekAtLastError");
    find_real(calls_.get_last_error, prefix_ + "GetLastError");
    find_real(calls_.get_device, prefix_ + "GetDevice");
    find_real(calls_.device_synchronize, prefix_ + "DeviceSynchronize");
    find_real(calls_.memcpy, prefix_ + "Memcpy");
    find_real(calls_.get_symbol_address, prefix_ + "GetSymbolAddress");
    find_real(calls_.stream_is_capturing, prefix_ + "StreamIsCapturing");
    find_real(calls_.exchange_capture_mode, prefix_ + "ThreadExchangeStreamCaptureMode");
    find_real(calls_.get_parameter_info, prefix_ + "FuncGetParamInfo");
    find_real(calls_.init_module, "__" + prefix_ + "InitModule");
    find_real(calls_.event_create, prefix_ + "EventCreate");
    find_real(calls_.event_record, prefix_ + "EventRecord");
    find_real(calls_.event_query, prefix_ + "EventQuery");
    find_real(calls_.event_elapsed_time, prefix_ + "EventElapsedTime");
  });
  return calls_;
}

GpuRuntime::Unnoticed::Unnoticed(const Calls& calls)
    : calls_(calls), had_error_(calls.peek_at_last_error() != 0), capture_mode_(relaxed_capture_mode) {
  if (calls_.exchange_capture_mode != nullptr) calls_.exchange_capture_mode(&capture_mode_);
}

GpuRuntime::Unnoticed::~Unnoticed() {
  if (calls_.exchange_capture_mode != nullptr) calls_.exchange_capture_mode(&capture_mode_);
  if (!had_error_) calls_.get_last_error();
}

void GpuRuntime::add_kernel(void* module, const void* stub, const char* symbol) {
  const std::scoped_lock lock(mutex_);
  kernels_[stub] = {module, symbol, stub};
}

void GpuRuntime::add_handle(const void* handle, const void* stub) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = kernels_.find(stub); known != kernels_.end()) kernels_[handle] = Kernel(known->second);
}

void GpuRuntime::add_variable(void* module, const void* shadow, const char* symbol, std::size_t bytes, bool managed) {
  const std::scoped_lock lock(mutex_);
  variables_.push_back({module, shadow, symbol, bytes, managed});
}

// The names point into the module's library, which may now be unloaded.
void GpuRuntime::remove_module(void* module) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(kernels_, [module](const auto& entry) { return entry.second.module == module; });
  std::erase_if(variables_, [module](const Variable& variable) { return variable.module == module; });
}

void GpuRuntime::add_allocation(const void* address, std::size_t bytes) {
  if (bytes == 0) return;
  const auto start = reinterpret_cast<std::uint64_t>(address);
  const std::scoped_lock lock(mutex_);
  // Whatever it overlaps was freed unseen, as by a reset of the device.
  auto first = allocations_.lower_bound(start);
  if (first != allocations_.begin() && std::prev(first)->first + std::prev(first)->second > start) --first;
  allocations_.erase(first, allocations_.lower_bound(start + bytes));
  allocations_[start] = bytes;
}

void GpuRuntime::remove_allocation(const void* address) {
  const std::scoped_lock lock(mutex_);
  allocations_.erase(reinterpret_cast<std::uint64_t>(address));
}

GpuRuntime::Kernel GpuRuntime::kernel_of(const void* function) {
  const std::scoped_lock lock(mutex_);
  const auto known = kernels_.find(function);
  if (known == kernels_.end()) return {};
  if (known->second.tally == nullptr) known->second.tally = &KernelTally::named(known->second.symbol);
  return known->second;
}

int GpuRuntime::launch(const GpuLaunch& launch, const std::function<int()>& forward) {
  // A runtime may build one launch function on another, and both are hooked.
  thread_local bool is_launching = false;
  if (std::exchange(is_launching, true)) return forward();
  const Kernel kernel = kernel_of(launch.function);
  const KernelTally::Choice choice = kernel.tally != nullptr ? kernel.tally->count_launch() : KernelTally::Choice();
  int code = 0;
  if (const auto recording = choice.capture ? Recording::claim() : nullptr) {
    code = GpuSnapshot(*this, *recording, kernel, launch).launch_and_wait(forward);
  } else {
    const LaunchPermit permit;
    code = choice.timings != nullptr ? launch_timed(launch, forward, *choice.timings) : forward();
  }
  is_launching = false;
  return code;
}

bool GpuRuntime::is_recording_graph(void* stream) {
  int status = 0;
  return calls().stream_is_capturing(stream, &status) != 0 || status != 0;
}

bool GpuRuntime::start_timing(void* stream, Events& events) {
  if (!collect_timings()) return false;
  const Unnoticed unnoticed(calls());
  if (is_recording_graph(stream) || calls_.get_device(&events.device) != 0) return false;
  {
    const std::scoped_lock lock(mutex_);
    if (std::vector<Events>& spare = spare_events_[events.device]; !spare.empty()) {
      events = spare.back();
      spare.pop_back();
    }
  }
  if (events.start == nullptr && (calls_.event_create(&events.start) != 0 || calls_.event_create(&events.stop) != 0)) {
    return false;
  }
  return calls_.event_record(events.start, stream) == 0;
}

int GpuRuntime::launch_timed(const GpuLaunch& launch, const std::function<int()>& forward,
                             TallyRecord::Timings& timings) {
  Events events{};
  const bool started = start_timing(launch.stream, events);
  const int code = forward();
  if (!started || code != 0) return code;
  // Registered after the runtime's own handlers, this one runs before them.
  [[maybe_unused]] static const int at_exit = std::atexit([] {
    cuda().collect_timings();
    hip().collect_timings();
  });
  const Unnoticed unnoticed(calls_);
  if (calls_.event_record(events.stop, launch.stream) == 0) timings_.add(timings, events);
  return code;
}

bool GpuRuntime::collect_timings() {
  return timings_.collect([this](const Events& events) -> std::optional<std::int64_t> {
    const Unnoticed unnoticed(calls_);
    if (calls_.event_query(events.stop) == error_not_ready) return std::nullopt;
    float ms = 0;
    if (calls_.event_elapsed_time(&ms, events.start, events.stop) != 0) return -1;
    const std::scoped_lock lock(mutex_);
    spare_events_[events.device].push_back(events);
    return static_cast<std::int64_t>(ms * 1e6);
  });
}

void GpuRuntime::forget_events() {
  collect_timings();
  timings_.collect([](const Events&) { return std::optional<std::int64_t>(-1); });
  const std::scoped_lock lock(mutex_);
  spare_events_.clear();
}

}  // namespace warpfit::capture
