// The slow meter: a variant runs back to back while its device's energy counter is watched.
#pragma once

#include <memory>

#include "energy/reading.hpp"
#include "measure/meter.hpp"

namespace warpfit {

// A MeterFactory.
std::unique_ptr<Meter> open_energy_meter(Device& device, Stream& stream);

inline Sample sample_of(const EnergyReading& reading) {
  return {{"energy_j", reading.joules}, {"power_w", reading.watts}};
}

}  // namespace warpfit
