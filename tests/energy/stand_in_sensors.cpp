// A stand-in for the sensors of NVML and ROCm SMI, defined against their real headers. Its device draws 300 W.
// STAND_IN_SENSOR may be `stuck`, `forbidden`, `absent` or `misscaled`.
#include <nvml.h>
#include <rocm_smi/rocm_smi.h>

#include <cstdlib>
#include <string_view>

#include "system/stopwatch.hpp"
#include "tests/energy/stepping_counter.hpp"

namespace {

bool sensor_is(std::string_view state) {
  const char* set = std::getenv("STAND_IN_SENSOR");
  return set != nullptr && state == set;
}

double counted_joules() {
  static const warpfit::Stopwatch clock;
  const warpfit::testing::SteppingCounter counter{.step_s = 0.02, .lag_s = 0.01};
  return counter.joules_at(sensor_is("stuck") ? 0 : clock.seconds());
}

}  // namespace

nvmlReturn_t nvmlInit_v2() { return NVML_SUCCESS; }

const char* nvmlErrorString(nvmlReturn_t result) {
  return result == NVML_ERROR_NO_PERMISSION ? "Insufficient Permissions" : "Not Found";
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  *device = nullptr;
  return std::string_view(uuid).starts_with("GPU-") ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t /*device*/, unsigned long long* energy) {
  if (sensor_is("absent")) return NVML_ERROR_NOT_SUPPORTED;
  if (sensor_is("forbidden")) return NVML_ERROR_NO_PERMISSION;
  *energy = static_cast<unsigned long long>(counted_joules() * 1e3);
  return NVML_SUCCESS;
}

rsmi_status_t rsmi_init(uint64_t /*flags*/) { return RSMI_STATUS_SUCCESS; }

rsmi_status_t rsmi_status_string(rsmi_status_t status, const char** text) {
  *text = status == RSMI_STATUS_PERMISSION ? "permission denied" : "not supported";
  return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_num_monitor_devices(uint32_t* count) {
  *count = 2;
  return RSMI_STATUS_SUCCESS;
}

// The second device, at 0001:c3:02.1, is the one with a counter.
rsmi_status_t rsmi_dev_pci_id_get(uint32_t device, uint64_t* id) {
  *id = device == 0 ? 0x0300 : (uint64_t{1} << 32) | (0xc3 << 8) | (2 << 3) | 1;
  return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_dev_energy_count_get(uint32_t device, uint64_t* count, float* resolution, uint64_t* timestamp) {
  if (device == 0 || sensor_is("absent")) return RSMI_STATUS_NOT_SUPPORTED;
  if (sensor_is("forbidden")) return RSMI_STATUS_PERMISSION;
  *resolution = sensor_is("misscaled") ? 1.0F : 15.3F;
  *count = static_cast<uint64_t>(counted_joules() * 1e6 / 15.3);
  *timestamp = 0;
  return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_dev_power_ave_get(uint32_t /*device*/, uint32_t /*sensor*/, uint64_t* power) {
  *power = 300'000'000;
  return RSMI_STATUS_SUCCESS;
}
