#include "online/failure_guard.hpp"

#include <algorithm>

namespace warpfit::online {
namespace {

// A program may report a step's time and only then find that it was wrong, so the first report proves nothing.
constexpr int steps_of_a_witness = 2;

}  // namespace

void FailureGuard::call_witness_for(const std::set<std::string>& config_keys) {
  witness_ = schedule_.likeliest_to_work(config_keys);
}

void FailureGuard::note_failure(const Trial& failed) {
  if (std::ranges::count(suspects_, failed.config, &Trial::config) == 0) suspects_.push_back(failed);
  witnessed_steps_ = 0;
  witness_.reset();
  if (std::ssize(suspects_) >= most_failures_) return;

  // Two that are both wrong would otherwise excuse each other for ever.
  if (failed.config == survivor_) survivor_.reset();
  if (survivor_ && forgiven_.contains(failed.config.key())) {
    witness_ = survivor_;
    return;
  }
  std::set<std::string> keys;
  for (const Trial& suspect : suspects_) keys.insert(suspect.config.key());
  call_witness_for(keys);
}

void FailureGuard::note_success() {
  if (++witnessed_steps_ < steps_of_a_witness) return;
  if (suspects_.size() == 1) {
    reject_suspect();
    return;
  }
  for (const Trial& suspect : suspects_) forgiven_.insert(suspect.config.key());
  survivor_ = witness_;
  dismiss();
  schedule_.resume();
}

void FailureGuard::reject_suspect() {
  const Trial culprit = suspects_.at(0);
  dismiss();
  schedule_.reject(culprit);
}

void FailureGuard::dismiss() {
  suspects_.clear();
  witness_.reset();
  witnessed_steps_ = 0;
}

}  // namespace warpfit::online
