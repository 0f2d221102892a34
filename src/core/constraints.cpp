#include "core/constraints.hpp"

#include <algorithm>

namespace warpfit {

bool can_judge(const Expression& constraint, const NamedValues& scope) {
  return std::ranges::none_of(constraint.names(), [&](const std::string& name) {
    return name.starts_with("device.") && scope.find(name) == nullptr;
  });
}

const Expression* broken_constraint(const std::vector<Expression>& constraints, const NamedValues& scope) {
  for (const Expression& constraint : constraints) {
    try {
      if (can_judge(constraint, scope) && !constraint.evaluate(scope).truthy()) return &constraint;
    } catch (const InputError&) {
      return &constraint;
    }
  }
  return nullptr;
}

}  // namespace warpfit
