// How worker processes are started, and what ends the wait for one.
#pragma once

#include <string>

#include "system/stop_token.hpp"

namespace warpfit {

struct WorkerSettings {
  // A program that calls worker_main() when its first argument is `worker_argument`.
  std::string program = "/proc/self/exe";
  StopToken stop;
};

}  // namespace warpfit
