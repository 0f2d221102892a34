#include "core/defaults.hpp"

#include <algorithm>

#include "core/constraints.hpp"
#include "core/space.hpp"

namespace warpfit {

std::optional<Configuration> as_member(const SpaceSpec& space, const Configuration& config,
                                       const NamedValues& constants) {
  Configuration member;
  for (const Parameter& parameter : space.parameters) {
    const Value* given = config.find(parameter.name);
    if (given == nullptr) return std::nullopt;
    const auto listed = std::ranges::find(parameter.values, *given);
    if (listed == parameter.values.end()) return std::nullopt;
    member.set(parameter.name, *listed);
  }
  if (broken_constraint(space.constraints, constants.with(member)) != nullptr) return std::nullopt;
  return member;
}

std::optional<Configuration> apply_entry(const StartSpec& entry, const Configuration& base, const SpaceSpec& space,
                                         const NamedValues& constants) {
  if (entry.when && !entry.when->evaluate(constants).truthy()) return std::nullopt;
  Configuration wanted = base;
  for (const auto& [name, expression] : entry.values) wanted.set(name, expression.evaluate(constants));
  return as_member(space, wanted, constants);
}

std::optional<Configuration> default_for(const SpaceSpec& space, const std::vector<StartSpec>& defaults,
                                         const NamedValues& constants) {
  Configuration declared = space.defaults();
  for (const StartSpec& entry : defaults) {
    if (std::optional<Configuration> config = apply_entry(entry, declared, space, constants)) return config;
  }
  if (as_member(space, declared, constants)) return declared;

  const Space valid(space, constants);
  const std::optional<Point> nearest = valid.nearest(declared);
  return nearest ? std::optional(valid.configuration(*nearest)) : std::nullopt;
}

}  // namespace warpfit
