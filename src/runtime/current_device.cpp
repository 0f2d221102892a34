#include "runtime/current_device.hpp"

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>

#include "core/host.hpp"
#include "core/text.hpp"

namespace warpfit::runtime {
namespace {

// Drivers start threads, so a library stays mapped. Null if none loads.
void* load(std::initializer_list<const char*> names, int flags) {
  for (const char* name : names) {
    if (void* library = dlopen(name, RTLD_LAZY | flags)) return library;
  }
  return nullptr;
}

// Whether the function is there and succeeds, which is 0 in each of these interfaces.
template <class... Arguments>
bool call(void* library, const char* symbol, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, symbol));
  return function != nullptr && function(arguments...) == 0;
}

std::optional<CurrentDevice> cuda_device() {
  // From cuda.h, where they never change.
  constexpr int multiprocessor_count = 16;
  constexpr int capability_major = 75;
  constexpr int capability_minor = 76;

  void* cuda = load({"libcuda.so.1"}, 0);
  if (cuda == nullptr || !call(cuda, "cuInit", 0U)) return std::nullopt;
  // A thread without a context would get device 0 on its first call.
  int device = 0;
  if (!call(cuda, "cuCtxGetDevice", &device) && !call(cuda, "cuDeviceGet", &device, 0)) return std::nullopt;

  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  int units = 0;
  int version = 0;
  const auto attribute = [&](int* value, int which) {
    return call(cuda, "cuDeviceGetAttribute", value, which, device);
  };
  if (!call(cuda, "cuDeviceGetName", name.data(), static_cast<int>(name.size()) - 1, device) ||
      !attribute(&major, capability_major) || !attribute(&minor, capability_minor) ||
      !attribute(&units, multiprocessor_count) || !call(cuda, "cuDriverGetVersion", &version)) {
    return std::nullopt;
  }
  return CurrentDevice{name.data(), "sm_" + std::to_string(major) + std::to_string(minor), units,
                       "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10)};
}

// The tuner takes HIP's release from the library's file name.
std::string hip_release(void* hip) {
  Dl_info found{};
  if (dladdr(dlsym(hip, "hipInit"), &found) == 0) return "";
  std::error_code ignored;
  const std::string file = std::filesystem::canonical(found.dli_fname, ignored).filename();
  const std::size_t suffix = file.find(".so.");
  return suffix == std::string::npos ? "" : "HIP " + file.substr(suffix + 4);
}

std::optional<CurrentDevice> hip_device(int load_flags) {
  constexpr int multiprocessor_count = 63;
  // hipDeviceProp_t starts with the name. Its gcnArchName moved in ROCm 6, and the function was renamed with it.
  constexpr std::size_t arch_offset = 1160;
  constexpr std::size_t arch_offset_before_rocm_6 = 396;

  void* hip = load({"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"}, load_flags);
  if (hip == nullptr || !call(hip, "hipInit", 0U)) return std::nullopt;
  int device = 0;
  int units = 0;
  call(hip, "hipGetDevice", &device);
  if (!call(hip, "hipDeviceGetAttribute", &units, multiprocessor_count, device)) return std::nullopt;
  alignas(std::max_align_t) std::array<char, 4096> properties{};
  const bool recent = call(hip, "hipGetDevicePropertiesR0600", properties.data(), device);
  if (!recent && !call(hip, "hipGetDeviceProperties", properties.data(), device)) return std::nullopt;
  const std::string arch = properties.data() + (recent ? arch_offset : arch_offset_before_rocm_6);
  CurrentDevice found{properties.data(), arch.substr(0, arch.find(':')), units, hip_release(hip)};
  if (found.name.empty()) found.name = "AMD " + found.arch;
  return found;
}

}  // namespace

CurrentDevice current_device() {
  // A program that has HIP loaded means that, and that release of it.
  if (std::optional<CurrentDevice> device = hip_device(RTLD_NOLOAD)) return *device;
  if (std::optional<CurrentDevice> device = cuda_device()) return *device;
  // The cores of one rank say nothing of those that the tuner had, so they are left unknown.
  return hip_device(0).value_or(CurrentDevice{processor_name(), "cpu"});
}

CurrentDevice opencl_device(void* id) {
  // From CL/cl.h and the extension cl_nv_device_attribute_query.
  enum Property : std::uint32_t {
    type = 0x1000,
    compute_units = 0x1002,
    name = 0x102B,
    driver_version = 0x102D,
    extensions = 0x1030,
    nvidia_major = 0x4000,
    nvidia_minor = 0x4001
  };
  constexpr std::uint64_t cpu_type = 2;

  // The loader that the program linked made this handle, so it is asked first.
  void* opencl = dlsym(RTLD_DEFAULT, "clGetDeviceInfo") != nullptr ? RTLD_DEFAULT : load({"libOpenCL.so.1"}, 0);
  const auto ask = [&](Property property, std::size_t size, void* value, std::size_t* needed = nullptr) {
    return id != nullptr &&
           call(opencl, "clGetDeviceInfo", id, static_cast<std::uint32_t>(property), size, value, needed);
  };
  const auto number = [&](Property property) {
    std::uint32_t value = 0;
    ask(property, sizeof value, &value);
    return static_cast<int>(value);
  };
  const auto text = [&](Property property) {
    std::size_t size = 0;
    std::string value(ask(property, 0, nullptr, &size) ? size : 0, '\0');
    ask(property, value.size(), value.data());
    return std::string(trim(value.substr(0, value.find('\0'))));
  };

  CurrentDevice device{.name = text(name), .units = number(compute_units), .driver = text(driver_version)};
  std::uint64_t types = 0;
  ask(type, sizeof types, &types);
  if ((types & cpu_type) != 0) {
    device.arch = "cpu";
  } else if (mentions(text(extensions), "cl_nv_device_attribute_query")) {
    device.arch = "sm_" + std::to_string(number(nvidia_major)) + std::to_string(number(nvidia_minor));
  } else if (mentions(text(extensions), "cl_amd_device_attribute_query")) {
    device.arch = device.name.substr(0, device.name.find(':'));
  }
  return device;
}

}  // namespace warpfit::runtime
