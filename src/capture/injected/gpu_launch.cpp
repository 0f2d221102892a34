#include "capture/injected/gpu_launch.hpp"

#include <array>
#include <utility>

#include "capture/injected/gpu_snapshot.hpp"
#include "capture/injected/gpu_substitution.hpp"
#include "capture/injected/gpu_timing.hpp"
#include "capture/injected/spool.hpp"

namespace warpfit::capture {
namespace {

std::string gpu_device_name(const GpuRuntime& runtime, int device) {
  // cudaDeviceProp and hipDeviceProp_t change from release to release, but stay under 2 KB and begin with the name.
  std::array<std::uint64_t, 1024> properties{};
  runtime.calls().get_device_properties(properties.data(), device);
  return reinterpret_cast<const char*>(properties.data());
}

const std::string& digest_of(GpuModule& module) {
  std::call_once(module.digest_taken, [&module] { module.digest = Digest().add(module.fat_binary).hex(); });
  return module.digest;
}

KernelIdentity gpu_kernel_identity(const GpuKernel& kernel, int device) {
  const GpuRuntime& runtime = kernel.runtime();
  const std::string name = gpu_device_name(runtime, device);
  int driver = 0;
  runtime.calls().get_driver_version(&driver);

  std::string program = digest_of(*kernel.module);
  bool is_checked = !kernel.module->fat_binary.empty();
  for (const std::shared_ptr<GpuModule>& rival : kernel.rival_modules) {
    program += digest_of(*rival);
    is_checked &= !rival->fat_binary.empty();
  }
  const std::string device_and_driver = name + "\n" + std::to_string(driver);
  return {runtime.api_name(), kernel.symbol, name, code_text(kernel.symbol, program, is_checked, device_and_driver)};
}

WatchedKernel& watched_on_device(GpuKernel& kernel, int device) {
  const std::scoped_lock lock(kernel.mutex);
  WatchedKernel*& known = kernel.watched[device];
  if (known != nullptr) return *known;
  const GpuRuntime::Unnoticed unnoticed(kernel.runtime());
  // Otherwise the time that loading takes would be charged to the first launch.
  if (request().task == Task::list && kernel.stub != nullptr) kernel.runtime().load_kernel(kernel.stub);
  known = &WatchedKernel::of(gpu_kernel_identity(kernel, device));
  return *known;
}

// Null where the runtime does not tell.
const std::vector<std::uint64_t>* argument_bytes_of(GpuKernel& kernel) {
  const GpuRuntime::Calls& calls = kernel.runtime().calls();
  const std::scoped_lock lock(kernel.mutex);
  if (kernel.argument_bytes) return &*kernel.argument_bytes;
  if (calls.get_parameter_info == nullptr || kernel.stub == nullptr) return nullptr;
  // Asking past the last argument fails, which would overwrite an error that the program has yet to fetch.
  if (calls.peek_at_last_error() != 0) return nullptr;

  const GpuRuntime::Unnoticed unnoticed(kernel.runtime());
  std::vector<std::uint64_t> sizes;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  int code = 0;
  while ((code = calls.get_parameter_info(kernel.stub, sizes.size(), &offset, &bytes)) == 0) sizes.push_back(bytes);
  constexpr int error_invalid_value = 1;
  return code == error_invalid_value ? &kernel.argument_bytes.emplace(std::move(sizes)) : nullptr;
}

int watch_gpu_launch(GpuKernel& kernel, const GpuLaunch& launch, const ForwardLaunch& forward) {
  // If this fails there is no device, and the launch fails in the same way.
  int device = 0;
  kernel.runtime().calls().get_device(&device);
  WatchedKernel& watched = watched_on_device(kernel, device);

  if (request().task == Task::substitute) {
    const LaunchOutcome outcome = replace_gpu_launch(kernel, device, launch, forward, watched);
    watched.count_outcome(outcome);
    return outcome == LaunchOutcome::replaced ? 0 : forward(launch);
  }
  const std::vector<std::uint64_t>* sizes = argument_bytes_of(kernel);
  const auto known_sizes = sizes != nullptr ? std::span(*sizes) : std::span<const std::uint64_t>();
  const WatchedKernel::Choice choice = watched.count_launch(GpuRegistry::instance().observe(launch, known_sizes));
  if (choice.recording) return record_gpu_launch(*choice.recording, kernel, sizes, launch, forward);
  const LaunchPermit permit;
  return choice.timings != nullptr ? launch_timed(kernel, launch, forward, *choice.timings) : forward(launch);
}

}  // namespace

int handle_gpu_launch(GpuKernel* kernel, const GpuLaunch& launch, const ForwardLaunch& forward) {
  // A runtime may build one launch function on another, and both are hooked.
  thread_local bool is_launching = false;
  if (kernel == nullptr || request().task == Task::none || is_launching) return forward(launch);
  is_launching = true;
  const int code = watch_gpu_launch(*kernel, launch, forward);
  is_launching = false;
  return code;
}

}  // namespace warpfit::capture
