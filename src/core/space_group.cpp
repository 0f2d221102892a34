#include "core/space_group.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

namespace warpfit::spaces {
namespace {

constexpr std::size_t max_parameters = 1000;
constexpr std::size_t max_constraints = 1000;
constexpr std::int64_t max_filter_steps = 200'000'000;
constexpr std::size_t max_lookahead_inputs = 32;
constexpr double min_lookahead_saving = 8;

struct Constraint {
  BoundExpression code;
  IntervalBound bound;
  std::vector<std::size_t> parameters;
  std::size_t unplaced = 0;  // How many of them have no level yet.
};

Constraint compile(const Expression& expression, const NamedValues& constants, const std::vector<std::string>& names) {
  Constraint constraint{expression.bind(constants, names), IntervalBound(expression, constants, names)};
  for (const std::string& name : expression.names()) {
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) constraint.parameters.push_back(static_cast<std::size_t>(found - names.begin()));
  }
  return constraint;
}

Bounds hull(const std::vector<Value>& values) {
  Bounds all = Bounds::of(values.front());
  for (const Value& value : values) {
    const Bounds one = Bounds::of(value);
    all = {std::min(all.low, one.low), std::max(all.high, one.high)};
  }
  return all;
}

class Planner {
 public:
  explicit Planner(const std::vector<Parameter>& parameters)
      : cursor_(parameters, max_filter_steps), levels_(parameters.size()), used_by_(parameters.size()) {
    for (std::size_t p = 0; p < parameters.size(); ++p) {
      hulls_.push_back(hull(parameters[p].values));
      levels_[p].parameter = p;
      levels_[p].choices.resize(parameters[p].values.size());
      std::iota(levels_[p].choices.begin(), levels_[p].choices.end(), 0);
    }
  }

  // False if the constraint has no parameters and is false.
  bool add(Constraint constraint) {
    std::int64_t steps = 0;
    if (constraint.parameters.empty()) return constraint.code.holds({}, steps);
    if (constraint.parameters.size() == 1 && filter(levels_[constraint.parameters[0]], constraint.code)) return true;
    constraint.unplaced = constraint.parameters.size();
    for (const std::size_t p : constraint.parameters) used_by_[p].push_back(constraints_.size());
    constraints_.push_back(std::move(constraint));
    return true;
  }

  std::vector<Levels> groups() {
    std::vector<Levels> result;
    std::vector<bool> grouped(levels_.size());
    for (std::size_t first = 0; first < levels_.size(); ++first) {
      if (!grouped[first]) result.push_back(ordered(connected_to(first, grouped)));
    }
    return result;
  }

 private:
  // Drops the values that `check` refuses. False if it must be checked again, because a value is an error.
  bool filter(Level& level, const BoundExpression& check) {
    const Level alone{.parameter = level.parameter, .checks = {check}};
    bool is_settled = true;
    std::erase_if(level.choices, [&](std::uint32_t choice) {
      const auto verdict = cursor_.choose(alone, choice);
      is_settled = is_settled && verdict != Cursor::Verdict::errs;
      return verdict == Cursor::Verdict::fails;
    });
    return is_settled;
  }

  std::vector<std::size_t> connected_to(std::size_t first, std::vector<bool>& grouped) const {
    std::vector members{first};
    grouped[first] = true;
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (const std::size_t c : used_by_[members[i]]) {
        for (const std::size_t other : constraints_[c].parameters) {
          if (!grouped[other]) members.push_back(other);
          grouped[other] = true;
        }
      }
    }
    return members;
  }

  // Lower goes first: completing constraints, then having few values, with a bias for constraints already started.
  auto priority(std::size_t p) const {
    int completed = 0;
    bool continues = false;
    for (const std::size_t c : used_by_[p]) {
      completed += constraints_[c].unplaced == 1 ? 1 : 0;
      continues = continues || constraints_[c].unplaced < constraints_[c].parameters.size();
    }
    return std::tuple(-completed, levels_[p].choices.size() * (continues ? 1 : 16), p);
  }

  // Gives `level` its share of a constraint on its parameter.
  void advance(Constraint& constraint, Level& level, const std::vector<std::size_t>& later) const {
    const std::vector<std::size_t>& inputs = constraint.parameters;
    if (--constraint.unplaced == 0) {
      level.checks.push_back(constraint.code);
      if (inputs.size() == 2 && !level.sieve) {
        level.sieve = Sieve{inputs[inputs[0] == level.parameter ? 1 : 0], constraint.code};
      }
    } else if (inputs.size() <= max_lookahead_inputs) {
      Lookahead lookahead{constraint.bound};
      double completions = 1;
      for (const std::size_t p : inputs) {
        if (std::ranges::find(later, p) == later.end()) {
          lookahead.placed.push_back(p);
        } else {
          lookahead.unplaced.emplace_back(p, hulls_[p]);
          completions *= static_cast<double>(levels_[p].choices.size());
        }
      }
      if (completions >= min_lookahead_saving) level.lookaheads.push_back(std::move(lookahead));
    }
  }

  Levels ordered(std::vector<std::size_t> members) {
    Levels levels;
    std::vector<std::size_t> open;  // Placed parameters of constraints that are not complete.
    while (!members.empty()) {
      const std::size_t next = std::ranges::min(members, {}, [&](std::size_t p) { return priority(p); });
      std::erase(members, next);
      Level& level = levels.emplace_back(std::move(levels_[next]));
      level.depends_on = open;
      for (const std::size_t c : used_by_[next]) advance(constraints_[c], level, members);
      open.push_back(next);
      std::erase_if(open, [&](std::size_t p) {
        return std::ranges::all_of(used_by_[p], [&](std::size_t c) { return constraints_[c].unplaced == 0; });
      });
    }
    return levels;
  }

  Cursor cursor_;
  std::vector<Level> levels_;
  std::vector<Bounds> hulls_;
  std::vector<std::vector<std::size_t>> used_by_;
  std::vector<Constraint> constraints_;
};

void check_limits(const SpaceSpec& spec) {
  if (spec.parameters.size() > max_parameters) {
    throw InputError(spec.parameters[max_parameters].place,
                     "more than the limit of " + std::to_string(max_parameters) + " parameters");
  }
  if (spec.constraints.size() > max_constraints) {
    throw InputError(spec.constraints[max_constraints].place(),
                     "more than the limit of " + std::to_string(max_constraints) + " constraints");
  }
}

}  // namespace

std::optional<std::vector<Levels>> plan_groups(const SpaceSpec& spec, const NamedValues& constants) {
  check_limits(spec);
  const std::vector<std::string> names = spec.names();
  Planner planner(spec.parameters);
  bool is_empty = false;
  for (const Expression& constraint : spec.constraints) {
    constraint.bind(constants, names);  // An unknown name is refused even in an empty space.
    try {
      for (const Expression& part : conjuncts(constraint)) {
        is_empty = is_empty || !planner.add(compile(part, constants, names));
      }
    } catch (const OutOfSteps&) {
      throw InputError(constraint.place(), "checking \"" + constraint.text() + "\" passes the limit of " +
                                               std::to_string(max_filter_steps) + " steps");
    }
  }
  return is_empty ? std::nullopt : std::optional(planner.groups());
}

Cursor::Cursor(const std::vector<Parameter>& parameters, std::int64_t step_limit)
    : parameters_(parameters),
      point_(parameters.size()),
      values_(parameters.size()),
      bounds_(parameters.size()),
      step_limit_(step_limit) {}

Cursor::Verdict Cursor::choose(const Level& level, std::uint32_t choice) {
  constexpr std::int64_t cost_of_choosing = 2;
  steps_ += cost_of_choosing;
  point_[level.parameter] = choice;
  values_[level.parameter] = parameters_[level.parameter].values[choice];
  Verdict verdict = Verdict::passes;
  for (const BoundExpression& check : level.checks) {
    if (steps_ > step_limit_) throw OutOfSteps{};
    try {
      if (!check.holds(values_, steps_)) return Verdict::fails;
    } catch (const InputError&) {
      verdict = Verdict::errs;
    }
  }
  for (const Lookahead& lookahead : level.lookaheads) {
    if (!may_hold(lookahead)) return Verdict::fails;
  }
  return verdict;
}

bool Cursor::may_hold(const Lookahead& lookahead) {
  if (steps_ > step_limit_) throw OutOfSteps{};
  for (const std::size_t p : lookahead.placed) bounds_[p] = Bounds::of(values_[p]);
  for (const auto& [p, bounds] : lookahead.unplaced) bounds_[p] = bounds;
  return lookahead.bound.may_hold(bounds_, steps_);
}

bool Cursor::accepts(const Levels& levels, const Point& point) {
  bool has_erred = false;
  for (const Level& level : levels) {
    const std::uint32_t choice = point[level.parameter];
    const Verdict verdict = std::ranges::binary_search(level.choices, choice) ? choose(level, choice) : Verdict::fails;
    if (verdict == Verdict::fails) return false;
    has_erred = has_erred || verdict == Verdict::errs;
  }
  if (has_erred) raise(levels);
  return true;
}

bool Cursor::walk(const Levels& levels, std::size_t from, const std::function<bool()>& visit, bool has_erred) {
  if (from == levels.size()) {
    if (has_erred) raise(levels);
    return visit();
  }
  return std::ranges::all_of(levels[from].choices, [&](std::uint32_t choice) {
    const Verdict verdict = choose(levels[from], choice);
    return verdict == Verdict::fails || walk(levels, from + 1, visit, has_erred || verdict == Verdict::errs);
  });
}

void Cursor::raise(const Levels& levels) {
  std::set<std::size_t> members;
  for (const Level& level : levels) members.insert(level.parameter);
  Configuration where;
  for (const std::size_t p : members) where.set(parameters_[p].name, values_[p]);
  try {
    for (const Level& level : levels) {
      for (const BoundExpression& check : level.checks) check.holds(values_, steps_);
    }
  } catch (const InputError& error) {
    throw InputError(std::string(error.what()) + " (at " + where.text(", ") + ")");
  }
  throw std::logic_error("a constraint's error did not repeat");
}

}  // namespace warpfit::spaces
