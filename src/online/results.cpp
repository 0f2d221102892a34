#include "online/results.hpp"

#include <algorithm>

#include "core/problem_record.hpp"
#include "db/sql.hpp"

namespace warpfit::online {
namespace {

// A write that fails may have waited 10 ms for a lock, so this keeps the loss to a hundredth of the program's time.
constexpr double seconds_between_tries = 1;

}  // namespace

Results::Results(std::string path, bool read_only, const ProblemRecord& problem, Size cpu_size, Context context)
    : path_(std::move(path)),
      read_only_(read_only),
      cpu_size_(std::move(cpu_size)),
      context_(std::move(context)),
      copy_(Store::working_copy(path_, problem.name)) {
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
  if (read_only_) return;
  profile_ = profile;
  write();
}

void Results::write_if_due() {
  if (error_.empty() || since_failure_.seconds() > seconds_between_tries) write();
}

void Results::write() try {
  if (!has_unwritten()) return;
  if (!file_) file_ = Store::open_without_waiting(path_);
  if (problem_) file_->put_problem(*problem_, Origin::measured, cpu_size_);
  problem_.reset();
  if (!trials_.empty()) file_->put_trials(context_, trials_);
  trials_.clear();
  if (profile_) file_->put_profile(*profile_);
  profile_.reset();
  error_.clear();
} catch (const std::runtime_error& error) {
  error_ = error.what();
  const auto* refusal = dynamic_cast<const db::SqlError*>(&error);
  unwritable_ = refusal == nullptr || refusal->cause() != db::SqlError::Cause::busy;
  since_failure_ = {};
}

}  // namespace warpfit::online
