#include "online/search_turns.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpfit::online {
namespace {

// A candidate within this of the quickest trial may be the better one, and gets all its turns.
constexpr double close_step_ratio = 1.04;
// A candidate takes over as the best so far only with a gain that noise does not explain. Otherwise each lucky one
// would pass its luck on to the times of all later trials.
constexpr double takeover_ratio = 0.93;
// A median of three survives one disturbed step.
constexpr std::size_t candidate_turns = 3;

}  // namespace

SearchTurns::SearchTurns(const Job& job, TrialLog& log, Results& results, Pass pass)
    : job_(job), log_(log), results_(results), pass_(pass), search_(job, results.store(), log), best_(log.best()) {
  begin_next_trial();
}

// Each of a candidate's samples lies between two of the best so far.
bool SearchTurns::is_candidates_turn() const {
  if (best_ == nullptr) return true;
  const bool awaits_closing_sample = candidate_ms_.size() > ratios_.size();
  return latest_best_ms_ && !awaits_closing_sample;
}

Turn SearchTurns::next_turn() const {
  if (!is_candidates_turn()) return {.config = job_.space.configuration(best_->point)};
  if (!latest_best_ms_) return {.config = candidate_.value()};
  return {.config = candidate_.value(), .hopeless_ms = hopeless_step_ratio * *latest_best_ms_};
}

void SearchTurns::add_sample(double ms) {
  if (is_candidates_turn()) {
    add_candidates_sample(ms);
  } else {
    add_bests_sample(ms);
  }
}

void SearchTurns::reject(const Trial& failed) {
  if (failed.config == candidate_) {
    latest_best_ms_.reset();
    end_trial(failed.outcome);
    return;
  }
  log_.record_failure(failed);
  if (best_ != nullptr && !best_->cost) best_ = log_.best();
  restart_trial();
}

void SearchTurns::restart_trial() {
  latest_best_ms_.reset();
  candidate_ms_.clear();
  ratios_.clear();
}

void SearchTurns::begin_next_trial() {
  candidate_ms_.clear();
  ratios_.clear();
  candidate_.reset();
  while (!candidate_) {
    const bool has_enough = !job_.settings.budget && std::ssize(log_.trials()) >= most_unbudgeted_trials;
    std::vector<Configuration> asked = search_.ask(has_enough ? 0 : 1);
    if (asked.empty()) return;
    // It may have been rejected before its turn came, by another job or as a witness.
    std::optional<Trial> known = log_.stored(asked.front());
    if (known && !known->outcome.ok()) {
      known->config = asked.front();
      search_.tell(*known);
    } else {
      candidate_ = std::move(asked.front());
    }
  }
}

void SearchTurns::add_candidates_sample(double ms) {
  candidate_ms_.push_back(ms);
  if (best_ == nullptr) {
    // The first time only sets the scale of the others, so its noise does not matter.
    end_trial({.time_ms = ms, .samples_ms = candidate_ms_});
    return;
  }
  const double ratio = ms / latest_best_ms_.value();
  if (ratios_.empty() && ratio > hopeless_step_ratio) {
    latest_best_ms_.reset();
    end_trial_at_ratio(ratio);
  }
}

void SearchTurns::add_bests_sample(double ms) {
  const std::optional<double> before_ms = std::exchange(latest_best_ms_, ms);
  if (candidate_ms_.empty()) return;
  ratios_.push_back(candidate_ms_.back() / std::sqrt(before_ms.value() * ms));
  const bool is_behind = std::ranges::min(ratios_) * best_->time_ms > close_step_ratio * log_.best()->time_ms;
  const bool is_far_ahead = hopeless_step_ratio * std::ranges::max(candidate_ms_) < std::min(*before_ms, ms);
  if (is_behind || is_far_ahead || ratios_.size() == candidate_turns) end_trial_at_ratio(median(ratios_));
}

// Trials must be comparable across a run and between runs, so a trial's time is the best's stored time multiplied by
// the measured ratio. Its samples are the steps as they were.
void SearchTurns::end_trial_at_ratio(double ratio) {
  end_trial({.time_ms = ratio * best_->time_ms, .samples_ms = candidate_ms_, .cut_short = ratios_.empty()});
}

void SearchTurns::end_trial(Outcome outcome) {
  Trial trial{candidate_.value(), std::move(outcome)};
  if (trial.outcome.ok()) pass_.label(trial.outcome);
  const LoggedTrial& logged = search_.tell(trial);
  if (logged.cost) {
    results_.save(trial);
    if (best_ == nullptr) {
      best_ = &logged;
      latest_best_ms_ = candidate_ms_.back();
    } else if (logged.time_ms < takeover_ratio * best_->time_ms) {
      best_ = &logged;
      latest_best_ms_.reset();
    }
  }
  begin_next_trial();
}

}  // namespace warpfit::online
