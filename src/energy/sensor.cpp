#include "energy/sensor.hpp"

#include <cstdlib>

#include "system/shared_library.hpp"

namespace warpfit {

std::unique_ptr<EnergySensor> open_energy_sensor(const DeviceInfo& device) try {
  if (device.identity.is_cpu) {
    // A container may mount the host's folder elsewhere.
    const char* folder = std::getenv("WARPFIT_POWERCAP");
    return open_rapl_sensor(folder != nullptr ? folder : "/sys/class/powercap");
  }
  if (device.identity.backend == "cuda") return open_nvml_sensor({"libnvidia-ml.so.1"}, device.uuid);
  if (device.identity.backend == "hip") {
    // The HIP back end tells cards apart by their PCI address.
    return open_rocm_smi_sensor(
        {"librocm_smi64.so", "/opt/rocm/lib/librocm_smi64.so", "librocm_smi64.so.7", "librocm_smi64.so.1"},
        device.uuid);
  }
  throw NoSensor("OpenCL does not say which card " + device.label() + " is, so its sensor cannot be found");
} catch (const LibraryError& error) {
  throw NoSensor(error.what());
}

}  // namespace warpfit
