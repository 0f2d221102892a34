// The energy of one run of a variant, from running it back to back while its device's sensor is watched.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "energy/sensor.hpp"

namespace warpfit {

struct EnergyReading {
  double joules = 0;  // For one run, with what the device draws when it is idle.
  double watts = 0;
};

class EnergyReader {
 public:
  explicit EnergyReader(std::unique_ptr<EnergySensor> sensor);

  // `run` does so many runs with no pause between them, and returns when they have ended. Throws SensorError.
  EnergyReading read(const std::function<void(std::int64_t runs)>& run);

 private:
  enum class Method : std::uint8_t {
    counter,            // Quick and exact: the counter is polled, to find its steps.
    unchecked_counter,  // Polling may spoil this counter, which the next reading finds out.
    mean_power,         // Polling did spoil it, so it is left alone.
  };

  std::unique_ptr<EnergySensor> sensor_;
  Method method_;
};

}  // namespace warpfit
