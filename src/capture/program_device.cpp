#include "capture/program_device.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpfit::capture {

const Probe& ProgramDevices::probe(const std::string& backend) {
  if (!probes_.contains(backend)) probes_[backend] = probe_backend(backend, worker_);
  return probes_.at(backend);
}

DeviceInfo ProgramDevices::of(const std::string& api, const std::string& name) {
  const Probe& own = probe(api);
  const auto has_the_name = [&name](const DeviceInfo& device) { return trim(device.identity.name) == trim(name); };
  if (const auto same = std::ranges::find_if(own.devices, has_the_name); same != own.devices.end()) return *same;
  if (!own.devices.empty()) return own.devices.front();
  if (api != "opencl" && !probe("cpu").devices.empty()) return probe("cpu").devices.front();
  throw JobError(fmt::format("{} is unavailable: {}; {}", api, own.reason, own.remedy));
}

}  // namespace warpfit::capture
