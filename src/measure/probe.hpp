// Finding devices, in a worker, so that the caller loads no driver and survives a broken one.
#pragma once

#include <string>
#include <vector>

#include "device/device_info.hpp"
#include "measure/worker_settings.hpp"

namespace warpfit {

struct Probe {
  std::vector<DeviceInfo> devices;
  std::string reason;  // Where there are none: why,
  std::string remedy;  // and what would mend it.
};

Probe probe_backend(const std::string& backend, const WorkerSettings& worker = {});

}  // namespace warpfit
