#include "answers/study_cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "answers/current_lookup.hpp"
#include "answers/names.hpp"
#include "core/verified.hpp"
#include "db/failure_rule.hpp"

namespace warpfit {
namespace {

void keep_devices(std::vector<Context>& contexts, const std::vector<std::string>& words) {
  std::vector<DeviceIdentity> stored;
  for (const Context& context : contexts) {
    if (std::ranges::find(stored, context.device) == stored.end()) stored.push_back(context.device);
  }
  std::vector<DeviceIdentity> chosen;
  for (const std::string& word : words) std::ranges::copy(devices_named(word, stored), std::back_inserter(chosen));
  std::erase_if(contexts, [&](const Context& context) {
    return std::ranges::none_of(chosen,
                                [&](const DeviceIdentity& device) { return device.name == context.device.name; });
  });
}

void keep_sizes(const Store& store, std::vector<Context>& contexts, const std::vector<Size>& sizes) {
  std::set<std::string> names;
  for (const Context& context : contexts) {
    for (const auto& [name, value] : context.size) names.insert(name);
  }
  for (const Size& size : sizes) {
    for (const auto& [name, value] : size) {
      if (!names.contains(name)) throw InputError(unknown_name("size", name, {names.begin(), names.end()}));
    }
  }
  std::map<std::string, std::vector<Size>> as_stored;
  for (const Context& context : contexts) {
    if (as_stored.contains(context.problem)) continue;
    const Lookup lookup = store.lookup(context.problem);
    for (const Size& size : sizes) as_stored[context.problem].push_back(size_to_look_up(lookup, size));
  }
  std::erase_if(contexts, [&](const Context& context) {
    return std::ranges::none_of(as_stored[context.problem],
                                [&](const Size& size) { return has_values(context.size, size); });
  });
}

std::string place_key(const Context& context) {
  return fmt::format("{} {} {} {}", context.size.key(), context.device.units, context.device.backend,
                     context.device.name);
}

// Reads the cases of one problem, leaving out what a lookup would not give.
class CaseLoader {
 public:
  CaseLoader(const Store& store, Lookup lookup) : store_(store), lookup_(std::move(lookup)) {
    for (const Profile& profile : lookup_.profiles()) profiles_.emplace(place_key(profile.context), &profile);
    for (ContextSummary& summary : store.contexts(problem()))
      contexts_.emplace(place_key(summary.context), std::move(summary.context));
  }

  const std::string& problem() const { return lookup_.stored().name; }

  void add_case(const Context& context, StudyBuilder& builder) const {
    std::optional<Profile> for_time;
    std::vector<const Profile*> for_metrics;
    const auto [first, last] = profiles_.equal_range(place_key(context));
    for (auto entry = first; entry != last; ++entry) {
      const Profile& profile = *entry->second;
      if (profile.context != context || lookup_.describe(profile).failure != nullptr) continue;
      if (profile.objective == "time") {
        for_time = profile;
      } else {
        for_metrics.push_back(&profile);
      }
    }
    builder.begin_case(lookup_.record(), context, for_time);

    std::map<std::string, Outcome> failures = failures_in_other_modes(context);
    if (for_time && !failures.empty()) failures.erase(for_time->best.config.key());  // It has worked since.
    bool any_allowed = false;
    std::vector<Trial> outdated;
    store_.for_each_trial(context, Detail::full, [&](Trial&& trial) {
      if (const auto failure = failures.empty() ? failures.end() : failures.find(trial.config.key());
          failure != failures.end()) {
        trial.outcome = failure->second;
      }
      if (!is_outside_problem(context, trial.config, lookup_.definition())) {
        any_allowed = true;
        builder.add(trial);
      } else if (!any_allowed) {
        outdated.push_back(std::move(trial));
      }
    });
    // Trials of the problem as it was are better than none.
    for (const Trial& trial : any_allowed ? std::vector<Trial>() : outdated) builder.add(trial);
    if (!any_allowed && outdated.empty() && for_time) builder.add(for_time->best);
    if (staleness_of(context, lookup_.definition()).any() || (!any_allowed && !outdated.empty())) builder.mark_stale();
    for (const Profile* profile : for_metrics) builder.add_objective(*profile);
  }

 private:
  // A configuration that failed here with another compiler or timing mode must not be recommended either.
  std::map<std::string, Outcome> failures_in_other_modes(const Context& context) const {
    std::map<std::string, Outcome> failures;
    const auto [first, last] = contexts_.equal_range(place_key(context));
    for (auto other = first; other != last; ++other) {
      // Whether a failure counts does not depend on its configuration, so most contexts need not be read.
      const KnownFailure wrong_result{.context = other->second};
      if (other->second == context || !counts(bearing_of(wrong_result, {&context}, lookup_.definition()))) continue;
      store_.for_each_trial(other->second, Detail::full, [&](Trial&& trial) {
        if (!trial.outcome.ok()) failures.emplace(trial.config.key(), std::move(trial.outcome));
      });
    }
    return failures;
  }

  const Store& store_;
  Lookup lookup_;
  std::multimap<std::string, const Profile*> profiles_;
  std::multimap<std::string, Context> contexts_;
};

// A profile may have been stored, or exported, without its trials.
std::vector<Context> contexts_of_cases(const Store& store, const std::string& problem) {
  std::vector<Context> contexts = store.current_contexts(problem);
  std::set<std::string> places;
  for (const Context& context : contexts) places.insert(place_key(context));
  const Lookup lookup = store.lookup(problem);
  for (const Profile& profile : lookup.profiles()) {
    const Context& context = profile.context;
    if (profile.objective != "time" || staleness_of(context, lookup.definition()).any()) continue;
    if (places.insert(place_key(context)).second) contexts.push_back(context);
  }
  return contexts;
}

}  // namespace

std::vector<Context> study_contexts(const Store& store, const std::vector<std::string>& problems,
                                    const std::vector<std::string>& devices, const std::vector<Size>& sizes) {
  std::vector<Context> found;
  for (const std::string& problem : problems) {
    std::vector<Context> own = contexts_of_cases(store, problem);
    std::ranges::stable_sort(own, {}, [](const Context& context) {
      return std::tuple(context.device.is_cpu, context.device.name,
                        std::vector(context.size.begin(), context.size.end()));
    });
    std::ranges::move(own, std::back_inserter(found));
  }
  if (!found.empty() && !sizes.empty()) keep_sizes(store, found, sizes);
  if (!found.empty() && !devices.empty()) keep_devices(found, devices);
  return found;
}

Study load_study(const Store& store, const std::vector<Context>& contexts, const std::vector<std::string>& words,
                 const Store::Notice& notice) {
  StudyBuilder builder;
  std::optional<CaseLoader> loader;
  for (const Context& context : contexts) {
    if (!loader || loader->problem() != context.problem)
      loader.emplace(store, current_lookup(store, context.problem, words, {.notice = notice}));
    loader->add_case(context, builder);
  }
  Study study = std::move(builder).finish();
  if (const auto stale = std::ranges::count_if(study.cases, &Case::stale); stale > 0) {
    notice(fmt::format("the trials of {} of the {} cases are stale: the problem has changed since", stale,
                       study.cases.size()));
  }
  if (std::ranges::any_of(contexts, &Context::is_online)) {
    notice("online trials: " + std::string(unverified_remark));
  }
  return study;
}

}  // namespace warpfit
