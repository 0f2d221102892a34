#include "tune/core/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "tune/core/transfer.hpp"

namespace warpfit {

Search::Search(const Job& job, const Store& store, TrialLog& log)
    : job_(job), store_(store), log_(log), seeks_fastest_(job.settings.max_slowdown.has_value()) {
  for (Point& point : opening_points(job, store)) {
    if (!log.contains(point)) openers_.push_back(std::move(point));
  }
}

std::optional<std::int64_t> Search::planned_trials() const {
  // A count past this is no use to a progress bar, and may not fit an integer.
  constexpr double most_planned = 1e15;
  const SearchSettings& settings = job_.settings;
  const double valid = job_.space.valid_count().value_or(job_.space.total());
  if (settings.budget && static_cast<double>(*settings.budget) <= valid) return settings.budget;
  const bool is_open_ended = !settings.budget && strategy_traits(settings.strategy).stops_by_itself;
  return is_open_ended || valid > most_planned ? std::nullopt : std::optional(static_cast<std::int64_t>(valid));
}

// A configuration that is too slow costs more than any that is allowed, and the more the slower it is.
Cost Search::cost_for_strategy(const LoggedTrial& trial) const {
  if (!trial.cost) return std::nullopt;
  const double steady_ms = trial.time_without_drift_ms();
  if (seeks_fastest_ || job_.settings.objective.is_time()) return steady_ms;
  if (!slowest_allowed_ms_ || steady_ms <= *slowest_allowed_ms_) return trial.cost;
  return worst_cost_ + (1 + std::abs(worst_cost_)) * steady_ms / *slowest_allowed_ms_;
}

// A running program pays for a trial with the time of its own step.
double Search::effort_of(const LoggedTrial& trial) const {
  if (job_.settings.is_online) return trial.time_ms;
  return trial_effort_ms(trial.compile_ms, trial.measure_ms, pending_.size() + 1);
}

void Search::stop_seeking_fastest() {
  if (!seeks_fastest_ || log_.best() == nullptr) return;
  seeks_fastest_ = false;
  double fastest_ms = log_.fastest_known().value().outcome.time_ms;
  worst_cost_ = log_.best()->cost.value();
  for (const LoggedTrial& trial : log_.trials()) {
    if (!trial.cost) continue;
    fastest_ms = std::min(fastest_ms, trial.time_without_drift_ms());
    worst_cost_ = std::max(worst_cost_, *trial.cost);
  }
  slowest_allowed_ms_ = job_.settings.max_slowdown.value() * fastest_ms;
  // Every cost has changed, so a new strategy learns them all.
  strategy_.reset();
}

// Made at the first need, since a finished run that is repeated needs none.
Strategy& Search::strategy() {
  if (strategy_) return *strategy_;
  const SearchSettings& settings = job_.settings;
  StrategyOptions options{.seed = settings.seed, .budget = settings.budget, .is_online = settings.is_online};
  // Other devices' trials do not say which configurations are near the fastest here.
  if (settings.transfer && strategy_traits(settings.strategy).is_guided && !slowest_allowed_ms_)
    options.histories = load_histories(job_, store_, seeks_fastest_ ? Objective() : settings.objective);
  strategy_ = make_strategy(settings.strategy, job_.space, options);
  for (const LoggedTrial& trial : log_.trials())
    strategy_->tell(trial.point, cost_for_strategy(trial), effort_of(trial));
  for (const auto& entry : pending_) strategy_->reserve(entry.second.point);
  return *strategy_;
}

std::vector<Point> Search::propose(std::size_t count) {
  const std::optional<std::int64_t> budget = job_.settings.budget;
  const std::int64_t left = budget.value_or(std::numeric_limits<std::int64_t>::max()) - spent();
  if (!openers_.empty() && (left > 0 || job_.settings.fill_gaps)) {
    std::vector<Point> opener = {std::move(openers_.front())};
    openers_.pop_front();
    strategy().reserve(opener.front());
    return opener;
  }
  if (left <= 0) {
    ended_ = "the budget is spent";
    return {};
  }
  if (seeks_fastest_ && (budget ? left <= spent() : strategy().reason_to_stop().has_value())) stop_seeking_fastest();
  if (!budget) ended_ = strategy().reason_to_stop();
  if (ended_) return {};
  std::vector<Point> points = strategy().ask(std::min(count, static_cast<std::size_t>(left)));
  if (points.empty()) ended_ = "every valid configuration was tried";
  return points;
}

std::vector<Configuration> Search::ask(std::size_t count) {
  std::vector<Configuration> configs;
  while (!ended_ && configs.size() < count) {
    for (Point& point : propose(count - configs.size())) {
      Configuration config = job_.space.configuration(point);
      if (!job_.settings.shard.owns(config)) continue;
      pending_.emplace(config.key(), Pending{.point = std::move(point), .sequence = spent()});
      configs.push_back(std::move(config));
    }
  }
  return configs;
}

void Search::try_next(const Point& point) {
  if (pending_.contains(job_.space.configuration(point).key())) return;
  std::erase(openers_, point);
  openers_.push_front(point);
}

const LoggedTrial& Search::tell(Trial& trial) {
  Strategy& learner = strategy();
  const std::string key = trial.config.key();
  Pending asked = std::move(pending_.at(key));
  pending_.erase(key);
  job_.metrics.add_to(trial.outcome, trial.config);
  const LoggedTrial& logged = log_.add(std::move(asked.point), trial, asked.sequence);
  learner.tell(logged.point, cost_for_strategy(logged), effort_of(logged));
  return logged;
}

}  // namespace warpfit
