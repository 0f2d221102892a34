#include "online/schedule.hpp"

#include <algorithm>
#include <utility>

namespace warpfit::online {
namespace {

// A program whose steps jump now and then for no reason must still get on with its search.
constexpr int watches_per_pass = 3;

}  // namespace

Schedule::Schedule(Job job, Results& results, std::optional<int> steps_per_sample)
    : job_(std::move(job)), results_(results), random_(job_.settings.seed), seeks_rhythm_(!steps_per_sample) {
  job_.settings.retry.is_outdated = [this](const Trial& trial) { return Pass::of(trial.outcome) != pass_; };
  Pass pass = Pass::latest_in(results.store(), job_.context);
  if (steps_per_sample && *steps_per_sample != pass.steps_per_sample) pass = pass.next(*steps_per_sample);
  begin_pass(pass);
}

bool Schedule::is_rejected(const Configuration& config) {
  const std::optional<Trial> trial = log().stored(config);
  return trial && !trial->outcome.ok();
}

std::optional<Profile> Schedule::stored_winner() {
  std::optional<Profile> profile = incumbent_of(job_, results_.store());
  return profile && !is_rejected(profile->best.config) ? profile : std::nullopt;
}

void Schedule::begin_pass(Pass pass) {
  pass_ = pass;
  phase_ = Phase::search;
  turns_.set_steps_per_sample(pass.steps_per_sample);
  watch_.reset();
  alarm_ = {};
  watches_left_ = seeks_rhythm_ ? watches_per_pass : 0;
  // Samples of several steps show any rhythm that is left by setting off the alarm.
  has_watched_ = pass.steps_per_sample > 1;

  confirmation_.reset();
  search_.reset();
  log_.emplace(job_, results_.store());
  search_.emplace(job_, log(), results_, pass_);
  begin_turn();
}

void Schedule::report(double step_ms) {
  if (is_done()) return;
  if (watch_) {
    add_watched_step(step_ms);
    return;
  }
  const std::optional<double> ms = turns_.add_step(step_ms);
  if (!ms) return;
  if (alarm_.rings_for(config().key(), *ms) && watches_left_ > 0) {
    begin_watch(RhythmWatch::Reason::jump_was_seen);
    return;
  }
  if (search_) {
    search_->add_sample(*ms);
  } else {
    confirmation_.value().add_sample(*ms);
  }
  results_.read_news_if_due();
  begin_turn();
}

void Schedule::reject(const Trial& failed) {
  results_.save(failed);
  apply_rejection(failed);
  resume();
}

void Schedule::apply_rejection(const Trial& failed) {
  if (search_) {
    search_->reject(failed);
  } else if (confirmation_) {
    confirmation_->reject(failed);
  } else {
    log().record_failure(failed);
    if (has_winner() && failed.config == config()) phase_ = Phase::confirmation;
  }
}

void Schedule::resume() {
  watch_.reset();
  turns_.note_interruption();
  if (search_) search_->restart_trial();
  begin_turn();
}

// Moves on through the phases until one of them wants a step.
void Schedule::begin_turn() {
  while (!is_done() && !watch_) {
    for (const Trial& failed : results_.take_rejections_by_others()) apply_rejection(failed);
    if (phase_ == Phase::search) {
      if (search_.value().candidate()) return turns_.begin(search_->next_turn());
      end_search();
    } else if (!confirmation_) {
      begin_confirmation();
    } else if (confirmation_->state() == Confirmation::State::measuring) {
      return turns_.begin(confirmation_->next_turn());
    } else {
      end_confirmation();
    }
  }
}

void Schedule::end_search() {
  search_.reset();
  // A profile counts the trials that its search had. If there are no more now, that search was finished.
  const std::optional<Profile> winner = stored_winner();
  const bool is_of_this_pass = winner && Pass::of(winner->best.outcome) == pass_;
  if (is_of_this_pass && winner->trials >= std::ssize(log().trials())) {
    finish(Phase::tuned, winner->best.config);
    return;
  }
  phase_ = Phase::confirmation;
  // The dear steps of a period may all have fallen on candidates, which have no second sample to set off the alarm.
  const bool may_hide_a_rhythm = watches_left_ > 0 && !has_watched_ && log().best() != nullptr;
  if (may_hide_a_rhythm) begin_watch(RhythmWatch::Reason::routine);
}

void Schedule::begin_confirmation() {
  confirmation_.emplace(job_, log(), [this] {
    results_.read_news();
    return stored_winner();
  });
}

void Schedule::end_confirmation() {
  if (confirmation_.value().state() != Confirmation::State::decided) {
    finish(Phase::nothing_works, job_.defaults.value());
    return;
  }
  Profile winner = confirmation_->decision().to_store();
  pass_.label(winner.best.outcome);
  results_.save(winner);
  finish(Phase::tuned, winner.best.config);
}

void Schedule::finish(Phase phase, const Configuration& config) {
  phase_ = phase;
  turns_.begin({.config = config});
  confirmation_.reset();
}

// The best so far runs meanwhile, so watching costs the program little.
void Schedule::begin_watch(RhythmWatch::Reason reason) {
  --watches_left_;
  has_watched_ = true;
  watch_.emplace(reason, pass_.steps_per_sample);
  if (log().best() != nullptr) turns_.begin({.config = job_.space.configuration(log().best()->point)});
}

void Schedule::add_watched_step(double ms) {
  switch (watch_.value().add_step(ms)) {
    case RhythmWatch::Finding::undecided:
      return;
    case RhythmWatch::Finding::periodic:
      begin_pass(pass_.next(watch_->steps_per_sample()));
      return;
    case RhythmWatch::Finding::erratic:
      watches_left_ = 0;
      break;
    case RhythmWatch::Finding::steady:
      break;
  }
  alarm_ = {};
  resume();
}

std::optional<Configuration> Schedule::likeliest_to_work(const std::set<std::string>& excluded) {
  // Enough to find the last configuration of a small space.
  constexpr int most_draws = 200;
  const auto will_do = [&](const Configuration& config) {
    return !excluded.contains(config.key()) && !is_rejected(config);
  };
  const auto by_cost = [](const LoggedTrial& trial) { return trial.cost; };

  std::vector<Configuration> proven;
  for (const LoggedTrial* trial : log().leaders(excluded.size() + 1, std::nullopt, by_cost))
    proven.push_back(job_.space.configuration(trial->point));
  // The best costs the program least. If that has failed as well, the default is the safest.
  const std::ptrdiff_t place_of_default = std::min<std::ptrdiff_t>(1, std::ssize(proven));
  proven.insert(proven.begin() + place_of_default, job_.defaults.value());
  if (const auto found = std::ranges::find_if(proven, will_do); found != proven.end()) return *found;

  for (int draw = 0; draw < most_draws; ++draw) {
    const std::optional<Point> point = job_.space.sample(random_);
    if (point && will_do(job_.space.configuration(*point))) return job_.space.configuration(*point);
  }
  return std::nullopt;
}

}  // namespace warpfit::online
