#include "tune/core/transfer.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace warpfit {
namespace {

// The search models about six histories, and drops those that do not predict themselves.
constexpr std::size_t most_histories = 12;
// Reading this many takes about half a second.
constexpr std::int64_t most_trials_read = 150'000;
// Of one history: an even sample, and its best trials.
constexpr std::size_t most_kept = 1500;
constexpr std::size_t best_kept = 100;

double size_distance(const Size& ours, const Size& theirs) {
  // Sizes that are words or are missing count as further apart than any two numbers in practice.
  constexpr double unlike = 10;
  double distance = 0;
  for (const auto& [name, value] : ours) {
    const Value* other = theirs.find(name);
    if (other != nullptr && *other == value) continue;
    const bool comparable =
        other != nullptr && other->is_number() && value.is_number() && other->as_double() > 0 && value.as_double() > 0;
    distance += comparable ? std::abs(std::log(value.as_double() / other->as_double())) : unlike;
  }
  return distance;
}

auto remoteness(const Context& ours, const Context& theirs) {
  return std::tuple(ours.device.is_cpu != theirs.device.is_cpu, size_distance(ours.size, theirs.size),
                    !(ours.device == theirs.device), ours.device.arch != theirs.device.arch,
                    ours.fingerprint != theirs.fingerprint);
}

// To a recording, other records of the same device and size would be the answers themselves.
bool gives_away_answers(const Context& ours, const Context& theirs) {
  return ours.origin != Origin::measured && theirs.device.name == ours.device.name && theirs.size == ours.size;
}

// The best trials, and an even sample of the rest.
History read_history(const Store& store, const ContextSummary& source, const Objective& objective) {
  const std::int64_t stride = 1 + source.trials / static_cast<std::int64_t>(most_kept);
  const auto by_cost = [](const auto& a, const auto& b) { return a.second < b.second; };
  History history;
  std::vector<std::pair<Configuration, Cost>> best;
  std::int64_t position = 0;
  store.for_each_trial(source.context, Detail::brief, [&](Trial&& trial) {
    const Cost cost = objective.cost(trial.outcome);
    if (trial.outcome.ok() && !cost) return;
    if (position++ % stride == 0) {
      history.trials.emplace_back(std::move(trial.config), cost);
    } else if (cost && (best.size() < best_kept || cost < best.front().second)) {
      best.emplace_back(std::move(trial.config), cost);
      std::ranges::push_heap(best, by_cost);
      if (best.size() <= best_kept) return;
      std::ranges::pop_heap(best, by_cost);
      best.pop_back();
    }
  });
  history.trials.insert(history.trials.end(), best.begin(), best.end());
  return history;
}

}  // namespace

std::vector<History> load_histories(const Job& job, const Store& store, const Objective& objective) {
  const Context& ours = job.context;
  std::vector<ContextSummary> sources = store.contexts(ours.problem);
  std::erase_if(sources, [&](const ContextSummary& source) {
    return source.context == ours || source.trials == 0 || gives_away_answers(ours, source.context);
  });
  std::ranges::stable_sort(sources, {},
                           [&ours](const ContextSummary& source) { return remoteness(ours, source.context); });

  std::vector<History> histories;
  std::int64_t read = 0;
  for (const ContextSummary& source : sources) {
    if (histories.size() == most_histories) break;
    if (read + source.trials > most_trials_read) continue;
    read += source.trials;
    histories.push_back(read_history(store, source, objective));
  }
  return histories;
}

std::vector<Point> opening_points(const Job& job, const Store& store) {
  std::vector<Point> points;
  const auto add = [&](const Configuration& config) {
    const std::optional<Point> point = job.space.find(config);
    if (point && job.settings.shard.owns(config) && std::ranges::count(points, *point) == 0) points.push_back(*point);
  };
  std::ranges::for_each(job.starts, add);
  if (strategy_traits(job.settings.strategy).takes_suggestions) {
    const auto earlier = store.incumbent(job.context, job.settings.objective.text());
    if (earlier && job.settings.transfer && !gives_away_answers(job.context, earlier->context))
      add(earlier->best.config);
    std::ranges::for_each(job.suggestions, add);
  }
  if (job.settings.fill_gaps) {
    for (const Profile& profile : store.profiles(job.context.problem)) add(profile.best.config);
  }
  return points;
}

}  // namespace warpfit
