#include "measure/probe.hpp"

#include "measure/worker.hpp"

namespace warpfit {

Probe probe_backend(const std::string& backend, const WorkerSettings& worker) {
  // A driver can take a minute to wake the cards of a large node.
  constexpr double probe_limit_s = 120;
  try {
    return Worker(worker).call<Probe>(ProbeRequest{backend}, {.other_s = probe_limit_s});
  } catch (const WorkerLost& lost) {
    return {.reason = std::string("looking for devices ") + lost.what(),
            .remedy = "check the driver with its vendor's own tools"};
  }
}

}  // namespace warpfit
