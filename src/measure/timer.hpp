// Times one run, by device events behind a gate or by the host's clock.
#pragma once

#include <memory>

#include "core/outcome.hpp"
#include "workload/workload.hpp"

namespace warpfit {

class Timer {
 public:
  // With `cold`, the last-level cache is overwritten before each sample.
  Timer(Device& device, Stream& stream, Clock clock, bool cold);

  // A first run may load code and wait for the device, so it is not gated.
  double first_run_ms(Runner& runner) { return time_ms(runner, false); }
  // "time_ms", and what the run counted.
  Sample sample(Runner& runner);

 private:
  double time_ms(Runner& runner, bool gated);

  Stream& stream_;
  Clock clock_;
  std::size_t flush_bytes_;
  std::unique_ptr<Memory> flush_;
  std::unique_ptr<Event> start_;
  std::unique_ptr<Event> stop_;
};

// Bytes read and written by a plain copy that no cache can hold; nothing if there is no memory for it.
std::optional<double> copy_gb_per_s(Device& device, Stream& stream);

}  // namespace warpfit
