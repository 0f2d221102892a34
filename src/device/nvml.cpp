#include "device/nvml.hpp"

#include <fmt/core.h>

#include <array>

namespace warpfit {

// A function that an older driver lacks is one that it does not support.
template <class Function, class... Arguments>
int Nvml::call(const char* name, Arguments... arguments) const {
  auto* function = reinterpret_cast<Function*>(library_.find(name));
  return function != nullptr ? function(arguments...) : nvml::not_supported;
}

void Nvml::require(int status, const std::string& action) const {
  if (status == 0) return;
  nvml::ErrorString* error_string = nullptr;
  library_.bind(error_string, "nvmlErrorString");
  throw NvmlError(status, fmt::format("NVML could not {}: {}", action, error_string(status)));
}

Nvml::Nvml(const std::vector<std::string>& libraries) : library_(libraries) {
  require(call<nvml::Init>("nvmlInit_v2"), "start");
}

std::shared_ptr<const Nvml> Nvml::start() {
  try {
    return std::make_shared<const Nvml>();
  } catch (const LibraryError&) {
    return nullptr;
  }
}

std::string Nvml::driver_release() const {
  constexpr unsigned longest = 80;
  std::array<char, longest> version{};
  return call<nvml::DriverVersion>("nvmlSystemGetDriverVersion", version.data(), longest) == 0 ? version.data() : "";
}

std::optional<unsigned> Nvml::multiprocessor_mhz(const std::string& bus_id) const {
  Device device = nullptr;
  if (call<nvml::DeviceByName>("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &device) != 0) return std::nullopt;
  unsigned mhz = 0;
  if (call<nvml::ClockInfo>("nvmlDeviceGetClockInfo", device, nvml::multiprocessor_clock, &mhz) != 0)
    return std::nullopt;
  return mhz;
}

bool Nvml::has_exclusive_gpu() const {
  unsigned count = 0;
  if (call<nvml::DeviceCount>("nvmlDeviceGetCount_v2", &count) != 0) return false;
  for (unsigned index = 0; index < count; ++index) {
    Device device = nullptr;
    int mode = nvml::default_compute_mode;
    if (call<nvml::DeviceByIndex>("nvmlDeviceGetHandleByIndex_v2", index, &device) != 0) continue;
    if (call<nvml::ComputeMode>("nvmlDeviceGetComputeMode", device, &mode) != 0) continue;
    if (mode != nvml::default_compute_mode) return true;
  }
  return false;
}

std::optional<double> Nvml::watts(Device device) const {
  unsigned milliwatts = 0;
  if (call<nvml::PowerUsage>("nvmlDeviceGetPowerUsage", device, &milliwatts) != 0) return std::nullopt;
  return milliwatts > 0 ? std::optional(milliwatts / 1e3) : std::nullopt;
}

Nvml::Device Nvml::device_with_uuid(const std::string& uuid) const {
  Device device = nullptr;
  require(call<nvml::DeviceByName>("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device), "find " + uuid);
  return device;
}

double Nvml::joules(Device device) const {
  unsigned long long millijoules = 0;
  const int status = call<nvml::TotalEnergy>("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules);
  require(status, "read the energy counter");
  return static_cast<double>(millijoules) / 1e3;
}

}  // namespace warpfit
