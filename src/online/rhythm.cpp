#include "online/rhythm.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace warpfit::online {
namespace {

// Steps with 5% of noise differ by this much about once in a thousand.
constexpr double jump_ratio = 1.25;
// Neighbour lists are usually rebuilt every 10 to 25 steps. For a longer period, the program sets steps_per_sample.
constexpr std::size_t longest_period = 40;
// Two jumps may be accidents.
constexpr std::size_t repeats_needed = 3;
// Every program pays for these, and a period that is longer seldom spoils a trial without setting off the alarm.
constexpr std::size_t routine_steps = 21;

bool is_jump(double ms, double other_ms) { return std::max(ms, other_ms) > jump_ratio * std::min(ms, other_ms); }

// From each step to the next, as logarithms and less their mean, so that neither scale nor steady drift is left.
std::vector<double> relative_changes(std::span<const double> step_ms) {
  const double drift = std::log(step_ms.back() / step_ms.front()) / static_cast<double>(step_ms.size() - 1);
  std::vector<double> changes;
  for (std::size_t i = 1; i < step_ms.size(); ++i) changes.push_back(std::log(step_ms[i] / step_ms[i - 1]) - drift);
  return changes;
}

double mean_square(const std::vector<double>& values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / static_cast<double>(values.size());
}

// The share of the changes' variance that does not repeat after `period` steps: 0 for a true period, and 2 for noise.
double mismatch(const std::vector<double>& changes, std::size_t period) {
  std::vector<double> differences;
  for (std::size_t i = period; i < changes.size(); ++i) differences.push_back(changes[i] - changes[i - period]);
  return mean_square(differences) / mean_square(changes);
}

}  // namespace

std::optional<int> period_of(std::span<const double> step_ms) {
  // Confirmation ignores gains under 1%, so a smaller ripple decides nothing.
  constexpr double least_ripple = 0.01;
  constexpr double most_mismatch = 0.4;
  // Multiples of the period fit as well as it does, so a longer one must fit clearly better.
  constexpr double clearly_better = 0.5;
  constexpr double negligible_mismatch = 0.001;

  const std::size_t longest = std::min(longest_period, step_ms.size() / repeats_needed);
  if (longest < 2) return std::nullopt;
  const std::vector<double> changes = relative_changes(step_ms);
  if (mean_square(changes) < least_ripple * least_ripple) return std::nullopt;

  std::optional<int> best;
  double to_beat = most_mismatch;
  for (std::size_t period = 2; period <= longest; ++period) {
    const double left_over = mismatch(changes, period);
    if (left_over >= to_beat) continue;
    best = static_cast<int>(period);
    to_beat = clearly_better * left_over - negligible_mismatch;
  }
  return best;
}

bool JumpAlarm::rings_for(const std::string& config_key, double sample_ms) {
  // Over a longer gap, drift may explain the difference.
  constexpr std::int64_t longest_gap = 8;
  const Latest now{.sample = ++samples_, .ms = sample_ms};
  const auto [entry, is_first] = latest_.try_emplace(config_key, now);
  if (is_first) return false;
  const Latest before = std::exchange(entry->second, now);
  return now.sample - before.sample <= longest_gap && is_jump(sample_ms, before.ms);
}

RhythmWatch::Finding RhythmWatch::add_step(double ms) {
  if (!std::exchange(is_warm_, true)) return Finding::undecided;
  has_jumped_ |= !step_ms_.empty() && is_jump(ms, step_ms_.back());
  step_ms_.push_back(ms);
  if (step_ms_.size() < routine_steps) return Finding::undecided;

  const std::optional<int> period = period_of(step_ms_);
  if (period && steps_per_sample_ % *period != 0) {
    steps_per_sample_ = std::lcm(steps_per_sample_, *period);
    return Finding::periodic;
  }
  if (has_jumped_) return step_ms_.size() > repeats_needed * longest_period ? Finding::erratic : Finding::undecided;
  const bool jump_may_return = reason_ == Reason::jump_was_seen && step_ms_.size() <= longest_period;
  return jump_may_return ? Finding::undecided : Finding::steady;
}

}  // namespace warpfit::online
