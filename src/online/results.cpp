#include "online/results.hpp"

#include <algorithm>

#include "core/objective.hpp"
#include "core/problem_record.hpp"
#include "db/sql.hpp"

namespace warpfit::online {
namespace {

// A write that fails may have waited 10 ms for a lock, so this keeps the loss to a hundredth of the program's time.
constexpr double seconds_between_tries = 1;

}  // namespace

bool is_lock_error(const std::exception& error) {
  const auto* refusal = dynamic_cast<const db::SqlError*>(&error);
  return refusal != nullptr && refusal->cause() == db::SqlError::Cause::busy;
}

Results::Results(std::string path, bool read_only, const ProblemRecord& problem, Size cpu_size, Context context,
                 std::chrono::milliseconds wait)
    : path_(std::move(path)),
      read_only_(read_only),
      cpu_size_(std::move(cpu_size)),
      context_(std::move(context)),
      copy_(Store::working_copy(path_, problem.name, wait)) {
  // The jobs of a program that is already tuned only read the store.
  const auto is_the_same = [&problem](const ProblemRecord& stored) { return updated(stored, problem) == stored; };
  if (std::ranges::any_of(copy_.problems(), is_the_same)) return;
  copy_.put_problem(problem, Origin::measured, cpu_size_);
  if (read_only_) return;
  problem_ = problem;
  write();
}

void Results::save(const Trial& trial) {
  if (read_only_) return;
  trials_.push_back(trial);
  if (profile_ && !trial.outcome.ok() && profile_->best.config == trial.config) profile_.reset();
  write_if_due();
}

void Results::save(const Profile& profile) {
  copy_.put_profile(profile);
  if (read_only_) return;
  profile_ = profile;
  write();
}

void Results::write_if_due() {
  if (error_.empty() || since_failure_.seconds() > seconds_between_tries) write();
}

Store& Results::file() {
  if (!file_) file_ = Store::open_without_waiting(path_);
  return *file_;
}

void Results::write() try {
  if (!has_unwritten()) return;
  if (problem_) file().put_problem(*problem_, Origin::measured, cpu_size_);
  problem_.reset();
  if (!trials_.empty()) file().put_trials(context_, trials_);
  trials_.clear();
  if (profile_) file().put_profile(*profile_);
  profile_.reset();
  error_.clear();
} catch (const std::runtime_error& error) {
  error_ = error.what();
  unwritable_ = !is_lock_error(error);
  since_failure_ = {};
}

void Results::write_at_any_cost() {
  write();
  if (!has_unwritten()) return;
  file_ = Store::open_for_writing(path_, {});
  write();
}

void Results::read_news_if_due() {
  if (!since_news_ || since_news_->seconds() > seconds_between_tries) read_news();
}

void Results::read_news() try {
  if (read_only_) return;
  since_news_.emplace();
  std::vector<Trial> failures;
  file().for_each_trial(context_, Detail::brief, [&failures](Trial&& trial) {
    if (!trial.outcome.ok()) failures.push_back(std::move(trial));
  });
  for (Trial& failed : failures) {
    const std::optional<Trial> known = copy_.trial(context_, failed.config);
    const bool is_waiting = std::ranges::count(rejections_by_others_, failed.config, &Trial::config) > 0;
    const bool is_news = !is_waiting && (!known || known->outcome.ok());
    if (is_news) rejections_by_others_.push_back(std::move(failed));
  }

  const std::string objective = Objective().text();
  const std::optional<Profile> theirs = file().incumbent(context_, objective);
  const std::optional<Profile> ours = copy_.incumbent(context_, objective);
  const bool is_another_winner = theirs && (!ours || ours->best.config != theirs->best.config);
  if (is_another_winner && !profile_) copy_.put_profile(*theirs);
} catch (const std::runtime_error&) {
  // The store itself keeps a rejection standing, so news that is missed costs only steps.
  return;
}

}  // namespace warpfit::online
