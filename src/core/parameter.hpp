// A space as a problem declares it, before a size and a device are known.
#pragma once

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
};

struct SpaceSpec {
  std::vector<Parameter> parameters;
  std::vector<Expression> constraints;

  Configuration defaults() const;
  std::vector<std::string> names() const;
};

// Applies `--set P=V[,V...]` options. A value that the problem does not list is accepted if it is of the same kind.
SpaceSpec narrowed(SpaceSpec spec, const std::vector<std::string>& settings);

}  // namespace warpfit
