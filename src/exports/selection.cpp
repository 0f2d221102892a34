#include "exports/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "answers/names.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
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

Selection select(const Lookup& lookup, const Target& target, const Size& size, Request request) {
  request.device = target.device;
  request.size = size;
  Answer answer = lookup.find(request);
  std::string basis = target.description;
  if (!answer.size.empty()) basis += (size.empty() ? ", at the default size " : ", at ") + answer.size.text();
  return {target.device, std::move(answer), std::move(basis)};
}

// An ExportChoice as it applies to one problem.
struct OwnChoice {
  std::vector<std::vector<DeviceIdentity>> devices;  // For each --device, those that it means.
  std::vector<Size> sizes;                           // As the store knows them.
  ProfileFilter filter;
};

OwnChoice own_choice(const Store& store, const Lookup& lookup, const ExportChoice& choice) {
  OwnChoice own{.filter = choice.request.filter};
  for (const std::string& word : choice.devices) {
    if (lower_case(word) != "all") own.devices.push_back(devices_named(word, store, lookup));
  }
  for (const Size& size : choice.sizes) own.sizes.push_back(size_to_look_up(lookup, size));
  return own;
}

bool is_chosen(const Context& context, const Lookup& lookup, const OwnChoice& choice) {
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

ExportedProblem select_from(const Store& store, Lookup lookup, const ExportChoice& given) {
  ExportedProblem problem{.lookup = std::make_shared<const Lookup>(std::move(lookup)),
                          .request = given.request,
                          .sizes_given = !given.sizes.empty()};
  const Lookup& stored = *problem.lookup;
  const OwnChoice choice = own_choice(store, stored, given);
  problem.load = [location = stored.record().location, name = problem.name()] {
    if (location.empty()) throw InputError(name + " is a recording, and has no problem file or source");
    return named_problem(location);
  };

  std::vector<Target> targets;
  for (const auto& devices : choice.devices) std::ranges::move(targets_of(devices), std::back_inserter(targets));
  if (targets.empty()) targets.push_back(usual_target(stored, choice.filter));
  for (const Target& target : targets) {
    for (const Size& size : problem.sizes_given ? choice.sizes : std::vector<Size>(1)) {
      problem.selections.push_back(select(stored, target, size, given.request));
    }
  }

  for (const Profile& profile : stored.profiles()) {
    if (!choice.filter.allows(profile) || !is_chosen(profile.context, stored, choice)) continue;
    const Answer answer = stored.describe(profile);
    // A snapshot leaves out a failure that was cleared, so it could not tell that this profile has failed.
    if (answer.failure != nullptr && answer.failure->worked_since) continue;
    const bool is_too_stale = answer.staleness.problem_changed() && !given.request.allow_stale;
    const bool is_withheld = answer.failure != nullptr || is_too_stale;
    (is_withheld ? problem.withheld_profiles : problem.profiles).push_back(profile);
  }
  for (const ContextSummary& summary : store.contexts(problem.name())) {
    if (summary.trials > 0 && is_chosen(summary.context, stored, choice)) problem.contexts.push_back(summary.context);
  }
  std::ranges::sort(problem.profiles, {}, [](const Profile& p) { return std::pair(order_of(p.context), p.objective); });
  std::ranges::sort(problem.contexts, {}, order_of);
  return problem;
}

}  // namespace

std::vector<ExportedProblem> select_for_export(const Store& store, const ExportChoice& choice) {
  std::vector<ExportedProblem> problems;
  std::vector<std::string> tuned;
  const std::vector<ProblemRecord> records = store.problems();
  for (const std::string& word : choice.problems) {
    const bool is_untuned = std::ranges::count(records, problem_name(word), &ProblemRecord::name) == 0;
    if (choice.or_defaults && is_untuned) {
      problems.push_back(select_from(store, current_lookup(store, named_problem(word), choice.judging), choice));
    } else {
      tuned.push_back(word);
    }
  }
  if (tuned.empty() && !choice.problems.empty()) return problems;
  for (const std::string& name : stored_problems(store, tuned)) {
    problems.push_back(select_from(store, current_lookup(store, name, tuned, choice.judging), choice));
  }
  return problems;
}

const Selection& usable(const ExportedProblem& problem, const Selection& selection) {
  if (selection.answer.failure == nullptr) return selection;
  throw JobError(fmt::format("{}, for {}: {}\nTune it there to find a configuration that works.", problem.name(),
                             selection.basis, selection.answer.explanation()));
}

const Selection& only_selection(const ExportedProblem& problem, const std::string& format) {
  if (problem.selections.size() == 1) return usable(problem, problem.selections.front());
  std::string message = fmt::format(
      "--as {} holds one configuration of {}, so name one --device and one --size of:", format, problem.name());
  for (const Selection& selection : problem.selections) message += "\n  " + selection.basis;
  throw InputError(message);
}

}  // namespace warpfit
