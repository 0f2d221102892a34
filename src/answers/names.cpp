#include "answers/names.hpp"

#include <algorithm>
#include <filesystem>

#include "core/spelling.hpp"
#include "core/text.hpp"
#include "db/devices.hpp"
#include "formats/t1.hpp"
#include "measure/probe.hpp"
#include "problem_file/problem_file.hpp"
#include "problems/problem_kind.hpp"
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
  if (nearest_spelling(name, stored) != nullptr) throw InputError(message);
  throw JobError("not in the store: " + message);
}

}  // namespace

Problem named_problem(const std::string& name_or_path) {
  if (std::optional<Problem> builtin = builtin_problem(lower_case(name_or_path))) return std::move(*builtin);
  const std::filesystem::path path = name_or_path;
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".json") return read_t1(name_or_path);
  if (extension == ".cu" || extension == ".hip" || extension == ".cl") {
    throw InputError({name_or_path}, "this is a kernel, not a problem file; `warpfit init " +
                                         shell_quote(name_or_path) + "` writes one");
  }
  std::error_code unreadable;
  if (!extension.empty() || path.has_parent_path() || std::filesystem::is_regular_file(path, unreadable)) {
    return read_problem_file(name_or_path);
  }
  if (std::filesystem::exists(name_or_path + ".toml", unreadable)) return read_problem_file(name_or_path + ".toml");
  throw InputError(unknown_name("problem", name_or_path, builtin_names()));
}

std::string problem_name(const std::string& name_or_path) {
  const std::string lowered = lower_case(name_or_path);
  std::error_code unreadable;
  const bool is_file =
      (lowered.ends_with(".toml") || lowered.ends_with(".json")) && std::filesystem::exists(name_or_path, unreadable);
  return is_file ? named_problem(name_or_path).name : name_or_path;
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
