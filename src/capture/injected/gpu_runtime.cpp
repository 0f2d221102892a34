#include "capture/injected/gpu_runtime.hpp"

#include <dlfcn.h>
#include <link.h>

#include <map>
#include <memory>
#include <utility>

#include "capture/injected/loaded_objects.hpp"

namespace warpfit::capture {
namespace {

// The same in CUDA and HIP.
constexpr int relaxed_capture_mode = 2;

// We have no hook for this function, so its address tells one runtime from another.
const char* telltale_of(GpuApi api) { return api == GpuApi::cuda ? "cudaGetLastError" : "hipGetLastError"; }

// For dlsym(): the object that holds this address, and the libraries that it needs.
void* open_object_at(const void* address) {
  Dl_info symbol{};
  link_map* object = nullptr;
  if (dladdr1(address, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return nullptr;
  return dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
}

// Each major release of CUDA gives its symbols a version of its own, while HIP's releases share theirs.
std::string symbol_version(void* scope, const char* name, const void* function) {
  constexpr int last_imaginable_release = 30;
  for (int release = 11; release <= last_imaginable_release; ++release) {
    std::string version = release == 11 ? "libcudart.so.11.0" : "libcudart.so." + std::to_string(release);
    if (dlvsym(scope, name, version.c_str()) == function) return version;
  }
  return {};
}

// The dynamic loader binds to the first function in the global scope that has the version that the caller was linked
// with, and only then looks among the caller's own libraries.
void* telltale_for_caller(GpuApi api, const void* return_address) {
  const char* name = telltale_of(api);
  void* caller = open_object_at(return_address);
  void* own = caller != nullptr ? dlsym(caller, name) : nullptr;
  const std::string version = own != nullptr ? symbol_version(caller, name, own) : "";
  if (caller != nullptr) dlclose(caller);
  void* global = version.empty() ? dlsym(RTLD_NEXT, name) : dlvsym(RTLD_NEXT, name, version.c_str());
  return global != nullptr ? global : own;
}

// A plug-in's function that ends by calling the runtime leaves the return address of its own caller, such as Python.
void* any_telltale(GpuApi api) {
  for (const std::string& path : loaded_libraries()) {
    if (path.find(api == GpuApi::cuda ? "libcudart" : "libamdhip64") == std::string::npos) continue;
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (void* found = library != nullptr ? dlsym(library, telltale_of(api)) : nullptr) return found;
  }
  return nullptr;
}

struct KnownRuntimes {
  using ApiAndAddress = std::pair<GpuApi, const void*>;

  // No function of the dynamic loader is called under it, since a library's constructor calls us under the loader's.
  std::mutex mutex;
  std::map<ApiAndAddress, GpuRuntime*> by_telltale;
  std::map<ApiAndAddress, GpuRuntime*> by_caller;
};

KnownRuntimes& known_runtimes() {
  static auto* const only = new KnownRuntimes;
  return *only;
}

GpuRuntime& runtime_with(GpuApi api, const void* telltale) {
  KnownRuntimes& known = known_runtimes();
  std::unique_lock lock(known.mutex);
  if (const auto found = known.by_telltale.find({api, telltale}); found != known.by_telltale.end())
    return *found->second;
  lock.unlock();
  // The library is never closed, so its functions stay where they are.
  void* library = open_object_at(telltale);
  // Through the global scope, calls still pass any other tool that stands in front of the runtime.
  const bool is_first_in_global_scope = telltale == dlsym(RTLD_NEXT, telltale_of(api));
  auto made = std::make_unique<GpuRuntime>(api, is_first_in_global_scope ? RTLD_NEXT : library);
  lock.lock();
  GpuRuntime*& entry = known.by_telltale[{api, telltale}];
  if (entry == nullptr) entry = made.release();
  return *entry;
}

template <class Function>
void assign_function(Function& function, void* address) {
  function = reinterpret_cast<Function>(address);
}

// A library that only imitates a runtime may lack any function. It is then one that always fails.
template <class... Arguments>
void assign_or_fail(int (*&function)(Arguments...), void* address) {
  constexpr int error_not_supported = 801;
  assign_function(function, address);
  if (function == nullptr) function = [](Arguments...) { return int{error_not_supported}; };
}

}  // namespace

GpuRuntime& GpuRuntime::called_from(GpuApi api, const void* return_address) {
  KnownRuntimes& known = known_runtimes();
  std::unique_lock lock(known.mutex);
  if (const auto found = known.by_caller.find({api, return_address}); found != known.by_caller.end())
    return *found->second;
  lock.unlock();
  const void* telltale = telltale_for_caller(api, return_address);
  if (telltale == nullptr) telltale = any_telltale(api);
  GpuRuntime& runtime = runtime_with(api, telltale);
  dlerror();  // Our failed searches are not the program's.
  lock.lock();
  if (telltale != nullptr) known.by_caller[{api, return_address}] = &runtime;
  return runtime;
}

void GpuRuntime::forget_callers() {
  const std::scoped_lock lock(known_runtimes().mutex);
  known_runtimes().by_caller.clear();
}

GpuRuntime::GpuRuntime(GpuApi api, void* scope) : api_(api), scope_(scope) {
  const auto find_call = [this](auto& function, const char* name) {
    assign_or_fail(function, find(api_name() + std::string(name)));
  };
  find_call(calls_.peek_at_last_error, "PeekAtLastError");
  find_call(calls_.get_last_error, "GetLastError");
  find_call(calls_.get_device, "GetDevice");
  find_call(calls_.get_device_properties, "GetDeviceProperties");
  find_call(calls_.get_driver_version, "DriverGetVersion");
  find_call(calls_.get_memory_info, "MemGetInfo");
  find_call(calls_.device_synchronize, "DeviceSynchronize");
  find_call(calls_.memcpy, "Memcpy");
  find_call(calls_.memcpy_async, "MemcpyAsync");
  find_call(calls_.get_symbol_address, "GetSymbolAddress");
  find_call(calls_.get_function_attributes, "FuncGetAttributes");
  find_call(calls_.stream_is_capturing, "StreamIsCapturing");
  find_call(calls_.event_create, "EventCreate");
  find_call(calls_.event_record, "EventRecord");
  find_call(calls_.event_query, "EventQuery");
  find_call(calls_.event_elapsed_time, "EventElapsedTime");
  find_call(calls_.exchange_capture_mode, "ThreadExchangeStreamCaptureMode");
  assign_function(calls_.get_parameter_info, find(api_name() + std::string("FuncGetParamInfo")));
  assign_function(calls_.init_module, find(std::string("__") + api_name() + "InitModule"));
}

void* GpuRuntime::find(const std::string& name) const {
  void* function = dlsym(scope_, name.c_str());
  if (function == nullptr) dlerror();
  return function;
}

void* GpuRuntime::behind_hook(std::size_t hook, const char* name) {
  void* function = behind_hooks_[hook].load(std::memory_order_relaxed);
  if (function == nullptr) behind_hooks_[hook] = function = find(name);
  return function;
}

void* GpuRuntime::find_in_driver(const char* name) const {
  // The release whose signatures ModuleCalls has, and cudaEnableLegacyStream, since we name a thread's own stream.
  constexpr unsigned release = 12000;
  constexpr unsigned long long legacy_stream = 1;
  int (*by_version)(const char*, void**, unsigned, unsigned long long, int*) = nullptr;
  int (*before_12_5)(const char*, void**, unsigned long long, int*) = nullptr;
  assign_function(by_version, find("cudaGetDriverEntryPointByVersion"));
  assign_function(before_12_5, find("cudaGetDriverEntryPoint"));
  void* function = nullptr;
  if (by_version != nullptr) {
    by_version(name, &function, release, legacy_stream, nullptr);
  } else if (before_12_5 != nullptr) {
    before_12_5(name, &function, legacy_stream, nullptr);
  }
  return function;
}

const GpuRuntime::ModuleCalls& GpuRuntime::module_calls() {
  std::call_once(module_calls_found_, [this] {
    const Unnoticed unnoticed(*this);
    ModuleCalls& calls = module_calls_;
    calls.are_all_found = true;
    const auto find_call = [&](auto& function, const char* in_cuda, const char* in_hip) {
      assign_function(function, api_ == GpuApi::cuda ? find_in_driver(in_cuda) : find(in_hip));
      calls.are_all_found &= function != nullptr;
    };
    find_call(calls.load, "cuModuleLoadData", "hipModuleLoadData");
    find_call(calls.get_function, "cuModuleGetFunction", "hipModuleGetFunction");
    find_call(calls.get_global, "cuModuleGetGlobal", "hipModuleGetGlobal");
    find_call(calls.launch, "cuLaunchKernel", "hipModuleLaunchKernel");
    if (api_ == GpuApi::hip) return;
    find_call(calls.set_function_attribute, "cuFuncSetAttribute", "");
    find_call(calls.get_context_id, "cuCtxGetId", "");
  });
  return module_calls_;
}

bool GpuRuntime::is_recording_graph(void* stream) const {
  int status = 0;
  return calls_.stream_is_capturing(stream, &status) != 0 || status != 0;
}

void GpuRuntime::load_kernel(const void* stub) const {
  // Several times the size of cudaFuncAttributes and hipFuncAttributes, which grow from release to release.
  std::array<std::uint64_t, 128> attributes{};
  calls_.get_function_attributes(attributes.data(), stub);
}

GpuRuntime::Unnoticed::Unnoticed(GpuRuntime& runtime)
    : calls_(runtime.calls()), had_error_(calls_.peek_at_last_error() != 0), capture_mode_(relaxed_capture_mode) {
  calls_.exchange_capture_mode(&capture_mode_);
}

GpuRuntime::Unnoticed::~Unnoticed() {
  calls_.exchange_capture_mode(&capture_mode_);
  if (!had_error_) calls_.get_last_error();
}

}  // namespace warpfit::capture
