// Judging one configuration by a problem's constraints, without building its space.
#pragma once

#include <vector>

#include "core/expression.hpp"

namespace warpfit {

// A constraint that reads a `device.*` fact which the scope lacks cannot be judged.
bool can_judge(const Expression& constraint, const NamedValues& scope);

// The first that does not hold, or null. One that cannot be judged is taken to hold. One that cannot be evaluated, as
// when it divides by zero, does not hold.
const Expression* broken_constraint(const std::vector<Expression>& constraints, const NamedValues& scope);

}  // namespace warpfit
