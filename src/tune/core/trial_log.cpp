#include "tune/core/trial_log.hpp"

#include <algorithm>
#include <set>

#include "system/utf8.hpp"

namespace warpfit {
namespace {

// Past this many causes, failures are grouped by status alone, so that memory does not grow with the run.
constexpr std::size_t most_groups = 1000;
// Stored failures past this many are grouped by status alone, so that resuming stays quick.
constexpr std::size_t most_messages_read = 2000;

std::uint64_t short_hash(const std::string& variant) { return variant.empty() ? 0 : std::hash<std::string>()(variant); }

std::string cause_of(const Outcome& outcome) {
  std::string line = outcome.message.substr(0, outcome.message.find('\n'));
  if (outcome.status == Status::wrong_result || outcome.status == Status::too_large) {
    // The line is only a key for grouping, so whatever can be part of a number such as 1.5e-3 is dropped.
    std::erase_if(line, [](char c) { return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+' || c == 'e'; });
  }
  return line;
}

Trial with_valid_text(Trial trial) {
  trial.outcome.message = valid_utf8(trial.outcome.message);
  return trial;
}

}  // namespace

TrialLog::TrialLog(const Job& job, Store& store) : job_(job), store_(store) {
  store.for_each_trial(job.context, Detail::brief, [this](Trial&& trial) {
    std::optional<Point> point = job_.space.find(trial.config);
    if (!point || !job_.settings.shard.owns(trial.config)) return;
    // A metric's formula may have been edited since.
    if (!job_.settings.objective.is_time()) job_.metrics.add_to(trial.outcome, trial.config);
    if (!deserves_retry(trial)) remember(std::move(*point), trial, true);
  });
  if (job.settings.retry.if_none_worked &&
      std::ranges::none_of(trials_, [](const LoggedTrial& logged) { return logged.status == Status::ok; })) {
    by_variant_.clear();
    trials_.clear();
  }
  std::size_t messages_read = 0;
  for (const LoggedTrial& logged : trials_) {
    if (logged.status == Status::ok) continue;
    const Trial brief{job.space.configuration(logged.point), Outcome::failure(logged.status, "")};
    count_failure(++messages_read <= most_messages_read ? stored(brief.config).value_or(brief) : brief);
  }
}

bool TrialLog::deserves_retry(const Trial& trial) const {
  // Waits are counted in ticks, so only a limit that is a tenth longer counts as another one.
  constexpr double clearly_longer = 1.1;
  const RetryRules& retry = job_.settings.retry;
  const Status status = trial.outcome.status;
  if (status == Status::ok && retry.is_outdated && retry.is_outdated(trial)) return true;
  if (status == Status::ok) return retry.without_objective && !job_.settings.objective.cost(trial.outcome);
  if (retry.failed || (retry.wrong && status == Status::wrong_result)) return true;
  if (status != Status::timeout || retry.run_timeout_s + retry.compile_timeout_s == 0) return false;
  const Outcome spent = store_.trial(job_.context, trial.config).value_or(trial).outcome;
  if (spent.measure_ms > 0) return 1000 * retry.run_timeout_s > clearly_longer * spent.measure_ms;
  return spent.compile_ms > 0 && 1000 * retry.compile_timeout_s > clearly_longer * spent.compile_ms;
}

void TrialLog::consider_as_best(const LoggedTrial& logged) {
  if (!logged.cost) return;
  if (best_ == nullptr || logged.cost < best_->cost) best_ = &logged;
  if (best_without_drift_ == nullptr || logged.time_without_drift_ms() < best_without_drift_->time_without_drift_ms())
    best_without_drift_ = &logged;
}

// A variant is cut short for being behind this, so the estimate that is kinder to it counts.
std::optional<double> TrialLog::time_to_beat_ms() const {
  if (best_ == nullptr) return std::nullopt;
  return std::max(best_->time_ms, best_without_drift_->time_without_drift_ms());
}

LoggedTrial& TrialLog::remember(Point point, const Trial& trial, bool reused) {
  const Outcome& outcome = trial.outcome;
  LoggedTrial& logged = trials_.emplace_back(LoggedTrial{.point = std::move(point),
                                                         .cost = job_.settings.objective.cost(outcome),
                                                         .time_ms = outcome.time_ms,
                                                         .drift = static_cast<float>(outcome.drift),
                                                         .compile_ms = static_cast<float>(outcome.compile_ms),
                                                         .measure_ms = static_cast<float>(outcome.measure_ms),
                                                         .variant = short_hash(outcome.variant),
                                                         .sequence = std::ssize(trials_),
                                                         .status = outcome.status,
                                                         .reused = reused,
                                                         .cut_short = outcome.cut_short,
                                                         .throttled = outcome.throttled});
  consider_as_best(logged);
  if (logged.variant != 0) by_variant_.emplace(logged.variant, &logged);
  return logged;
}

void TrialLog::count_failure(const Trial& trial) {
  const std::string cause = failures_.size() < most_groups ? cause_of(trial.outcome) : "";
  FailureGroup& group = failures_[std::string(to_string(trial.outcome.status)) + cause];
  if (++group.count == 1)
    group.example = {job_.space.configuration(job_.space.find(trial.config).value()), trial.outcome};
}

const LoggedTrial& TrialLog::add(Point point, const Trial& trial, std::int64_t sequence) {
  unwritten_.push_back(with_valid_text(trial));
  if (!trial.outcome.ok()) count_failure(unwritten_.back());
  if (unwritten_.size() >= job_.settings.trials_per_commit) flush();
  LoggedTrial& logged = remember(std::move(point), trial, false);
  logged.sequence = sequence;
  return logged;
}

void TrialLog::flush() {
  if (unwritten_.empty()) return;
  store_.put_trials(job_.context, unwritten_);
  unwritten_.clear();
}

std::size_t TrialLog::record_failure(const Trial& trial) {
  const Trial failed = with_valid_text(trial);
  const std::optional<Point> point = job_.space.find(trial.config);
  const LoggedTrial* culprit = point ? find(*point) : nullptr;
  // A stored winner may lie outside this run's space, and lookups must learn of its failure all the same.
  std::size_t count = 0;
  if (culprit == nullptr) {
    const std::optional<Trial> before = stored(failed.config);
    if (before && before->outcome.ok()) ++count;
    unwritten_.push_back(failed);
  }
  best_ = best_without_drift_ = nullptr;
  for (LoggedTrial& logged : trials_) {
    const bool is_twin = culprit != nullptr && logged.variant != 0 && logged.variant == culprit->variant;
    if (logged.status == Status::ok && (&logged == culprit || is_twin)) {
      logged.status = failed.outcome.status;
      logged.cost.reset();
      count_failure(unwritten_.emplace_back(Trial{job_.space.configuration(logged.point), failed.outcome}));
      ++count;
    }
    consider_as_best(logged);
  }
  flush();
  return count;
}

const LoggedTrial* TrialLog::find(const Point& point) const {
  const auto logged = std::ranges::find(trials_, point, &LoggedTrial::point);
  return logged == trials_.end() ? nullptr : &*logged;
}

bool TrialLog::contains(const Point& point) const { return find(point) != nullptr; }

std::vector<const LoggedTrial*> TrialLog::leaders(std::size_t count, const std::optional<Configuration>& other,
                                                  const std::function<Cost(const LoggedTrial&)>& rank) const {
  const std::optional<Point> other_point = other ? job_.space.find(*other) : std::nullopt;
  const LoggedTrial* excluded = other_point ? find(*other_point) : nullptr;
  std::vector<const LoggedTrial*> ranked;
  for (const LoggedTrial& logged : trials_) {
    if (logged.cost && &logged != excluded && rank(logged)) ranked.push_back(&logged);
  }
  std::ranges::stable_sort(ranked, {}, [&rank](const LoggedTrial* logged) { return rank(*logged); });

  // Identical variants can still differ in a metric of their parameters.
  std::set<std::pair<std::uint64_t, Cost>> seen;
  if (excluded != nullptr) seen.emplace(excluded->variant, excluded->cost);
  std::vector<const LoggedTrial*> leaders;
  for (const LoggedTrial* logged : ranked) {
    if (leaders.size() == count) break;
    if (logged->variant == 0 || seen.emplace(logged->variant, logged->cost).second) leaders.push_back(logged);
  }
  return leaders;
}

std::optional<Trial> TrialLog::fastest_known() {
  flush();
  std::optional<Trial> fastest;
  store_.for_each_trial(job_.context, Detail::brief, [&](Trial&& trial) {
    if (!trial.outcome.ok()) return;
    if (fastest && fastest->outcome.time_ms <= trial.outcome.time_ms) return;
    if (const std::optional<Point> point = job_.whole_space.find(trial.config))
      fastest = {job_.whole_space.configuration(*point), std::move(trial.outcome)};
  });
  return fastest;
}

std::optional<Trial> TrialLog::stored(const Configuration& config) {
  flush();
  return store_.trial(job_.context, config);
}

std::optional<Outcome> TrialLog::outcome_of_variant(const std::string& variant) {
  const auto twin = by_variant_.find(short_hash(variant));
  if (twin == by_variant_.end()) return std::nullopt;
  std::optional<Trial> trial = stored(job_.space.configuration(twin->second->point));
  if (!trial || trial->outcome.variant != variant) return std::nullopt;
  trial->outcome.drift = twin->second->drift;
  return std::move(trial->outcome);
}

std::vector<FailureGroup> TrialLog::failures() const {
  std::vector<FailureGroup> groups;
  groups.reserve(failures_.size());
  for (const auto& entry : failures_) groups.push_back(entry.second);
  std::ranges::stable_sort(groups, std::greater(), &FailureGroup::count);
  return groups;
}

}  // namespace warpfit
