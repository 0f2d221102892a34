// What can be measured of a run. Time is measured for every variant, and energy only where it is worth the wait.
#pragma once

#include <functional>
#include <memory>

#include "core/outcome.hpp"
#include "workload/workload.hpp"

namespace warpfit {

class Meter {
 public:
  virtual ~Meter() = default;

  // Runs a verified variant as often as one sample needs, with Runner::rewind() before each run. The stream is idle on
  // return. Throws JobError if the sensor fails.
  virtual Sample sample(Runner& runner) = 0;
};

// Opens the meter of `slow_metrics` (tune/core/job.hpp), which needs some 300 ms for a sample. The device and the
// stream outlive it. Throws SensorError where the device has no usable sensor.
using MeterFactory = std::function<std::unique_ptr<Meter>(Device& device, Stream& stream)>;

}  // namespace warpfit
