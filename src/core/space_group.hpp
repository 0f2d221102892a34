// Inside a Space: parameters that constraints tie together, and backtracking over their values.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/interval_bound.hpp"
#include "core/space.hpp"

namespace warpfit::spaces {

// A constraint between a level's parameter and one other. What it lets through is remembered for each value of that.
struct Sieve {
  std::size_t other = 0;
  BoundExpression check;
};

// A constraint that a level cannot check yet, but may already rule out.
struct Lookahead {
  IntervalBound bound;
  std::vector<std::size_t> placed;
  std::vector<std::pair<std::size_t, Bounds>> unplaced;
};

// One step of the backtracking: a parameter, and the constraints that can be checked once it has a value.
struct Level {
  std::size_t parameter = 0;
  std::vector<std::uint32_t> choices;  // Its values, less those that constraints on it alone refuse.
  std::vector<BoundExpression> checks;
  std::vector<std::size_t> depends_on;  // Earlier parameters that this level or a later one reads.
  std::optional<Sieve> sieve;           // One of the checks.
  std::vector<Lookahead> lookaheads;
};
using Levels = std::vector<Level>;

// Splits a space into independent groups, each ordered so that its constraints are checked early.
// Nothing if a constraint without parameters is false.
std::optional<std::vector<Levels>> plan_groups(const SpaceSpec& spec, const NamedValues& constants);

struct OutOfSteps {};

// A partial configuration under test. Throws OutOfSteps once it has done `step_limit` of work.
class Cursor {
 public:
  // `errs`: no check is false, but one cannot be evaluated. That is an error only in a configuration that no other
  // constraint refuses, so one constraint may guard another, in any order.
  enum class Verdict : std::uint8_t { fails, errs, passes };

  Cursor(const std::vector<Parameter>& parameters, std::int64_t step_limit);

  const Point& point() const { return point_; }
  std::int64_t steps() const { return steps_; }
  void restart_count() { steps_ = 0; }

  Verdict choose(const Level& level, std::uint32_t choice);
  // Whether `point` is valid in this group.
  bool accepts(const Levels& levels, const Point& point);
  // Visits the valid ways to complete the group from level `from`. False if `visit` stopped it by returning false.
  bool walk(const Levels& levels, std::size_t from, const std::function<bool()>& visit, bool has_erred = false);
  // Throws the error of this configuration, with its values.
  [[noreturn]] void raise(const Levels& levels);

 private:
  bool may_hold(const Lookahead& lookahead);

  const std::vector<Parameter>& parameters_;
  Point point_;
  std::vector<Value> values_;
  std::vector<Bounds> bounds_;
  std::int64_t steps_ = 0;
  std::int64_t step_limit_;
};

}  // namespace warpfit::spaces
