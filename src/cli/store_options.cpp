#include "cli/store_options.hpp"

#include <algorithm>
#include <filesystem>

#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "core/objective.hpp"
#include "core/text.hpp"
#include "db/devices.hpp"
#include "db/unverified.hpp"
#include "measure/probe.hpp"
#include "problems/problem_kind.hpp"
#include "tune/profile_changes.hpp"
#include "variants/catalog.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

// The device at a label such as cuda:0, if this machine has one there. A login node has none.
std::optional<DeviceIdentity> device_at(const std::string& word) {
  const std::string label = lower_case(trim(word));
  const std::string backend = label.substr(0, label.find(':'));
  if (backend == label || (backend != "cuda" && backend != "hip" && backend != "opencl")) return std::nullopt;
  for (const DeviceInfo& device : probe_backend(backend).devices) {
    if (device.label() == label) return device.identity;
  }
  return std::nullopt;
}

std::string stored_problem(const std::string& word, const std::vector<std::string>& stored) {
  if (std::ranges::count(stored, word) > 0) return word;
  std::string name = problem_name(word);
  if (std::ranges::count(stored, name) > 0) return name;
  const auto other_case =
      std::ranges::find(stored, lower_case(name), [](const std::string& one) { return lower_case(one); });
  if (other_case != stored.end()) return *other_case;

  const bool exists = name != word || std::ranges::count(builtin_names(), lower_case(name)) > 0;
  if (exists) throw JobError(name + " is not in the store; `warpfit tune " + shell_quote(word) + "` tunes it");
  const std::string message = unknown_name("problem", name, stored);
  if (message.ends_with('?')) throw InputError(message);
  throw JobError("not in the store: " + message);
}

// Imports and programs that tune themselves have no source for the store to compare.
bool has_tuned_source(const Lookup& lookup) {
  return lookup.stored().measured && (lookup.profiles().empty() || !std::ranges::all_of(lookup.profiles(), is_online));
}

Definition definition_of(const Problem& problem, const Lookup& stored, bool must_read) {
  Definition definition{.record = {.name = problem.name,
                                   .location = problem.location,
                                   .default_size = stored_size(problem, problem.size),
                                   .defaults = problem.space.defaults()},
                        .cpu_size = stored_size(problem, problem.size.with(problem.cpu_size))};
  for (const Expression& constraint : problem.space.constraints)
    definition.record.constraints.push_back(constraint.text());
  for (const Parameter& parameter : problem.space.parameters) definition.values[parameter.name] = parameter.values;
  if (!has_tuned_source(stored)) return definition;
  definition.changes_since = [problem](const Profile& profile) { return changes_since(profile, problem); };
  try {
    definition.record.fingerprint = fingerprint(problem);
    definition.fingerprint_at = [problem, must_read](const Size& size) -> std::optional<std::string> {
      try {
        return fingerprint(problem, problem.size.with(size));
      } catch (const InputError& error) {
        notice(std::string("cannot tell whether the data has changed: ") + error.what());
        // A file that the user named must vouch for its profiles.
        return must_read ? std::optional(fingerprint(problem) + "+unreadable") : std::nullopt;
      }
    };
  } catch (const InputError& error) {
    if (must_read) throw;
    notice(std::string("cannot tell whether the source has changed: ") + error.what());
  }
  return definition;
}

}  // namespace

void FilterOptions::declare(Options& options) {
  options.text("--objective", "M", objective, "Only this objective: time, max:NAME or min:NAME");
  options.choice("--timing", timing, {"cold", "warm", "online", "recorded"}, "Only this timing mode");
  options.text("--compiler", "KIND", compiler, "Only this compiler, such as nvrtc or nvcc");
  options.choice("--origin", origin, {"measured", "replayed", "imported"}, "Only results of this origin");
}

ProfileFilter FilterOptions::filter() const {
  return {objective.empty() ? "" : Objective::parse(objective).text(), timing, lower_case(compiler_kind(compiler)),
          parse_origin(origin)};
}

std::vector<DeviceIdentity> devices_named(const std::string& word, const std::vector<DeviceIdentity>& stored) {
  const std::optional<DeviceIdentity> present = device_at(word);
  if (!present) return select_devices(word, stored);
  std::vector<DeviceIdentity> same = stored;
  std::erase_if(same, [&](const DeviceIdentity& device) { return !same_hardware(*present, device); });
  return same.empty() ? std::vector{*present} : same;
}

std::vector<DeviceIdentity> devices_named(const std::string& word, const Store& store, const Lookup& lookup) {
  return prefer_tuned(devices_named(word, store.devices()), lookup.devices());
}

std::vector<std::string> stored_problems(const Store& store, const std::vector<std::string>& words) {
  std::vector<std::string> stored;
  for (const ProblemRecord& record : store.problems()) stored.push_back(record.name);
  if (words.empty()) return stored;
  std::vector<std::string> names;
  for (const std::string& word : words) {
    if (std::string name = stored_problem(word, stored); std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

std::optional<std::string> file_among(const std::vector<std::string>& words, const std::string& name) {
  for (const std::string& word : words) {
    if (word != name && std::filesystem::is_regular_file(word) && problem_name(word) == name) return word;
  }
  return std::nullopt;
}

Lookup held_lookup(const Store& store, const Problem& problem, bool must_read) {
  return store.lookup(problem.name, definition_of(problem, store.lookup(problem.name), must_read));
}

Lookup held_lookup(const Store& store, const std::string& name, const std::vector<std::string>& words, bool must_read) {
  Lookup stored = store.lookup(name);
  const std::optional<std::string> file = file_among(words, name);
  const std::optional<Problem> problem = file ? load_problem(*file) : builtin_problem(stored.record().location);
  return problem ? store.lookup(name, definition_of(*problem, stored, must_read)) : std::move(stored);
}

Size size_to_look_up(const Lookup& lookup, const Size& given) {
  if (given.empty()) return given;
  const std::optional<Problem> builtin = builtin_problem(lookup.record().location);
  const bool of_family = builtin && kind_of(*builtin)->has_host_code();
  Size overrides;
  for (const auto& [name, value] : given) {
    const Value* usual = lookup.record().default_size.find(name);
    const bool as_typed = usual == nullptr || (value.is_number() && !lookup.stored().measured);
    overrides.set(name, as_typed ? value : size_value(value, *usual, of_family));
  }
  if (!builtin) return overrides;
  for (const auto& [name, value] : overrides) {
    if (builtin->size.find(name) == nullptr) return overrides;  // The lookup names the mistake.
  }
  const Size stored = stored_size(*builtin, builtin->size.with(lookup.record().default_size).with(overrides));
  Size translated;
  for (const auto& [name, value] : stored) {
    if (overrides.find(name) != nullptr || builtin->size.find(name) == nullptr) translated.set(name, value);
  }
  return translated;
}

}  // namespace warpfit
