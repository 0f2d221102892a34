// No exception leaves this file.
#include <warpfit/runtime.h>

#include <algorithm>
#include <cstdlib>
#include <span>

#include "core/delivery.hpp"
#include "core/objective.hpp"
#include "core/text.hpp"
#include "db/devices.hpp"
#include "runtime/answers.hpp"
#include "runtime/current_device.hpp"
#include "runtime/memory_store.hpp"
#include "runtime/request.hpp"

struct warpfit_profiles {
  std::unique_ptr<warpfit::runtime::MemoryStore> store;  // Null if it could not be read.
  std::string error;
  std::atomic<bool> allow_stale = false;
  mutable warpfit::runtime::Answers answers;
};

namespace warpfit::runtime {
namespace {

template <class Result, class Work>
Result or_else(Result otherwise, Work work) {
  try {
    return work();
  } catch (const std::exception&) {
    return otherwise;
  }
}

template <class Load>
warpfit_profiles* open_with(Load load) {
  return or_else<warpfit_profiles*>(nullptr, [&] {
    auto profiles = std::make_unique<warpfit_profiles>();
    try {
      profiles->store = load();
    } catch (const std::exception& error) {
      profiles->error = error.what();
    }
    return profiles.release();
  });
}

template <class Ask>
warpfit_device describe_device(Ask ask) {
  return or_else(warpfit_device{"", "", 0, ""}, [&] {
    thread_local CurrentDevice device;
    device = ask();
    return warpfit_device{device.name.c_str(), device.arch.c_str(), device.units, device.driver.c_str()};
  });
}

DeviceIdentity identity_of(const warpfit_device& device, const Lookup& lookup) {
  DeviceIdentity identity{text_of(device.name), text_of(device.arch), std::max(device.units, 0)};
  if (identity.arch.empty() && identity.units == 0) return identity;  // The lookup reads a name alone as --device.
  if (lower_case(identity.name) == "cpu") {
    const std::vector<DeviceIdentity> stored = select_devices("cpu", lookup.devices());
    if (stored.size() == 1 && (identity.units == 0 || identity.units == stored[0].units)) return stored[0];
    return {.arch = "cpu", .units = identity.units, .is_cpu = true};
  }
  // Through OpenCL, a processor has an architecture of another name.
  const auto is_this_cpu = [&](const DeviceIdentity& stored) {
    return stored.is_cpu && stored.name == identity.name && stored.arch == identity.arch;
  };
  identity.is_cpu = identity.arch == "cpu" || std::ranges::any_of(lookup.stored().known_devices, is_this_cpu);
  return identity;
}

// A request that cannot be answered gets the default, with the error as its reason.
Answer answer_to(const warpfit_profiles& profiles, const warpfit_request& asked, bool allow_stale) {
  if (!profiles.store) return {.basis = profiles.error};
  try {
    const Lookup& lookup = profiles.store->lookup(text_of(asked.problem));
    if (const std::optional<std::string> why = why_undeliverable(lookup.record())) return {.basis = *why};
    const std::string objective = text_of(asked.objective);
    Request request{.device = identity_of(asked.device, lookup),
                    .filter = {.objective = objective.empty() ? "" : Objective::parse(objective).text()},
                    .driver = text_of(asked.device.driver),
                    .fingerprint = text_of(asked.fingerprint),
                    .allow_stale = allow_stale};
    for (const warpfit_size& size : std::span(asked.sizes, asked.size_count)) {
      request.size.set(text_of(size.name), value_of(size));
    }
    Answer answer = lookup.find(request);
    answer.config = without_fixed_arguments(lookup.record(), answer.config);
    // The program has defaults of its own, so this is only for people.
    if (answer.match == MatchKind::defaults) answer.basis += "\nthe default is " + answer.config.text();
    return answer;
  } catch (const std::runtime_error& error) {
    return {.basis = error.what()};
  }
}

const warpfit_tuned::Parameter* parameter_of(const warpfit_tuned* tuned, const char* name) {
  if (tuned == nullptr || name == nullptr) return nullptr;
  const auto found = std::ranges::find(tuned->parameters, std::string_view(name), &warpfit_tuned::Parameter::name);
  return found == tuned->parameters.end() ? nullptr : &*found;
}

}  // namespace
}  // namespace warpfit::runtime

using namespace warpfit::runtime;

warpfit_profiles* warpfit_open(const char* path) {
  return open_with([&] {
    const std::string from_environment = text_of(std::getenv("WARPFIT_DB"));
    return MemoryStore::from_file(path != nullptr ? path : from_environment.empty() ? "warpfit.db" : from_environment);
  });
}

warpfit_profiles* warpfit_open_memory(const void* bytes, size_t size) {
  return open_with(
      [&] { return MemoryStore::from_bytes({static_cast<const char*>(bytes), bytes == nullptr ? 0 : size}); });
}

void warpfit_close(warpfit_profiles* profiles) { delete profiles; }

void warpfit_allow_stale(warpfit_profiles* profiles, int allow) {
  if (profiles != nullptr) profiles->allow_stale = allow != 0;
}

const char* warpfit_error(const warpfit_profiles* profiles) {
  return profiles == nullptr ? "no store is open" : profiles->error.c_str();
}

const void* warpfit_bytes(const warpfit_profiles* profiles, size_t* size) {
  std::string_view bytes = "";
  if (profiles != nullptr && profiles->store) {
    bytes = or_else(bytes, [&] { return std::string_view(profiles->store->bytes()); });
  }
  if (size != nullptr) *size = bytes.size();
  return bytes.data();
}

warpfit_device warpfit_current_device(void) { return describe_device(current_device); }

warpfit_device warpfit_opencl_device(void* device) {
  return describe_device([&] { return opencl_device(device); });
}

const warpfit_tuned* warpfit_find(const warpfit_profiles* profiles, const warpfit_request* request) {
  if (profiles == nullptr || request == nullptr) return nullptr;
  return or_else<const warpfit_tuned*>(nullptr, [&] {
    const bool allow_stale = profiles->allow_stale.load(std::memory_order_relaxed);
    const std::string& key = Answers::key_of(*request, allow_stale);
    const Answers::Entry* known = profiles->answers.find(key);
    return known != nullptr ? known->tuned : profiles->answers.add(key, answer_to(*profiles, *request, allow_stale));
  });
}

const char* warpfit_explain(const warpfit_profiles* profiles, const warpfit_request* request) {
  if (profiles == nullptr || request == nullptr) return "no store is open, or there is no request";
  return or_else<const char*>("out of memory", [&] {
    thread_local std::string text;
    const warpfit::Answer answer = answer_to(*profiles, *request, profiles->allow_stale);
    text = std::string(to_string(answer.match)) + ": " + answer.explanation();
    return text.c_str();
  });
}

warpfit_match warpfit_get_match(const warpfit_tuned* tuned) {
  return tuned == nullptr ? WARPFIT_MATCH_DEFAULT : tuned->match;
}

const char* warpfit_match_name(warpfit_match match) {
  // The names are literals, so each ends in a null.
  return or_else<const char*>("", [&] { return to_string(static_cast<warpfit::MatchKind>(match)).data(); });
}

int warpfit_is_stale(const warpfit_tuned* tuned) { return tuned != nullptr && tuned->stale ? 1 : 0; }

int warpfit_is_verified(const warpfit_tuned* tuned) { return tuned != nullptr && tuned->verified ? 1 : 0; }

const char* warpfit_parameter(const warpfit_tuned* tuned, size_t index) {
  return tuned != nullptr && index < tuned->parameters.size() ? tuned->parameters[index].name.c_str() : nullptr;
}

int64_t warpfit_get_int(const warpfit_tuned* tuned, const char* parameter, int64_t otherwise) {
  const warpfit_tuned::Parameter* found = parameter_of(tuned, parameter);
  return found == nullptr ? otherwise : or_else(otherwise, [&] { return found->value.as_int(); });
}

double warpfit_get_double(const warpfit_tuned* tuned, const char* parameter, double otherwise) {
  const warpfit_tuned::Parameter* found = parameter_of(tuned, parameter);
  return found == nullptr || found->value.is_string() ? otherwise : found->value.as_double();
}

const char* warpfit_get_string(const warpfit_tuned* tuned, const char* parameter, const char* otherwise) {
  const warpfit_tuned::Parameter* found = parameter_of(tuned, parameter);
  return found == nullptr ? otherwise : found->text.c_str();
}
