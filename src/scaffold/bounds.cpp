#include "scaffold/bounds.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfit::scaffold {
namespace {

// The choices multiply with each quantity. The likeliest are tried first, so stopping early seldom loses a bound.
constexpr int most_elimination_steps = 120;

// Names sort in the order in which they were made.
std::string latest_varying(const Polynomial& value) {
  std::string latest;
  for (const auto& term : value.terms()) {
    for (const auto& entry : term.first) {
      if (Bounds::varies(entry.first) && entry.first > latest) latest = entry.first;
    }
  }
  return latest;
}

bool divides_by_varying(const Polynomial& value) {
  return std::ranges::any_of(value.terms(), [](const auto& term) {
    return std::ranges::any_of(term.first,
                               [](const auto& entry) { return entry.second < 0 && Bounds::varies(entry.first); });
  });
}

}  // namespace

bool Bounds::varies(const Polynomial& value) { return !latest_varying(value).empty(); }

Polynomial Bounds::add(Varying varying) {
  varyings_.push_back(std::move(varying));
  return Polynomial::named(fmt::format("#{:07}", varyings_.size() - 1));
}

double Bounds::typical(const Polynomial& value) const {
  return value.evaluate([&](const std::string& name) { return varies(name) ? 1 : typical_(name); });
}

std::optional<Polynomial> Bounds::highest(const Polynomial& value, const Conditions& conditions) {
  int steps_left = most_elimination_steps;
  return eliminate(value, conditions, steps_left);
}

std::optional<Polynomial> Bounds::lowest(const Polynomial& value, const Conditions& conditions) {
  const auto negated = highest(value * -1, conditions);
  return negated ? std::optional(*negated * -1) : std::nullopt;
}

// A weaker condition, in which each quantity made after `name` has given way to its own limit.
std::optional<Polynomial> Bounds::without_later(Polynomial condition, const std::string& name) {
  for (std::string latest = latest_varying(condition); latest > name; latest = latest_varying(condition)) {
    const std::vector<Polynomial>& limits =
        typical(condition.coefficient_of(latest)) >= 0 ? at(latest).highs : at(latest).lows;
    if (limits.empty()) return std::nullopt;
    condition = condition.with(latest, limits.front());
  }
  return condition;
}

std::optional<Polynomial> Bounds::eliminate(const Polynomial& value, const Conditions& conditions, int& steps_left) {
  const std::string name = latest_varying(value);
  if (name.empty()) return value;
  if (--steps_left < 0) return std::nullopt;
  const Polynomial slope = value.coefficient_of(name);
  const bool rises = typical(slope) >= 0;

  std::optional<Polynomial> best;
  const auto consider = [&](const Polynomial& candidate, const Conditions& known) {
    const auto bound = eliminate(candidate, known, steps_left);
    if (bound && (!best || typical(*bound) < typical(*best))) best = bound;
  };
  Conditions opposing;  // Those that limit it from the other side.
  for (auto known = conditions.rbegin(); known != conditions.rend(); ++known) {
    const auto condition = known->has(name) ? without_later(*known, name) : std::nullopt;
    const auto weight = condition ? slope.divided_by(condition->coefficient_of(name) * -1) : std::nullopt;
    if (!weight || divides_by_varying(*weight)) continue;
    if (typical(*weight) > 0) {
      consider(value + *weight * *condition, conditions);
    } else {
      opposing.push_back(*condition);
    }
  }
  for (const Polynomial& limit : rises ? at(name).highs : at(name).lows) {
    // From `i < s` and `s <= n` it follows that `i < n`.
    Conditions implied = opposing.empty() ? Conditions() : conditions;
    for (const Polynomial& condition : opposing) implied.push_back(condition.with(name, limit));
    consider(value + slope * (limit - Polynomial::named(name)), opposing.empty() ? conditions : implied);
  }
  return best;
}

}  // namespace warpfit::scaffold
