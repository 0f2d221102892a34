#include "online/leader.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/problem_record.hpp"
#include "system/hash.hpp"
#include "tune/core/make_job.hpp"

namespace warpfit::online {
namespace {

using namespace std::chrono_literals;

Job online_job(const Instance& instance, const LeaderOptions& options) {
  const Context context{.problem = instance.problem.name,
                        .fingerprint = Hasher().add(online_timing).add(options.version).hex(),
                        .device = instance.device.identity,
                        .driver = instance.device.driver,
                        .compiler = "program",
                        .size = instance.size,
                        .timing = std::string(online_timing)};
  return make_job(instance, instance.problem.space, context,
                  {.seed = options.seed, .budget = options.budget, .is_online = true});
}

}  // namespace

Leader::Leader(const Problem& problem, const Instance& instance, LeaderOptions options)
    : options_(std::move(options)),
      job_(online_job(instance, options_)),
      record_(record_of(problem, job_.context, problem.size)),
      cpu_size_(problem.size.with(problem.cpu_size)) {
  // The program may change its working folder later.
  options_.db = std::filesystem::absolute(options_.db);
  if (!options_.read_only) deaths_.emplace(job_, options_.db);
  try_to_start(1s);
}

Leader::~Leader() {
  try {
    close();
  } catch (const std::exception&) {
    // Neither the store nor a private file can be written, as error() has said, and the program is ending.
    return;
  }
}

void Leader::try_to_start(std::chrono::milliseconds wait) {
  try {
    results_.emplace(options_.db, options_.read_only, record_, cpu_size_, job_.context, wait);
  } catch (const std::exception& error) {
    if (!is_lock_error(error)) throw;
    why_not_started_ = error.what();
    since_try_to_start_ = {};
    return;
  }
  if (deaths_) {
    for (const Trial& failed : deaths_->proven_failures()) {
      results_->store().put_trial(job_.context, failed);
      results_->save(failed);
    }
    if (!results_->has_unwritten()) deaths_->forget_proven_failures();
  }
  schedule_.emplace(job_, *results_, options_.steps_per_sample);
  if (results_->is_unwritable() && !schedule_->is_done()) throw InputError(results_->error());

  // A lone failure needs a witness, however small the budget is.
  guard_.emplace(*schedule_, std::max(options_.budget.value_or(0), most_unbudgeted_trials));
  const std::set<std::string> suspects = deaths_ ? deaths_->unproven_suspects() : std::set<std::string>();
  if (!suspects.empty()) guard_->call_witness_for(suspects);
}

const Configuration& Leader::config() const {
  if (held_) return *held_;
  if (!guard_ || guard_->has_given_up()) return job_.defaults.value();
  return guard_->witness() ? *guard_->witness() : schedule_.value().config();
}

Standing Leader::standing() const {
  if (!guard_ || guard_->witness()) return Standing::searching;
  if (guard_->has_given_up()) return Standing::given_up;
  if (!schedule_.value().is_done()) return Standing::searching;
  return schedule_->has_winner() ? Standing::tuned : Standing::given_up;
}

std::string Leader::error() const {
  if (!guard_) return why_not_started_;
  if (guard_->has_given_up()) {
    return "every configuration that was tried has failed, so none is held at fault; the first: " +
           guard_->suspects().front().outcome.message;
  }
  if (standing() == Standing::given_up) return "every configuration that was tried has failed";
  return results_.value().error();
}

void Leader::mark(const Configuration& config, Incident::Kind kind) {
  if (deaths_) deaths_->mark(config, kind, job_has_worked_);
}

void Leader::clear_mark() {
  if (deaths_) deaths_->clear();
}

// What a later job is to conclude if this one ends now.
void Leader::mark_step() {
  if (has_suspects()) {
    // The first suspect may have spoilt the program's state for all that follow, which a second such job would show.
    const bool nothing_works_at_all = !job_has_worked_ && guard_.value().suspects().size() > 1;
    nothing_works_at_all ? clear_mark() : mark(guard_.value().suspects().front().config, Incident::Kind::died_after_it);
  } else if (standing() == Standing::tuned) {
    mark(step_config_, Incident::Kind::died_as_winner);
  } else if (schedule_ && schedule_->is_candidate(step_config_)) {
    mark(step_config_, Incident::Kind::died_in_trial);
  } else {
    mark(step_config_, Incident::Kind::died_after_it);
  }
}

void Leader::begin_step() {
  job_has_worked_ |= step_ == Step::reported || step_ == Step::running;
  step_ = Step::running;
  // Nearly all of a program's steps are the winner's, and those must cost next to nothing.
  const bool was_winners_step = std::exchange(is_winners_step_, standing() == Standing::tuned);
  if (!was_winners_step || !is_winners_step_) step_config_ = config();
  mark_step();
}

void Leader::report(std::optional<double> ms) {
  step_ = Step::reported;
  if (!has_suspects()) clear_mark();
  if (!guard_) {
    if (since_try_to_start_.seconds() > 1) try_to_start(10ms);
    return;
  }
  if (guard_->witness()) {
    guard_->note_success();
    if (!has_suspects()) clear_mark();
  } else if (ms && !held_ && !guard_->has_given_up()) {
    schedule_.value().report(*ms);
  }
  if (results_.value().has_unwritten()) results_->write_if_due();
}

void Leader::fail(const std::string& why) {
  step_ = Step::failed;
  if (!guard_ || standing() == Standing::given_up) return;
  const std::string message = "the program rejected it" + (why.empty() ? "" : ": " + why);
  guard_->note_failure({step_config_, Outcome::failure(Status::wrong_result, message)});
  if (guard_->suspects().size() == 1) {
    mark(step_config_, Incident::Kind::rejected);
  } else {
    mark_step();
  }
}

void Leader::retune() {
  if (!guard_) return;
  if (guard_->suspects().size() == 1 && job_has_worked_) guard_->reject_suspect();
  guard_->dismiss();
  held_.reset();
  clear_mark();
  schedule_.value().retune();
}

void Leader::close() {
  if (!guard_) {
    clear_mark();
    return;
  }
  const bool is_unwinding = std::uncaught_exceptions() > exceptions_at_start_;
  const bool has_worked = job_has_worked_ || step_ == Step::reported;
  if (has_suspects()) {
    // Otherwise the mark stays, for later jobs to judge.
    if (guard_->suspects().size() == 1 && has_worked) {
      guard_->reject_suspect();
      clear_mark();
    }
  } else if (step_ == Step::running && is_unwinding) {
    // A program that leaves a step through an exception has died there, as its mark says.
  } else if (step_ == Step::running && schedule_.value().is_candidate(step_config_)) {
    // One that simply returns may just have finished, so that counts as a first death of two.
    mark(step_config_, Incident::Kind::died_after_it);
  } else {
    clear_mark();
    const bool winner_has_worked = has_worked && schedule_.value().has_winner() && step_config_ == schedule_->config();
    if (deaths_ && winner_has_worked && !results_.value().has_unwritten()) deaths_->acquit_all();
  }
  results_.value().write_at_any_cost();
}

void Leader::disarm() const {
  if (deaths_) deaths_->disarm();
}

}  // namespace warpfit::online
