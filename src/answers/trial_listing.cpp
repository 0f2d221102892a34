#include "answers/trial_listing.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/front.hpp"
#include "answers/names.hpp"

namespace warpfit {
namespace {

void require_metrics(const Store& store, const TrialListing& listing) {
  std::vector<Objective> objectives = listing.front;
  if (!listing.objective.empty()) objectives.push_back(Objective::parse(listing.objective));
  std::set<std::string> metrics{"time"};
  const auto is_known = [&](const Objective& objective) { return metrics.contains(objective.metric); };
  for (const TrialListing::Source& source : listing.contexts) {
    if (std::ranges::all_of(objectives, is_known)) return;
    store.for_each_trial(source.context, Detail::brief, [&](const Trial& trial) {
      for (const auto& [name, value] : trial.outcome.metrics) metrics.insert(name);
    });
  }
  const auto unknown = std::ranges::find_if_not(objectives, is_known);
  if (unknown != objectives.end() && !listing.contexts.empty()) {
    throw InputError(unknown_name("metric", unknown->metric, {metrics.begin(), metrics.end()}));
  }
}

std::vector<TrialListing::Source> matching_contexts(const Store& store, const Query& query, const Lookup& lookup,
                                                    const std::vector<DeviceIdentity>& devices) {
  const std::vector<Size> sizes = query.sizes_for(lookup);
  std::vector<TrialListing::Source> sources;
  for (const ContextSummary& summary : store.contexts(lookup.stored().name)) {
    const Context& context = summary.context;
    if (summary.trials == 0 || !query.request.filter.allows(context)) continue;
    if (std::ranges::count(devices, context.device) == 0) continue;
    if (std::ranges::none_of(sizes, [&](const Size& size) { return has_values(context.size, size); })) continue;
    sources.push_back({context, staleness_of(context, lookup.definition(), query.request).any(), &lookup});
  }
  return sources;
}

bool has_fresh_rival(const TrialListing::Source& source, const std::vector<TrialListing::Source>& sources) {
  return std::ranges::any_of(sources, [&](const TrialListing::Source& other) {
    return !other.stale && other.context.device == source.context.device && other.context.size == source.context.size;
  });
}

std::vector<Trial> front_of(const Store& store, const TrialListing::Source& source,
                            const std::vector<Objective>& objectives) {
  ParetoFront<Trial> fresh;
  ParetoFront<Trial> stale;
  store.for_each_trial(source.context, Detail::brief, [&](Trial&& trial) {
    std::vector<double> costs;
    for (const Objective& objective : objectives) {
      if (const std::optional<double> cost = objective.cost(trial.outcome)) costs.push_back(*cost);
    }
    if (costs.size() == objectives.size())
      (is_stale_trial(source, trial) ? stale : fresh).add(std::move(costs), std::move(trial));
  });
  std::vector<Trial> trials = std::move(fresh).members();
  if (trials.empty()) trials = std::move(stale).members();
  std::ranges::stable_sort(trials, {}, [](const Trial& trial) { return trial.outcome.time_ms; });
  return trials;
}

}  // namespace

void choose_contexts(TrialListing& listing, const Store& store, const Query& query) {
  std::vector<DeviceIdentity> devices = query.devices.empty() ? store.devices() : std::vector<DeviceIdentity>();
  for (const std::string& word : query.devices) {
    std::ranges::copy(devices_named(word, store.devices()), std::back_inserter(devices));
  }
  const bool lists_the_best = listing.top > 0 || !listing.front.empty();
  for (const Lookup& lookup : query.lookups) {
    const std::vector<TrialListing::Source> sources = matching_contexts(store, query, lookup, devices);
    for (const TrialListing::Source& source : sources) {
      // The best trials of old source are not the best trials, unless there are no others.
      const bool is_outdone = lists_the_best && source.stale && has_fresh_rival(source, sources);
      if (!is_outdone) listing.contexts.push_back(source);
    }
  }
  require_metrics(store, listing);
}

void visit_trials(const Store& store, const TrialListing& listing, const TrialListing::Source& source,
                  const std::function<void(Trial&&)>& visit) {
  const Context& context = source.context;
  if (!listing.front.empty()) {
    for (Trial& trial : front_of(store, source, listing.front)) visit(std::move(trial));
    return;
  }
  const Objective objective = listing.objective.empty() ? Objective() : Objective::parse(listing.objective);
  if (listing.top > 0 && objective.is_time() && !listing.status) {
    for (Trial& trial : store.fastest_trials(context, static_cast<std::int64_t>(listing.top))) visit(std::move(trial));
    return;
  }
  const Detail detail = listing.top > 0 ? Detail::brief : Detail::full;
  std::multimap<double, Trial> best;
  store.for_each_trial(context, detail, [&](Trial&& trial) {
    if (listing.status && trial.outcome.status != *listing.status) return;
    if (listing.top == 0) {
      visit(std::move(trial));
    } else if (const std::optional<double> cost = objective.cost(trial.outcome)) {
      best.emplace(*cost, std::move(trial));
      if (best.size() > listing.top) best.erase(std::prev(best.end()));
    }
  });
  for (auto& [cost, trial] : best) visit(std::move(trial));
}

bool is_stale_trial(const TrialListing::Source& source, const Trial& trial) {
  return source.stale || is_outside_problem(source.context, trial.config, source.lookup->definition());
}

}  // namespace warpfit
