#include "launch/rule_checks.hpp"

#include <algorithm>

#include "launch/block_values.hpp"

namespace warpfit::settling {
namespace {

enum class End : std::uint8_t { lowest, highest };

bool is_block_parameter(const LaunchRule& rule, const std::string& name) {
  return std::ranges::count(rule.axes, name, &AxisRule::parameter) > 0;
}

Value value_at(End end, const LaunchRule& rule, const Parameter& parameter) {
  std::vector<Value> values = parameter.values;
  // The driver's choice is no size.
  if (is_block_parameter(rule, parameter.name) && values.size() > 1) std::erase(values, Value(0));
  std::sort(values.begin(), values.end());
  return end == End::lowest ? values.front() : values.back();
}

// The parameter that was added last is at one end, and all the others at another.
std::optional<Attempt> corner_attempt(const LaunchTrials& trials, const LaunchRule& rule, End last, End others) {
  Configuration wished;
  const Parameter* newest = nullptr;
  for (const Parameter& parameter : rule.parameters) {
    // The largest grid is meant for a GPU. With the largest block and a few barriers, it only times out on a CPU.
    if (parameter.values.size() < 2 || parameter.name == rule.grid_parameter) continue;
    wished.set(parameter.name, value_at(others, rule, parameter));
    newest = &parameter;
  }
  if (newest == nullptr) return std::nullopt;
  wished.set(newest->name, value_at(last, rule, *newest));
  return trials.attempt_of(rule, {}, wished);
}

// The launch that has the most threads beyond the given ones along this axis.
std::optional<Attempt> overshooting_attempt(const LaunchTrials& trials, const LaunchRule& rule, std::size_t axis) {
  const LaunchNumbers& given = trials.given().numbers(trials.size());
  std::optional<Attempt> most;
  if (const Parameter* block = rule.parameter(rule.axes.at(axis).parameter)) {
    for (const Value& side : block->values) {
      const std::optional<Attempt> attempt = trials.attempt_of(rule, {{block->name, side}});
      const std::int64_t so_far = most ? most->numbers.threads(axis) : given.threads(axis);
      if (attempt && attempt->numbers.threads(axis) > so_far) most = attempt;
    }
  }
  if (most) return most;
  most = trials.attempt_of(rule, {});
  if (most) ++most->numbers.grid.at(axis);
  return most;
}

}  // namespace

bool has_guard(LaunchTrials& trials, const LaunchRule& rule, std::size_t axis) {
  const std::optional<Attempt> overshooting = overshooting_attempt(trials, rule, axis);
  const Verdict verdict = trials.verdict(overshooting);
  if (!overshooting || verdict == Verdict::failed) return false;
  // Spare threads that only read past the end leave the results right. A kernel that does so in the given launch too
  // cannot be judged by it.
  const bool can_see_reads = verdict == Verdict::passed && trials.stays_in_bounds(trials.given_attempt(rule.results));
  return !can_see_reads || trials.stays_in_bounds(*overshooting);
}

bool has_its_guards(LaunchTrials& trials, const LaunchRule& rule) {
  for (std::size_t axis = 0; axis < rule.axes.size(); ++axis) {
    const GridRule grid = rule.axes.at(axis).grid;
    const bool has_spare_threads = grid == GridRule::rounded_up || grid == GridRule::never_fewer;
    if (has_spare_threads && !has_guard(trials, rule, axis)) return false;
  }
  return true;
}

Attempt attempt_with_threads(const LaunchTrials& trials, const LaunchRule& rule, std::size_t axis,
                             std::int64_t threads) {
  Attempt attempt = trials.given_attempt(rule.results);
  const std::string& parameter = rule.axes.at(axis).parameter;
  if (const auto narrowest = trials.attempt_of(rule, {{parameter, 1}})) attempt = *narrowest;
  attempt.numbers.block.at(axis) = 1;
  attempt.numbers.grid.at(axis) = threads;
  return attempt;
}

bool holds_at_its_corners(LaunchTrials& trials, LaunchRule& rule) {
  while (true) {
    const std::vector<std::optional<Attempt>> corners = {corner_attempt(trials, rule, End::highest, End::highest),
                                                         corner_attempt(trials, rule, End::lowest, End::highest),
                                                         corner_attempt(trials, rule, End::highest, End::lowest),
                                                         corner_attempt(trials, rule, End::lowest, End::lowest)};
    const std::vector<Tried> tried = trials.run(corners);
    std::optional<std::int64_t> refused_threads;
    for (std::size_t i = 0; i < tried.size(); ++i) {
      const std::optional<Attempt>& corner = corners[i];
      if (!corner || tried[i].verdict == Verdict::passed) continue;
      const std::int64_t threads = corner->numbers.block_threads();
      const bool is_larger_than_given = threads > trials.given().numbers(trials.size()).block_threads();
      if (tried[i].verdict != Verdict::too_large || !is_larger_than_given) return false;
      refused_threads = std::min(threads, refused_threads.value_or(threads));
    }
    if (!refused_threads) return true;
    rule.most_threads = std::max(*refused_threads / 2, trials.given().numbers(trials.size()).block_threads());
  }
}

bool holds_again(LaunchTrials& trials, LaunchRule& rule) {
  if (!has_its_guards(trials, rule)) return false;
  for (std::size_t axis = 0; axis < rule.axes.size(); ++axis) {
    const AxisRule& along = rule.axes.at(axis);
    if (along.guessed_threads.empty()) continue;
    const std::int64_t guessed = trials.given().value_of(along.guessed_threads, trials.size());
    const bool is_fewer = guessed < trials.given().numbers(trials.size()).threads(axis);
    if (is_fewer && !trials.passes(attempt_with_threads(trials, rule, axis, guessed))) return false;
  }
  return holds_at_its_corners(trials, rule);
}

LaunchRule with_exact_threads(LaunchRule rule) {
  for (AxisRule& axis : rule.axes) {
    if (axis.grid != GridRule::rounded_up) continue;
    axis.grid = GridRule::exact;
    axis.guessed_threads.clear();
  }
  return rule;
}

}  // namespace warpfit::settling
