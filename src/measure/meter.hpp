// The meters that core/meter_kind.hpp declares. Each serves kernels and whole programs alike.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "core/outcome.hpp"
#include "device/device_info.hpp"

namespace warpfit {

// Does so many runs with no pause between them, and returns when they have ended.
using RunBatch = std::function<void(std::int64_t runs)>;

class Meter {
 public:
  virtual ~Meter() = default;

  // One value for each of its kind's metrics. Throws JobError if its sensor fails.
  virtual Sample sample(const RunBatch& run) = 0;
};

// Throws JobError where the device has no usable sensor.
std::unique_ptr<Meter> open_meter(const std::string& name, const DeviceInfo& device);
using MeterFactory = std::function<decltype(open_meter)>;

}  // namespace warpfit
