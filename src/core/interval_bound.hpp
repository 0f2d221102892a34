// Inside a Space: what can be told of a constraint before all its parameters have values.
#pragma once

#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/expression.hpp"

namespace warpfit::spaces {

// The operands of a constraint that is a run of `and`, each of which can be checked by itself; or else the constraint.
std::vector<Expression> conjuncts(const Expression& constraint);

// Unless narrowed, anything at all: also what is not a number.
struct Bounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  static Bounds of(const Value& value);
};

// Interval arithmetic on a constraint, so that `x * y * z <= 1024` can refuse x and y without trying each z.
class IntervalBound {
 public:
  IntervalBound(const Expression& constraint, const NamedValues& constants, const std::vector<std::string>& parameters);

  // False only if no values within these bounds, one for each parameter, make it true. Adds its work to `steps`.
  bool may_hold(std::span<const Bounds> parameters, std::int64_t& steps) const;

 private:
  struct Tree;
  std::shared_ptr<const Tree> tree_;
};

}  // namespace warpfit::spaces
