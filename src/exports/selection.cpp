#include "exports/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/error.hpp"
#include "db/devices.hpp"

namespace warpfit {
namespace {

struct Target {
  DeviceIdentity device;
  std::string description;
};

std::string describe(const DeviceIdentity& device) {
  if (device.name.empty()) return device.arch.empty() ? "a device of the " + device.backend + " back end" : device.arch;
  return device.arch.empty() ? device.name : fmt::format("{} ({})", device.name, device.arch);
}

void add_once(std::vector<DeviceIdentity>& devices, const DeviceIdentity& device) {
  const auto same = [&](const DeviceIdentity& known) { return same_hardware(known, device); };
  if (std::ranges::none_of(devices, same)) devices.push_back(device);
}

// Without --device. A build is for the GPUs, so the CPUs count only where there is no GPU.
Target usual_target(const Lookup& lookup, const ProfileFilter& filter) {
  std::vector<DeviceIdentity> gpus;
  std::vector<DeviceIdentity> cpus;
  for (const Profile& profile : lookup.profiles()) {
    if (filter.allows(profile)) add_once(profile.context.device.is_cpu ? cpus : gpus, profile.context.device);
  }
  const bool on_cpu = gpus.empty() && !cpus.empty();
  const std::vector<DeviceIdentity>& devices = on_cpu ? cpus : gpus;
  if (devices.size() == 1) {
    return {devices[0], describe(devices[0]) + ", the only stored " + (on_cpu || cpus.empty() ? "device" : "GPU")};
  }
  return {{.is_cpu = on_cpu}, on_cpu ? "any CPU" : "any GPU"};
}

// Code is compiled for an architecture, so devices that share one are a single target.
std::vector<Target> targets_of(const std::vector<DeviceIdentity>& devices) {
  if (const DeviceIdentity common = common_device(devices); !common.name.empty() || !common.arch.empty()) {
    return {{common, describe(common)}};
  }
  std::vector<Target> targets;
  for (const DeviceIdentity& device : devices) targets.push_back({device, describe(device)});
  return targets;
}

Selection select(const Lookup& lookup, const Target& target, const Size& size, const ProfileFilter& filter) {
  Answer answer = lookup.find({.device = target.device, .size = size, .filter = filter});
  std::string basis = target.description;
  if (!answer.size.empty()) basis += (size.empty() ? ", at the default size " : ", at ") + answer.size.text();
  return {target.device, std::move(answer), std::move(basis)};
}

bool is_chosen(const Context& context, const Lookup& lookup, const ExportChoice& choice) {
  const auto has_device = [&](const std::vector<DeviceIdentity>& devices) {
    return std::ranges::find(devices, context.device) != devices.end();
  };
  const auto has_size = [&](const Size& size) { return lookup.full_size(size, context.device.is_cpu) == context.size; };
  return choice.filter.allows(context) && (choice.devices.empty() || std::ranges::any_of(choice.devices, has_device)) &&
         (choice.sizes.empty() || std::ranges::any_of(choice.sizes, has_size));
}

// By content, so that the order in which things were tuned or merged does not show.
auto order_of(const Context& context) {
  return std::tuple(context.device.name, context.device.units, context.size.key(), context.origin, context.timing,
                    context.compiler, context.driver, context.fingerprint);
}

}  // namespace

ExportedProblem select_for_export(const Store& store, std::shared_ptr<const Lookup> lookup,
                                  const ExportChoice& choice) {
  ExportedProblem problem{.lookup = std::move(lookup), .filter = choice.filter, .sizes_given = !choice.sizes.empty()};
  const Lookup& stored = *problem.lookup;

  std::vector<Target> targets;
  for (const auto& devices : choice.devices) std::ranges::move(targets_of(devices), std::back_inserter(targets));
  if (targets.empty()) targets.push_back(usual_target(stored, choice.filter));
  for (const Target& target : targets) {
    for (const Size& size : problem.sizes_given ? choice.sizes : std::vector<Size>(1)) {
      problem.selections.push_back(select(stored, target, size, choice.filter));
    }
  }

  for (const Profile& profile : stored.profiles()) {
    if (choice.filter.allows(profile) && is_chosen(profile.context, stored, choice) &&
        stored.describe(profile).failure == nullptr)
      problem.profiles.push_back(profile);
  }
  for (const ContextSummary& summary : store.contexts(problem.name())) {
    if (summary.trials > 0 && is_chosen(summary.context, stored, choice)) problem.contexts.push_back(summary.context);
  }
  std::ranges::sort(problem.profiles, {}, [](const Profile& p) { return std::pair(order_of(p.context), p.objective); });
  std::ranges::sort(problem.contexts, {}, order_of);
  return problem;
}

const Selection& usable(const ExportedProblem& problem, const Selection& selection) {
  if (selection.answer.failure == nullptr) return selection;
  throw JobError(fmt::format("{}, for {}: {}\nTune it there to find a configuration that works.", problem.name(),
                             selection.basis, selection.answer.reason));
}

const Selection& only_selection(const ExportedProblem& problem, const std::string& format) {
  if (problem.selections.size() == 1) return usable(problem, problem.selections.front());
  std::string message = fmt::format(
      "--as {} holds one configuration of {}, so name one --device and one --size of:", format, problem.name());
  for (const Selection& selection : problem.selections) message += "\n  " + selection.basis;
  throw InputError(message);
}

}  // namespace warpfit
