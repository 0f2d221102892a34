#include "core/formulas.hpp"

#include <cmath>

namespace warpfit {

void add_formulas(Outcome& outcome, const std::vector<NamedExpression>& formulas, const NamedValues& inputs) {
  if (!outcome.ok()) return;
  NamedValues scope = outcome.metrics.with(inputs);
  scope.set("time_ms", outcome.time_ms);
  for (const NamedExpression& formula : formulas) {
    try {
      const double value = formula.expression.evaluate(scope).as_double();
      if (!std::isfinite(value)) continue;
      outcome.metrics.set(formula.name, value);
      scope.set(formula.name, value);
    } catch (const InputError&) {
      continue;
    }
  }
}

}  // namespace warpfit
