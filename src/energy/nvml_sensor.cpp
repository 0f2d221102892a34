// NVIDIA's energy counter. Its power reading is an average over a whole second, and is not used.
#include <fmt/core.h>

#include "energy/prototypes.hpp"
#include "energy/sensor.hpp"
#include "system/shared_library.hpp"

namespace warpfit {
namespace {

class NvmlSensor final : public EnergySensor {
 public:
  NvmlSensor(const std::vector<std::string>& libraries, const std::string& uuid) : library_(libraries) {
    nvml::Init* init = nullptr;
    nvml::DeviceByUuid* find_device = nullptr;
    library_.bind(total_energy_, "nvmlDeviceGetTotalEnergyConsumption");
    library_.bind(error_string_, "nvmlErrorString");
    library_.bind(init, "nvmlInit_v2");
    library_.bind(find_device, "nvmlDeviceGetHandleByUUID");
    check(init(), "start");
    // NVML's indices ignore CUDA_VISIBLE_DEVICES. A MIG instance is not found this way, and has no counter.
    check(find_device(uuid.c_str(), &device_), "find " + uuid);
    joules();
  }

  std::string name() const override { return "NVML's energy counter"; }

  double joules() override {
    unsigned long long millijoules = 0;
    const int status = total_energy_(device_, &millijoules);
    if (status == nvml::not_supported) throw NoSensor("this GPU has no energy counter; Volta and later ones do");
    check(status, "read the energy counter");
    return static_cast<double>(millijoules) / 1e3;
  }

 private:
  void check(int status, std::string_view action) const {
    if (status != 0) throw SensorError(fmt::format("NVML could not {}: {}", action, error_string_(status)));
  }

  SharedLibrary library_;
  nvml::TotalEnergy* total_energy_ = nullptr;
  nvml::ErrorString* error_string_ = nullptr;
  void* device_ = nullptr;
};

}  // namespace

std::unique_ptr<EnergySensor> open_nvml_sensor(const std::vector<std::string>& libraries, const std::string& uuid) {
  return std::make_unique<NvmlSensor>(libraries, uuid);
}

}  // namespace warpfit
