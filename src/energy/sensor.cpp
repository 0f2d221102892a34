#include "energy/sensor.hpp"

#include "device/toolkit.hpp"
#include "system/process.hpp"
#include "system/shared_library.hpp"

namespace warpfit {
namespace {

// AMD has deprecated ROCm SMI, and older installations have nothing else.
std::unique_ptr<EnergySensor> open_amd_sensor(const std::string& bus_id) {
  const Toolkit rocm = rocm_toolkit();
  try {
    return open_amd_smi_sensor(rocm.library_candidates("libamd_smi.so"), bus_id, "/sys/bus/pci/devices");
  } catch (const LibraryError&) {
    std::vector<std::string> libraries = rocm.library_candidates("librocm_smi64.so");
    libraries.insert(libraries.end(), {"librocm_smi64.so.7", "librocm_smi64.so.1"});
    return open_rocm_smi_sensor(libraries, bus_id);
  }
}

}  // namespace

std::unique_ptr<EnergySensor> open_energy_sensor(const DeviceInfo& device) try {
  // A container may mount the host's folder elsewhere.
  if (device.identity.is_cpu)
    return open_rapl_sensor(environment_variable("WARPFIT_POWERCAP").value_or("/sys/class/powercap"));
  if (device.identity.backend == "cuda") return open_nvml_sensor({"libnvidia-ml.so.1"}, device.uuid);
  // The HIP back end tells cards apart by their PCI address.
  if (device.identity.backend == "hip") return open_amd_sensor(device.uuid);
  throw SensorError("OpenCL does not say which card " + device.label() + " is, so its sensor cannot be found");
} catch (const LibraryError& error) {
  throw SensorError(error.what());
}

}  // namespace warpfit
