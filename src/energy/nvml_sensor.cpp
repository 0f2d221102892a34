// NVIDIA's energy counter, and the power reading that it is checked against.
#include "device/nvml.hpp"
#include "energy/sensor.hpp"

namespace warpfit {
namespace {

[[noreturn]] void explain(const NvmlError& error) {
  if (error.status() == nvml::not_supported)
    throw SensorError("this GPU has no energy counter; Volta and later ones do");
  if (error.status() == nvml::not_found) {
    throw SensorError(std::string(error.what()) + ". A MIG instance has no energy counter of its own");
  }
  throw SensorError(error.what());
}

class NvmlSensor final : public EnergySensor {
 public:
  NvmlSensor(const std::vector<std::string>& libraries, const std::string& uuid)
      : nvml_(libraries), device_(nvml_.device_with_uuid(uuid)) {
    nvml_.joules(device_);
  }

  std::string name() const override { return "NVML's energy counter"; }

  double joules() override {
    try {
      return nvml_.joules(device_);
    } catch (const NvmlError& error) {
      explain(error);
    }
  }

  std::optional<double> watts() override { return nvml_.watts(device_); }
  // On some cards each reading drops about 10 ms of what was counted.
  bool may_lose_energy_when_read() const override { return true; }

 private:
  Nvml nvml_;
  Nvml::Device device_;
};

}  // namespace

std::unique_ptr<EnergySensor> open_nvml_sensor(const std::vector<std::string>& libraries, const std::string& uuid) {
  try {
    return std::make_unique<NvmlSensor>(libraries, uuid);
  } catch (const NvmlError& error) {
    explain(error);
  }
}

}  // namespace warpfit
