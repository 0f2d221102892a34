#include "tune/profile_changes.hpp"

#include <algorithm>
#include <cmath>

#include "tune/core/job.hpp"

namespace warpfit {
namespace {

// Where the declared default is not valid, or `defaults` may replace it, only a device could say which one is used.
bool has_another_default(const Profile& profile, const Problem& problem, const NamedValues& constants) {
  if (!profile.baseline || !problem.defaults.empty()) return false;
  const Configuration declared = problem.space.defaults();
  const bool differs = std::ranges::any_of(profile.baseline->config, [&declared](const NamedValues::Entry& entry) {
    const Value* now = declared.find(entry.first);
    return now != nullptr && !(*now == entry.second);
  });
  return differs && Space(problem.space, constants).find(declared).has_value();
}

bool has_another_formula(const Profile& profile, const Problem& problem, const NamedValues& constants) {
  // The store may have rounded the figures that the formula uses.
  constexpr double rounding = 1e-6;
  const Objective objective = Objective::parse(profile.objective);
  Outcome today = profile.best.outcome;
  Metrics{problem.metrics, constants}.add_to(today, problem.space.defaults().with(profile.best.config));
  const std::optional<double> then = objective.cost(profile.best.outcome);
  const std::optional<double> now = objective.cost(today);
  return then && now && std::abs(*now - *then) > rounding * std::abs(*then);
}

}  // namespace

std::vector<std::string> changes_since(const Profile& profile, const Problem& problem) try {
  const NamedValues constants = problem.size.with(profile.context.size).with(profile.device_facts);
  std::vector<std::string> changes;
  if (default_is_reference(problem) && has_another_default(profile, problem, constants))
    changes.push_back("it was verified against the earlier default, " + profile.baseline->config.text());
  if (has_another_formula(profile, problem, constants))
    changes.push_back("the formula of its objective, " + profile.objective + ", has changed");
  return changes;
} catch (const InputError& error) {
  return {std::string("the problem no longer holds at its size: ") + error.what()};
}

}  // namespace warpfit
