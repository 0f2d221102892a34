#include "cli/study_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "cli/store_options.hpp"
#include "core/text.hpp"
#include "core/verified.hpp"
#include "db/rank.hpp"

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

// A size that gives only some of the names matches whatever the others are.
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
                                [&](const Size& size) { return context.size.with(size) == context.size; });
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
    NamedValues facts;
    const auto [first, last] = profiles_.equal_range(place_key(context));
    for (auto entry = first; entry != last; ++entry) {
      const Profile& profile = *entry->second;
      if (profile.context != context || lookup_.describe(profile).failure != nullptr) continue;
      facts = profile.device_facts;
      if (profile.objective == "time") {
        for_time = profile;
      } else {
        for_metrics.push_back(&profile);
      }
    }
    builder.begin_case(lookup_.record(), context, for_time);

    std::map<std::string, Outcome> failures = failures_in_other_modes(context);
    if (for_time && !failures.empty()) failures.erase(for_time->best.config.key());  // It has worked since.
    const NamedValues constants = lookup_.record().default_size.with(context.size).with(facts);
    bool any_allowed = false;
    std::vector<Trial> outdated;
    store_.for_each_trial(context, Detail::full, [&](Trial&& trial) {
      if (const auto failure = failures.empty() ? failures.end() : failures.find(trial.config.key());
          failure != failures.end()) {
        trial.outcome = failure->second;
      }
      if (is_allowed(context, trial.config, constants)) {
        any_allowed = true;
        builder.add(trial);
      } else if (!any_allowed) {
        outdated.push_back(std::move(trial));
      }
    });
    // Trials of the problem as it was are better than none.
    for (const Trial& trial : any_allowed ? std::vector<Trial>() : outdated) builder.add(trial);
    if (!any_allowed && outdated.empty() && for_time) builder.add(for_time->best);
    if (lookup_.is_stale(context) || (!any_allowed && !outdated.empty())) builder.mark_stale();
    for (const Profile* profile : for_metrics) builder.add_objective(*profile);
  }

 private:
  bool is_allowed(const Context& context, const Configuration& config, const NamedValues& constants) const {
    if (context.origin != Origin::measured) return true;
    return with_parameters_of(lookup_.record().defaults, config, true) == config && lookup_.lists_values(config) &&
           (lookup_.constraints().empty() ||
            broken_constraint(lookup_.constraints(), constants.with(config)) == nullptr);
  }

  // A configuration that failed here with another compiler or timing mode must not be recommended either.
  std::map<std::string, Outcome> failures_in_other_modes(const Context& context) const {
    std::map<std::string, Outcome> failures;
    const auto [first, last] = contexts_.equal_range(place_key(context));
    for (auto other = first; other != last; ++other) {
      if (other->second == context || other->second.fingerprint != context.fingerprint) continue;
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
    if (profile.objective == "time" && !lookup.is_stale(context) && places.insert(place_key(context)).second)
      contexts.push_back(context);
  }
  return contexts;
}

}  // namespace

void StudyOptions::declare(Options& options) {
  declare_db(options, db);
  options.list("--device", "D", devices, "Only this stored device or architecture. Repeatable");
  options.list("--size", "K=V,...", sizes, "Only sizes with these values. Repeatable");
}

std::vector<Context> StudyOptions::contexts(const Store& store, const std::vector<std::string>& problems) const {
  std::vector<Context> found;
  for (const std::string& problem : problems) {
    std::vector<Context> own = contexts_of_cases(store, problem);
    std::ranges::stable_sort(own, {}, [](const Context& context) {
      return std::tuple(context.device.is_cpu, context.device.name,
                        std::vector(context.size.begin(), context.size.end()));
    });
    std::ranges::move(own, std::back_inserter(found));
  }
  if (!found.empty() && !sizes.empty()) keep_sizes(store, found, parse_sizes(sizes));
  if (!found.empty() && !devices.empty()) keep_devices(found, devices);
  if (found.empty()) {
    throw JobError(db + " has no trials" + (problems.empty() ? "" : " of " + join(problems, ", ")) +
                   (devices.empty() && sizes.empty() ? "" : " for that choice of device and size"));
  }
  return found;
}

Study load_study(const Store& store, const std::vector<Context>& contexts, const std::vector<std::string>& words) {
  StudyBuilder builder;
  std::optional<CaseLoader> loader;
  for (const Context& context : contexts) {
    if (!loader || loader->problem() != context.problem)
      loader.emplace(store, held_lookup(store, context.problem, words));
    loader->add_case(context, builder);
  }
  Study study = std::move(builder).finish();
  if (const auto stale = std::ranges::count_if(study.cases, &Case::stale); stale > 0) {
    notice(fmt::format("the trials of {} of the {} cases are stale: the problem has changed since", stale,
                       study.cases.size()));
  }
  if (std::ranges::any_of(contexts, [](const Context& context) { return context.timing == online_timing; })) {
    notice("online trials: " + std::string(unverified_remark));
  }
  return study;
}

}  // namespace warpfit
