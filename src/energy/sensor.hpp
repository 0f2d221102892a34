// A device's energy counter. warpfit only reads it, and changes no clock or power limit.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "device/device_info.hpp"

namespace warpfit {

// The sensor is missing, forbidden or not to be believed. No variant is at fault.
class SensorError : public JobError {
 public:
  explicit SensorError(const std::string& cause) : JobError("energy cannot be measured: " + cause) {}
};

class EnergySensor {
 public:
  virtual ~EnergySensor() = default;

  // For messages, such as "NVML's energy counter".
  virtual std::string name() const = 0;
  // Since some earlier moment. It rises in steps, and falls back if the counter wraps. Throws SensorError.
  virtual double joules() = 0;
  // The present power by another route, where the counter is known to be wrong on some devices.
  virtual std::optional<double> watts() { return std::nullopt; }
  // If so, watts() must be a mean over at most a second, which can stand in for the counter.
  virtual bool may_lose_energy_when_read() const { return false; }
};

// These all throw SensorError.
std::unique_ptr<EnergySensor> open_energy_sensor(const DeviceInfo& device);

// `libraries` are the names to try, in order, and it is a LibraryError if none loads. `pci_folder` is laid out as
// /sys/bus/pci/devices.
std::unique_ptr<EnergySensor> open_amd_smi_sensor(const std::vector<std::string>& libraries, const std::string& bus_id,
                                                  const std::string& pci_folder);
std::unique_ptr<EnergySensor> open_nvml_sensor(const std::vector<std::string>& libraries, const std::string& uuid);
std::unique_ptr<EnergySensor> open_rocm_smi_sensor(const std::vector<std::string>& libraries,
                                                   const std::string& bus_id);
// The sum over the processor packages in a folder laid out as /sys/class/powercap.
std::unique_ptr<EnergySensor> open_rapl_sensor(const std::string& folder);

}  // namespace warpfit
