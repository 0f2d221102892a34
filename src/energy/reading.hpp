// The energy of one run of a variant, from running it back to back while its device's counter is watched.
#pragma once

#include <cstdint>
#include <functional>

#include "energy/sensor.hpp"

namespace warpfit {

struct EnergyReading {
  double joules = 0;  // For one run, with what the device draws when it is idle.
  double watts = 0;
};

// `run` does so many runs with no pause between them, and returns when they have ended. Throws SensorError.
EnergyReading read_energy(EnergySensor& sensor, const std::function<void(std::int64_t runs)>& run);

}  // namespace warpfit
