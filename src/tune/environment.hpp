// What the tuning library needs from the program around it.
#pragma once

#include "measure/device_lock.hpp"
#include "measure/worker_settings.hpp"

namespace warpfit {

struct Environment {
  WorkerSettings worker;  // The worker's path, and the stop token.
  Notice notice;          // It may be called from any thread.

  const StopToken& stop() const { return worker.stop; }
};

}  // namespace warpfit
