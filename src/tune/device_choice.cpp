#include "tune/device_choice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/registry.hpp"
#include "core/text.hpp"
#include "measure/probe.hpp"
#include "problems/problem_kind.hpp"

namespace warpfit {
namespace {

// A whole program chooses for itself what it runs on, so it can be filed under any device.
bool can_run(const Backend& backend, const Problem& problem) {
  const std::optional<Language> language = kind_of(problem)->language();
  return !language || backend.takes(*language);
}

const char* where_it_runs(Language language) {
  if (language == Language::ptx) return "PTX, which runs on cuda or cpu";
  return language == Language::opencl ? "OpenCL C, which runs on opencl" : "CUDA C++, which runs on cuda, hip or cpu";
}

std::vector<DeviceInfo> usual_devices(const Backends& backends, const Problem& problem, bool all,
                                      const Environment& environment) {
  std::vector<DeviceInfo> gpus;
  std::optional<DeviceInfo> host;
  std::vector<std::string> reasons;
  for (const auto& backend : backends) {
    const bool is_second_view = backend->language() == Language::opencl && !kind_of(problem)->language();
    if (!can_run(*backend, problem) || is_second_view) continue;
    const Probe probe = probe_backend(backend->name(), environment.worker);
    if (probe.devices.empty())
      reasons.push_back(fmt::format("{}: {}; {}", backend->name(), probe.reason, probe.remedy));
    for (const DeviceInfo& device : probe.devices) {
      if (!device.identity.is_cpu && !all) return {device};
      if (!device.identity.is_cpu) gpus.push_back(device);
      if (device.identity.is_cpu && !host) host = device;
    }
  }
  if (!gpus.empty()) return gpus;
  if (!host) throw JobError(fmt::format("no device can run {}\n{}", problem.name, join(reasons, "\n")));
  environment.notice(
      fmt::format("no GPU found (`warpfit devices` says why), so {} runs on {} and its times are CPU times",
                  problem.name, host->label()));
  return {*host};
}

DeviceInfo named_device(const Backends& backends, const std::string& word, const Problem& problem,
                        const Environment& environment) {
  const std::size_t colon = word.find(':');
  const Backend& backend = backend_named(backends, word.substr(0, colon));
  const Value index = Value::parse(colon == std::string::npos ? "0" : word.substr(colon + 1));
  if (!index.is_int() || index.as_int() < 0)
    throw InputError(fmt::format("'{}' needs a device's number after the colon", word));
  if (!can_run(backend, problem)) {
    const char* devices = where_it_runs(kind_of(problem)->language().value_or(backend.language()));
    throw InputError(fmt::format("{} is {}, not on {}", problem.name, devices, word));
  }
  const Probe probe = probe_backend(backend.name(), environment.worker);
  if (probe.devices.empty()) throw JobError(fmt::format("{} is unavailable: {}; {}", word, probe.reason, probe.remedy));
  const auto device = std::ranges::find(probe.devices, index.as_int(), &DeviceInfo::index);
  if (device == probe.devices.end()) {
    throw JobError(fmt::format("there is no {}; the last device is {}", word, probe.devices.back().label()));
  }
  return *device;
}

}  // namespace

std::vector<DeviceInfo> choose_devices(const std::string& word, const Problem& problem,
                                       const Environment& environment) {
  const Backends backends = make_backends();
  const std::string lowered = lower_case(trim(word));
  if (lowered.empty() || lowered == "all") return usual_devices(backends, problem, !lowered.empty(), environment);
  std::vector<DeviceInfo> devices;
  try {
    for (const std::string& item : split(lowered, ',')) {
      DeviceInfo device = named_device(backends, std::string(trim(item)), problem, environment);
      if (std::ranges::count(devices, device.label(), &DeviceInfo::label) == 0) devices.push_back(std::move(device));
    }
  } catch (const InputError& error) {
    throw InputError(std::string("--device: ") + error.what());
  }
  return devices;
}

DeviceInfo choose_device(const std::string& word, const Problem& problem, const Environment& environment) {
  const std::vector<DeviceInfo> devices = choose_devices(word, problem, environment);
  if (devices.size() > 1)
    throw InputError(fmt::format("--device {} names {} devices, and this command takes one", word, devices.size()));
  return devices.front();
}

std::optional<DeviceInfo> find_device(const DeviceIdentity& identity, const Environment& environment) {
  const std::vector<DeviceInfo> devices = probe_backend(identity.backend, environment.worker).devices;
  const auto device = std::ranges::find(devices, identity, &DeviceInfo::identity);
  return device != devices.end() ? std::optional(*device) : std::nullopt;
}

DeviceInfo device_of_rank(int place_on_node, const std::string& word, const Problem& problem,
                          const Environment& environment) {
  std::vector<DeviceInfo> devices = choose_devices(word.empty() ? "all" : word, problem, environment);
  const bool names_only_a_backend = !word.empty() && word != "all" && word.find_first_of(":,") == std::string::npos;
  if (names_only_a_backend) devices = probe_backend(devices.front().identity.backend, environment.worker).devices;
  return devices[static_cast<std::size_t>(place_on_node) % devices.size()];
}

}  // namespace warpfit
