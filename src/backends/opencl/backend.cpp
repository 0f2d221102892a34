#include "backends/opencl/backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "backends/opencl/api.hpp"
#include "backends/opencl/compiler.hpp"
#include "backends/opencl/device.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

using opencl::api;

// From cl_nv_device_attribute_query and cl_amd_device_attribute_query; older headers lack them.
constexpr cl_device_info nvidia_major = 0x4000;
constexpr cl_device_info nvidia_minor = 0x4001;
constexpr cl_device_info nvidia_warp_size = 0x4003;
constexpr cl_device_info amd_wavefront_width = 0x4043;

template <class Value>
std::int64_t number(cl_device_id device, cl_device_info property) {
  return static_cast<std::int64_t>(opencl::query<Value>(api().GetDeviceInfo, device, property));
}

std::string text(cl_device_id device, cl_device_info property) {
  return std::string(trim(opencl::query_text(api().GetDeviceInfo, device, property)));
}

bool is_cpu(cl_device_id device) { return (number<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0; }

// Of every platform, with CPUs last, so that opencl:0 is a GPU where there is one.
std::vector<cl_device_id> find_devices() {
  cl_uint count = 0;
  api().GetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) opencl::check(api().GetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (api().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0) continue;
    devices.resize(devices.size() + count);
    opencl::check(api().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &devices[devices.size() - count], nullptr),
                  "clGetDeviceIDs");
  }
  if (devices.empty()) {
    throw Unavailable(platforms.empty() ? "no OpenCL driver is installed" : "no OpenCL driver has a device",
                      "install your device's OpenCL driver (pocl-opencl-icd for a CPU)");
  }
  std::vector<cl_device_id> ordered;
  std::ranges::remove_copy_if(devices, std::back_inserter(ordered), is_cpu);
  std::ranges::copy_if(devices, std::back_inserter(ordered), is_cpu);
  return ordered;
}

cl_device_id find_device(int index) {
  const std::vector<cl_device_id> devices = find_devices();
  if (index < 0 || index >= std::ssize(devices)) {
    throw InputError(fmt::format("there is no opencl:{}; the last is opencl:{}", index, devices.size() - 1));
  }
  return devices[static_cast<std::size_t>(index)];
}

// OpenCL itself knows neither architectures nor warps.
void add_vendor_facts(cl_device_id device, DeviceInfo& info) {
  const std::string extensions = text(device, CL_DEVICE_EXTENSIONS);
  if (info.identity.is_cpu) {
    info.identity.arch = "cpu";
    info.uuid = "host";
  } else if (mentions(extensions, "cl_nv_device_attribute_query")) {
    info.identity.arch =
        fmt::format("sm_{}{}", number<cl_uint>(device, nvidia_major), number<cl_uint>(device, nvidia_minor));
    info.warp_size = static_cast<int>(number<cl_uint>(device, nvidia_warp_size));
  } else if (mentions(extensions, "cl_amd_device_attribute_query")) {
    info.identity.arch = info.identity.name.substr(0, info.identity.name.find(':'));
    info.warp_size = static_cast<int>(number<cl_uint>(device, amd_wavefront_width));
  }
}

// The optional features of OpenCL C 3.0 that the device has, such as __opencl_c_fp64. An older driver lists none.
std::vector<std::string> language_features(cl_device_id device) {
  constexpr cl_device_info opencl_c_features = 0x106F;
  struct NamedVersion {
    cl_uint version;
    std::array<char, 64> name;
  };
  std::size_t bytes = 0;
  if (api().GetDeviceInfo(device, opencl_c_features, 0, nullptr, &bytes) != CL_SUCCESS) return {};
  std::vector<NamedVersion> features(bytes / sizeof(NamedVersion));
  if (api().GetDeviceInfo(device, opencl_c_features, bytes, features.data(), nullptr) != CL_SUCCESS) return {};
  std::vector<std::string> names;
  names.reserve(features.size());
  for (const NamedVersion& feature : features) names.emplace_back(feature.name.data());
  return names;
}

// Those that the OpenCL C specification has a driver define.
std::vector<std::string> predefined_macros(cl_device_id device) {
  std::vector<std::string> macros = split(text(device, CL_DEVICE_EXTENSIONS), ' ');
  std::erase(macros, "");
  for (std::string& feature : language_features(device)) macros.push_back(std::move(feature));
  // The text is "OpenCL <major>.<minor> <the vendor's own words>".
  if (const std::vector<std::string> words = split(text(device, CL_DEVICE_VERSION), ' '); words.size() > 1) {
    macros.push_back(fmt::format("__OPENCL_VERSION__={}0", join(split(words[1], '.'), "")));
  }
  if (number<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) != 0) macros.emplace_back("__IMAGE_SUPPORT__");
  return macros;
}

DeviceInfo describe(cl_device_id device, int index) {
  DeviceInfo info;
  info.identity = {.name = text(device, CL_DEVICE_NAME),
                   .units = static_cast<int>(number<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
                   .backend = "opencl",
                   .is_cpu = is_cpu(device)};
  info.index = index;
  info.uuid = fmt::format("opencl-{}", index);
  info.driver = text(device, CL_DRIVER_VERSION);
  info.max_threads = number<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  const auto widths = opencl::query_list<std::size_t>(api().GetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    info.max_block[axis] = axis < widths.size() ? static_cast<std::int64_t>(widths[axis]) : 1;
  }
  info.max_grid.fill(info.max_grid[0]);
  info.max_shared_bytes = number<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
  info.l2_bytes = number<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
  info.memory_bytes = number<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.macros = predefined_macros(device);
  add_vendor_facts(device, info);
  return info;
}

class OpenClBackend final : public Backend {
 public:
  std::string name() const override { return "opencl"; }
  Language language() const override { return Language::opencl; }

  std::vector<DeviceInfo> devices() override {
    std::vector<DeviceInfo> infos;
    for (cl_device_id device : find_devices()) infos.push_back(describe(device, static_cast<int>(infos.size())));
    return infos;
  }

  std::unique_ptr<Device> open(int index) override {
    cl_device_id device = find_device(index);
    return opencl::make_device(device, describe(device, index));
  }

  std::unique_ptr<Compiler> compiler(const DeviceInfo& target, const CompilerChoice& choice) override {
    if (!choice.name.empty()) {
      throw InputError(fmt::format("OpenCL has no compiler '{}'; each driver has its own", choice.name));
    }
    if (choice.sanitize) throw InputError("only the cpu device can sanitize, and it does not take OpenCL C");
    return opencl::make_compiler(find_device(target.index), target);
  }
};

}  // namespace

std::unique_ptr<Backend> make_opencl_backend() { return std::make_unique<OpenClBackend>(); }

}  // namespace warpfit
