// A problem's own metrics, worked out from what a trial measured.
#pragma once

#include <vector>

#include "core/outcome.hpp"
#include "core/problem.hpp"

namespace warpfit {

// Adds each formula's value to the outcome's metrics. A formula may use those before it. One that cannot be computed,
// as by a division by zero, is left out. `inputs` are the sizes, `device.*` and the configuration.
void add_formulas(Outcome& outcome, const std::vector<NamedExpression>& formulas, const NamedValues& inputs);

}  // namespace warpfit
