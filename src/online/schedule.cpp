#include "online/schedule.hpp"

#include <algorithm>
#include <cmath>

namespace warpfit::online {
namespace {

// Without a budget the search ends here at the latest. Later trials seldom gain enough to repay the steps that they
// take.
constexpr std::size_t most_unbudgeted_trials = 100;
// No usual noise makes the best configuration look this much slower than the best so far.
constexpr double hopeless_step_ratio = 1.2;
// A candidate within this of the quickest trial may be the better one, and gets all its turns.
constexpr double close_step_ratio = 1.04;
// A candidate takes over as the best so far only with a gain that noise does not explain. Otherwise each lucky one
// would pass its luck on to the times of all later trials.
constexpr double takeover_ratio = 0.93;
// A median of three survives one disturbed step.
constexpr std::size_t candidate_turns = 3;
// The shortlisted are all nearly as quick as the winner, so their rounds cost the program little.
constexpr int shortlist_rounds = 7;
// While the challenger is ahead but not beyond noise, the final comparison is tripled, up to this length.
constexpr int most_final_rounds = 54;

}  // namespace

Schedule::Schedule(const Job& job, Results& results)
    : job_(job), results_(results), log_(job, results.store()), incumbent_(incumbent_of(job, results.store())) {
  if (incumbent_ && !log_.stored(incumbent_->best.config).value_or(Trial()).outcome.ok()) incumbent_.reset();
  best_ = log_.best();
  search_.emplace(job_, results.store(), log_);
  begin_next_trial();
}

void Schedule::report(double step_ms) {
  if (is_done()) return;
  const std::optional<double> ms = turns_.add_step(step_ms);
  if (!ms) return;
  if (phase_ != Phase::search) {
    add_entrants_sample(*ms);
  } else if (is_candidate()) {
    add_candidates_sample(*ms);
  } else {
    add_bests_sample(*ms);
  }
}

void Schedule::fail(const Outcome& failure) {
  if (phase_ == Phase::nothing_works) return;
  if (is_candidate()) {
    end_trial(failure);
    return;
  }
  const Trial failed{config(), failure};
  log_.record_failure(failed);
  best_ = log_.best();
  results_.save(failed);
  if (incumbent_ && incumbent_->best.config == failed.config) incumbent_.reset();
  if (phase_ != Phase::search) {
    begin_confirmation();
    return;
  }
  // The best so far has failed, so the candidate starts again beside the next best.
  latest_best_ms_.reset();
  candidate_ms_.clear();
  ratios_.clear();
  begin_candidates_turn();
}

void Schedule::begin_next_trial() {
  const bool has_enough = !job_.settings.budget && log_.trials().size() >= most_unbudgeted_trials;
  std::vector<Configuration> asked = search_->ask(has_enough ? 0 : 1);
  candidate_ms_.clear();
  ratios_.clear();
  if (asked.empty()) {
    candidate_.reset();
    search_.reset();
    // A profile counts the trials that its search had. If there are no more now, that search was finished.
    if (incumbent_ && incumbent_->trials >= std::ssize(log_.trials())) {
      turns_.begin(incumbent_->best.config);
      phase_ = Phase::done;
    } else {
      begin_confirmation();
    }
    return;
  }
  candidate_ = std::move(asked.front());
  begin_candidates_turn();
}

// The step before a candidate's is always one of the best so far.
void Schedule::begin_candidates_turn() {
  if (best_ == nullptr) {
    turns_.begin(candidate_.value());
  } else if (latest_best_ms_) {
    turns_.begin(candidate_.value(), hopeless_step_ratio * *latest_best_ms_);
  } else {
    turns_.begin(best_so_far());
  }
}

void Schedule::add_candidates_sample(double ms) {
  candidate_ms_.push_back(ms);
  if (best_ == nullptr) {
    // The first time only sets the scale of the others, so its noise does not matter.
    end_trial({.time_ms = ms, .samples_ms = candidate_ms_});
  } else if (ratios_.empty() && ms > hopeless_step_ratio * latest_best_ms_.value()) {
    end_trial_at_ratio(ms / *latest_best_ms_);
  } else {
    turns_.begin(best_so_far());
  }
}

void Schedule::add_bests_sample(double ms) {
  const std::optional<double> before_ms = std::exchange(latest_best_ms_, ms);
  if (!candidate_ms_.empty()) {
    ratios_.push_back(candidate_ms_.back() / std::sqrt(before_ms.value() * ms));
    const bool is_behind = std::ranges::min(ratios_) * best_->time_ms > close_step_ratio * log_.best()->time_ms;
    const bool is_far_ahead = hopeless_step_ratio * std::ranges::max(candidate_ms_) < std::min(*before_ms, ms);
    if (is_behind || is_far_ahead || ratios_.size() == candidate_turns) {
      end_trial_at_ratio(median(ratios_));
      return;
    }
  }
  begin_candidates_turn();
}

// Trials must be comparable across a run and between runs, so a trial's time is the best's stored time multiplied by
// the measured ratio. Its samples are the steps as they were.
void Schedule::end_trial_at_ratio(double ratio) {
  end_trial({.time_ms = ratio * best_->time_ms, .samples_ms = candidate_ms_, .cut_short = ratios_.empty()});
}

void Schedule::end_trial(Outcome outcome) {
  Trial trial{candidate_.value(), std::move(outcome)};
  const LoggedTrial& logged = search_->tell(trial);
  results_.save(trial);
  if (logged.cost && (best_ == nullptr || logged.time_ms < takeover_ratio * best_->time_ms)) {
    best_ = &logged;
    latest_best_ms_ = candidate_ms_.back();
  }
  if (best_ == nullptr || config() != best_so_far()) latest_best_ms_.reset();
  begin_next_trial();
}

void Schedule::begin_confirmation() {
  std::vector<Configuration> configs = shortlist(job_, log_);
  // Each of their steps is the program's own time, so those that the search left far behind are spared.
  std::erase_if(configs, [this](const Configuration& config) {
    return log_.stored(config).value().outcome.time_ms > hopeless_step_ratio * log_.best()->time_ms;
  });
  if (configs.size() > 1) {
    begin_comparison(Phase::shortlist, configs, shortlist_rounds);
  } else {
    begin_final(configs);
  }
}

void Schedule::begin_final(std::vector<Configuration> configs) {
  configs = final_entrants(job_, log_, std::move(configs), incumbent_);
  if (configs.empty()) {
    turns_.begin(job_.defaults.value());
    phase_ = Phase::nothing_works;
  } else {
    begin_comparison(Phase::final_comparison, configs, least_final_rounds);
  }
}

void Schedule::begin_comparison(Phase phase, const std::vector<Configuration>& configs, int rounds) {
  phase_ = phase;
  rounds_ = rounds;
  turns_taken_ = 0;
  entrants_.clear();
  for (const Configuration& config : configs) entrants_.push_back({config, {}});
  turns_.begin(entrant_in_turn().config);
}

// Every other round runs backwards, so that a steady drift favours nobody.
Trial& Schedule::entrant_in_turn() {
  const std::size_t round = turns_taken_ / entrants_.size();
  const std::size_t place = turns_taken_ % entrants_.size();
  return entrants_[round % 2 == 0 ? place : entrants_.size() - 1 - place];
}

void Schedule::add_entrants_sample(double ms) {
  entrant_in_turn().outcome.add({{"time_ms", ms}});
  if (++turns_taken_ < entrants_.size() * static_cast<std::size_t>(rounds_)) {
    turns_.begin(entrant_in_turn().config);
  } else {
    end_comparison();
  }
}

void Schedule::end_comparison() {
  std::vector<Finalist> finalists;
  finalists.reserve(entrants_.size());
  for (const Trial& entrant : entrants_) finalists.push_back(finalist_of(job_, log_, entrant, rounds_).value());
  if (phase_ == Phase::shortlist) {
    begin_final(challengers(job_, finalists));
    return;
  }
  const auto is_in_doubt = [&challenger = finalists.front()](const Finalist& other) {
    return challenger.cost < other.cost && !beats(challenger, other);
  };
  if (rounds_ < most_final_rounds && std::ranges::any_of(finalists, is_in_doubt)) {
    rounds_ *= 3;
    turns_.begin(entrant_in_turn().config);
    return;
  }
  incumbent_ = decide(job_, log_, finalists, incumbent_).value().to_store();
  results_.save(*incumbent_);
  turns_.begin(incumbent_->best.config);
  phase_ = Phase::done;
}

}  // namespace warpfit::online
