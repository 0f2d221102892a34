// A stand-in for the sensors of NVML, ROCm SMI and AMD SMI, defined against the real headers of the first two. Its
// device draws 300 W. STAND_IN_SENSOR may hold any of `stuck`, `forbidden`, `absent`, `misscaled`, `lossy` (NVML's
// counter drops 10 ms at each reading), `mig`, `second_die` (of an MI250) and `mi300` (it has no average power).
#include <nvml.h>
#include <rocm_smi/rocm_smi.h>

#include <cstdlib>
#include <string_view>

#include "system/stopwatch.hpp"
#include "tests/energy/stepping_counter.hpp"

namespace {

bool sensor_is(std::string_view state) {
  const char* set = std::getenv("STAND_IN_SENSOR");
  return set != nullptr && std::string_view(set).find(state) != std::string_view::npos;
}

double counted_joules() {
  static const warpfit::Stopwatch clock;
  const warpfit::testing::SteppingCounter counter{.step_s = 0.02, .lag_s = 0.01};
  static warpfit::testing::LossyCounter lossy(counter, 0.01);
  if (sensor_is("lossy")) return lossy.joules_at(clock.seconds());
  return counter.joules_at(sensor_is("stuck") ? 0 : clock.seconds());
}

void read_amd_counter(uint64_t* count, float* resolution, uint64_t* timestamp) {
  *resolution = sensor_is("misscaled") ? 1.0F : 15.3F;
  *count = sensor_is("second_die") ? 0 : static_cast<uint64_t>(counted_joules() * 1e6 / 15.3);
  *timestamp = 0;
}

}  // namespace

nvmlReturn_t nvmlInit_v2() { return NVML_SUCCESS; }

const char* nvmlErrorString(nvmlReturn_t result) {
  return result == NVML_ERROR_NO_PERMISSION ? "Insufficient Permissions" : "Not Found";
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  *device = nullptr;
  return std::string_view(uuid).starts_with("GPU-") && !sensor_is("mig") ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t /*device*/, unsigned long long* energy) {
  if (sensor_is("absent")) return NVML_ERROR_NOT_SUPPORTED;
  if (sensor_is("forbidden")) return NVML_ERROR_NO_PERMISSION;
  *energy = static_cast<unsigned long long>(counted_joules() * 1e3);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t /*device*/, unsigned* power) {
  *power = 300'000;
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
  read_amd_counter(count, resolution, timestamp);
  return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_dev_power_ave_get(uint32_t /*device*/, uint32_t /*sensor*/, uint64_t* power) {
  if (sensor_is("mi300")) return RSMI_STATUS_NOT_SUPPORTED;
  *power = 300'000'000;
  return RSMI_STATUS_SUCCESS;
}

// No packaged header has these. The name of the first is given to the linker, so that a newer header does not clash.
extern "C" {

int power_of_any_kind(uint32_t device, uint64_t* power, int* kind) __asm__("rsmi_dev_power_get");
int power_of_any_kind(uint32_t /*device*/, uint64_t* power, int* kind) {
  *power = 300'000'000;
  *kind = sensor_is("mi300") ? 1 : 0;
  return 0;
}

int amdsmi_init(uint64_t flags) { return flags == 2 ? 0 : 1; }

int amdsmi_status_code_to_string(int /*status*/, const char** text) {
  *text = "not found";
  return 0;
}

struct AmdSmiAddress {
  uint64_t function : 3;
  uint64_t device : 5;
  uint64_t bus : 8;
  uint64_t domain : 48;
};

int amdsmi_get_processor_handle_from_bdf(AmdSmiAddress address, void** processor) {
  *processor = nullptr;
  return address.domain == 1 && address.bus == 0xc3 && address.device == 2 && address.function == 1 ? 0 : 31;
}

int amdsmi_get_energy_count(void* /*processor*/, uint64_t* count, float* resolution, uint64_t* timestamp) {
  read_amd_counter(count, resolution, timestamp);
  return 0;
}
}
