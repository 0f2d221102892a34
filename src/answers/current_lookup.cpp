#include "answers/current_lookup.hpp"

#include <algorithm>
#include <filesystem>

#include "answers/names.hpp"
#include "backends/registry.hpp"
#include "core/problem_record.hpp"
#include "problems/problem_kind.hpp"
#include "variants/catalog.hpp"

namespace warpfit {
namespace {

// No hash has this form, so whatever is compared with it has changed.
constexpr const char* unreadable_fingerprint = "unreadable";

// Imports and programs that tune themselves have no source for the store to compare.
bool has_tuned_source(const StoredProblem& stored) {
  if (!stored.measured || stored.measured->fingerprint.empty()) return false;
  const auto is_online = [](const Profile& profile) { return profile.context.is_online(); };
  return stored.profiles.empty() || !std::ranges::all_of(stored.profiles, is_online);
}

// Of each size that was tuned with data of its own.
NamedValues data_today(const Problem& problem, const StoredProblem& stored, const Judging& judging) {
  NamedValues data;
  for (const Profile& profile : stored.profiles) {
    const Size& size = profile.context.size;
    if (profile.context.data().empty() || data.find(size.key()) != nullptr) continue;
    try {
      data.set(size.key(), std::string(data_part(fingerprint(problem, problem.size.with(size)))));
    } catch (const InputError& error) {
      judging.notice(std::string("cannot tell whether the data has changed: ") + error.what());
      if (judging.must_read) data.set(size.key(), unreadable_fingerprint);
    }
  }
  return data;
}

CurrentProblem as_it_is_today(const Problem& problem, const StoredProblem& stored, const Judging& judging) {
  CurrentProblem current{.record = record_of(problem, {}, stored_size(problem, problem.size)),
                         .cpu_size = stored_size(problem, problem.size.with(problem.cpu_size))};
  if (!has_tuned_source(stored)) return current;
  try {
    current.record.fingerprint = fingerprint(problem);
    current.record.data_by_size = data_today(problem, stored, judging);
  } catch (const InputError& error) {
    if (judging.must_read) throw;
    judging.notice(std::string("cannot tell whether the source has changed: ") + error.what());
  }
  return current;
}

// A default may depend on the limits of a device that was never tuned. These are the ones that `inspect` uses.
Lookup with_known_architectures(StoredProblem stored) {
  if (!Definition(stored).reads_device_facts()) return Lookup(std::move(stored));
  const Backends backends = make_backends();
  stored.device_facts.push_back({{}, DeviceInfo().facts()});
  stored.device_facts.push_back({{.is_cpu = true}, backend_named(backends, "cpu").devices().front().facts()});
  for (const std::unique_ptr<Backend>& backend : backends) {
    for (const DeviceInfo& target : backend->architectures()) {
      stored.device_facts.push_back({{.arch = target.identity.arch}, target.facts()});
    }
  }
  return Lookup(std::move(stored));
}

Lookup judged_by(const Problem& problem, const Store& store, const StoredProblem& stored, const Judging& judging) {
  return with_known_architectures(store.read(stored.name, as_it_is_today(problem, stored, judging)));
}

}  // namespace

Lookup current_lookup(const Store& store, const Problem& problem, const Judging& judging) {
  return judged_by(problem, store, store.read(problem.name), judging);
}

Lookup current_lookup(const Store& store, const std::string& name, const std::vector<std::string>& words,
                      const Judging& judging) {
  StoredProblem stored = store.read(name);
  if (const std::optional<std::string> file = file_among(words, name)) {
    const Problem problem = named_problem(*file);
    std::ranges::for_each(problem.warnings, judging.notice);
    return judged_by(problem, store, stored, judging);
  }
  const std::string location = stored.measured ? stored.measured->location : "";
  if (const std::optional<Problem> builtin = builtin_problem(location))
    return judged_by(*builtin, store, stored, judging);
  if (std::error_code gone; !std::filesystem::is_regular_file(location, gone)) {
    return with_known_architectures(std::move(stored));
  }

  std::optional<Problem> problem;
  try {
    problem = named_problem(location);
  } catch (const InputError& error) {
    // It could be read when it was tuned, so something has changed.
    judging.notice("the file of " + name + " can no longer be read, so its profiles are stale: " + error.what());
    CurrentProblem broken{stored.measured.value(), stored.cpu_size};
    broken.record.fingerprint = unreadable_fingerprint;
    return with_known_architectures(store.read(name, std::move(broken)));
  }
  const bool is_another_problem_now = problem->name != name;
  return is_another_problem_now ? with_known_architectures(std::move(stored))
                                : judged_by(*problem, store, stored, judging);
}

}  // namespace warpfit
