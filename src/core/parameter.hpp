// A space as a problem declares it, before a size and a device are known.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/expression.hpp"
#include "core/value.hpp"

namespace warpfit {

struct Parameter {
  std::string name;
  std::vector<Value> values;  // Distinct, and never empty.
  Value default_value;        // After narrowing, it may lie outside `values`.
  Place place;
  bool overrides = false;  // It replaces the source's own macro or constant of this name.
  // The kernels get __launch_bounds__(the launch's threads, this value). 0 leaves them as they are.
  bool launch_bounds = false;
  // Scalar arguments, as the source names them: "n", "grid.nx". Where the value is 1, the kernels are compiled for what
  // the launch passes there, and ignore what they are given. Only a substitution that checks it may deliver that.
  std::vector<std::string> fixes;

  // Such a parameter reaches the code by an edit to a copy of the source, and not as a macro.
  bool edits_source() const { return overrides || launch_bounds || !fixes.empty(); }
};

// Why the parameter cannot edit a source as it says, in words that follow its name.
std::optional<std::string> edit_fault(const Parameter& parameter);

struct SpaceSpec {
  std::vector<Parameter> parameters;
  std::vector<Expression> constraints;

  Configuration defaults() const;
  std::vector<std::string> names() const;
};

// Applies `--set P=V[,V...]` options. A value that the problem does not list is accepted if it is of the same kind.
SpaceSpec narrowed(SpaceSpec spec, const std::vector<std::string>& settings);

}  // namespace warpfit
