#include "core/space.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/decision_diagram.hpp"
#include "core/space_group.hpp"

namespace warpfit {
namespace {

using spaces::Cursor;
using spaces::DecisionDiagram;
using spaces::Level;
using spaces::Levels;
using spaces::OnError;
using spaces::OutOfSteps;
using Distances = std::vector<std::vector<double>>;

// Limits are in evaluation steps, not seconds, so that results repeat. A step takes a few nanoseconds.
constexpr std::int64_t counting_steps = 300'000'000;
constexpr std::int64_t finding_steps = 30'000'000;
constexpr std::int64_t sampling_steps = 100'000;
constexpr std::int64_t unlimited_steps = std::numeric_limits<std::int64_t>::max();

struct Group {
  Levels levels;
  std::optional<DecisionDiagram>
      diagram;                  // Without one, the group is too large to count and is searched by backtracking.
  std::optional<Point> anchor;  // Then, a valid member if one was found.
};

// Nothing if a constraint without parameters is false.
std::optional<std::vector<Group>> build_groups(const SpaceSpec& spec, const NamedValues& constants, OnError on_error,
                                               std::int64_t& steps_left) {
  auto plan = spaces::plan_groups(spec, constants);
  if (!plan) return std::nullopt;
  std::vector<Group> groups;
  for (Levels& levels : *plan) {
    // An easy group is still counted after a hard one has spent everything.
    Cursor cursor(spec.parameters, std::max(steps_left, sampling_steps * 10));
    auto diagram = DecisionDiagram::build(levels, spec.parameters, cursor, on_error);
    steps_left -= cursor.steps();
    groups.push_back({std::move(levels), std::move(diagram)});
  }
  return groups;
}

std::optional<double> count_of(const std::vector<Group>& groups) {
  std::optional<double> count = 1;
  for (const Group& group : groups) {
    if (group.diagram && group.diagram->count() == 0) return 0;
    count = count && group.diagram ? std::optional(*count * group.diagram->count()) : std::nullopt;
  }
  return count;
}

Distances distances_to(const Configuration& configuration, const std::vector<Parameter>& parameters) {
  Distances distances;
  for (const Parameter& parameter : parameters) {
    const Value* given = configuration.find(parameter.name);
    auto& row = distances.emplace_back();
    for (const Value& value : parameter.values) {
      row.push_back(dissimilarity(value, given != nullptr ? *given : parameter.default_value));
    }
  }
  return distances;
}

void copy_group(const Levels& levels, const Point& from, Point& to) {
  for (const Level& level : levels) to[level.parameter] = from[level.parameter];
}

// The first valid member when each parameter's nearest values are tried first.
std::optional<Point> backtrack_from(Levels levels, const Distances& distances,
                                    const std::vector<Parameter>& parameters) {
  for (Level& level : levels) {
    std::ranges::sort(level.choices, {},
                      [&](auto choice) { return std::pair(distances[level.parameter][choice], choice); });
  }
  Cursor cursor(parameters, finding_steps);
  try {
    if (!cursor.walk(levels, 0, [] { return false; })) return cursor.point();
    return std::nullopt;
  } catch (const OutOfSteps&) {
    return std::nullopt;
  }
}

// Near the defaults, or else near the first or the last values.
std::optional<Point> find_anchor(const Levels& levels, const std::vector<Parameter>& parameters) {
  std::vector<Configuration> starts(3);
  for (const Parameter& parameter : parameters) {
    starts[1].set(parameter.name, parameter.values.front());
    starts[2].set(parameter.name, parameter.values.back());
  }
  for (const Configuration& start : starts) {
    if (auto anchor = backtrack_from(levels, distances_to(start, parameters), parameters)) return anchor;
  }
  return std::nullopt;
}

template <class Item>
const Item& pick(const std::vector<Item>& items, Random& random) {
  return items[std::uniform_int_distribution<std::size_t>(0, items.size() - 1)(random)];
}

// Gives each level in turn a random value that passes, and starts again at a dead end.
std::optional<Point> dive(const Levels& levels, Cursor cursor, Random& random) {
  const auto descend = [&](const Level& level) {
    for (std::size_t attempt = 0; attempt < 2 * level.choices.size(); ++attempt) {
      if (cursor.choose(level, pick(level.choices, random)) != Cursor::Verdict::fails) return true;
    }
    return false;
  };
  try {
    while (!std::ranges::all_of(levels, descend) || !cursor.accepts(levels, cursor.point())) {
    }
    return cursor.point();
  } catch (const OutOfSteps&) {
    return std::nullopt;
  }
}

// For groups so sparse that dives miss: random moves from a valid member, each kept if it is valid.
Point wander(const Levels& levels, Point point, Cursor cursor, Random& random) {
  while (cursor.steps() < sampling_steps) {
    const Level& level = pick(levels, random);
    const std::uint32_t before = std::exchange(point[level.parameter], pick(level.choices, random));
    if (!cursor.accepts(levels, point)) point[level.parameter] = before;
  }
  return point;
}

}  // namespace

struct Space::State {
  std::vector<Parameter> parameters;
  std::vector<Group> groups;
  std::optional<double> valid_count = 0;

  bool group_contains(const Group& group, const Point& point) const {
    if (group.diagram) return group.diagram->contains(point);
    return Cursor(parameters, unlimited_steps).accepts(group.levels, point);
  }

  bool visit_from(std::size_t first, Point& point, const std::function<bool(const Point&)>& visit) const {
    if (first == groups.size()) return visit(point);
    const Group& group = groups[first];
    if (group.diagram) return group.diagram->for_each(point, [&] { return visit_from(first + 1, point, visit); });
    Cursor cursor(parameters, counting_steps);
    return cursor.walk(group.levels, 0, [&] {
      cursor.restart_count();
      copy_group(group.levels, cursor.point(), point);
      return visit_from(first + 1, point, visit);
    });
  }

  std::optional<Point> sample_uncounted(const Group& group, Random& random) const {
    auto point = dive(group.levels, {parameters, group.anchor ? sampling_steps : finding_steps}, random);
    if (point || !group.anchor) return point;
    return wander(group.levels, *group.anchor, {parameters, unlimited_steps}, random);
  }
};

Space::Space(const SpaceSpec& spec, const NamedValues& constants) {
  State state{spec.parameters};
  std::int64_t steps_left = counting_steps;
  if (auto groups = build_groups(spec, constants, OnError::raise, steps_left)) {
    state.groups = std::move(*groups);
    state.valid_count = count_of(state.groups);
  }
  for (Group& group : state.groups) {
    if (group.diagram) continue;
    if (std::ranges::any_of(group.levels, [](const Level& level) { return level.choices.empty(); })) {
      state.valid_count = 0;
    }
    if (state.valid_count != 0) group.anchor = find_anchor(group.levels, state.parameters);
  }
  state_ = std::make_shared<const State>(std::move(state));
}

Space::Space(std::vector<Parameter> parameters, const std::vector<Point>& points) {
  State state{std::move(parameters)};
  state.groups.push_back({.diagram = DecisionDiagram::of_points(points, state.parameters.size())});
  state.valid_count = count_of(state.groups);
  state_ = std::make_shared<const State>(std::move(state));
}

const std::vector<Parameter>& Space::parameters() const { return state_->parameters; }
std::optional<double> Space::valid_count() const { return state_->valid_count; }

double Space::total() const {
  double total = 1;
  for (const Parameter& parameter : parameters()) total *= static_cast<double>(parameter.values.size());
  return total;
}

bool Space::contains(const Point& point) const {
  return valid_count() != 0 && point.size() == parameters().size() &&
         std::ranges::all_of(state_->groups, [&](const Group& group) { return state_->group_contains(group, point); });
}

Configuration Space::configuration(const Point& point) const {
  Configuration configuration;
  for (std::size_t p = 0; p < point.size(); ++p) {
    configuration.set(parameters()[p].name, parameters()[p].values[point[p]]);
  }
  return configuration;
}

std::optional<Point> Space::find(const Configuration& configuration) const {
  if (configuration.size() != parameters().size()) return std::nullopt;
  Point point;
  point.reserve(parameters().size());
  for (const Parameter& parameter : parameters()) {
    const Value* value = configuration.find(parameter.name);
    const auto found = value != nullptr ? std::ranges::find(parameter.values, *value) : parameter.values.end();
    if (found == parameter.values.end()) return std::nullopt;
    point.push_back(static_cast<std::uint32_t>(found - parameter.values.begin()));
  }
  return contains(point) ? std::optional(point) : std::nullopt;
}

std::optional<Point> Space::nearest(const Configuration& configuration) const {
  if (valid_count() == 0) return std::nullopt;
  if (auto exact = find(configuration)) return exact;
  const Distances distances = distances_to(configuration, parameters());
  Point point(parameters().size());
  for (const Group& group : state_->groups) {
    if (group.diagram) {
      group.diagram->nearest(point, distances);
      continue;
    }
    auto member = backtrack_from(group.levels, distances, parameters());
    if (!member) member = group.anchor;
    if (!member) return std::nullopt;
    copy_group(group.levels, *member, point);
  }
  return point;
}

void Space::for_each(const std::function<bool(const Point&)>& visit) const {
  Point point(parameters().size());
  try {
    if (valid_count() != 0) state_->visit_from(0, point, visit);
  } catch (const OutOfSteps&) {
    throw JobError("the valid configurations are too sparse to list in order: narrow the space with --set");
  }
}

std::optional<Point> Space::sample(Random& random) const {
  if (valid_count() == 0) return std::nullopt;
  Point point(parameters().size());
  for (const Group& group : state_->groups) {
    if (group.diagram) {
      group.diagram->sample(point, random);
      continue;
    }
    const auto member = state_->sample_uncounted(group, random);
    if (!member) return std::nullopt;
    copy_group(group.levels, *member, point);
  }
  return point;
}

std::vector<Point> Space::neighbours(const Point& point) const {
  std::vector<Point> found;
  Point other = point;
  for (std::size_t p = 0; p < point.size(); ++p) {
    for (other[p] = 0; other[p] < parameters()[p].values.size(); ++other[p]) {
      if (other[p] != point[p] && contains(other)) found.push_back(other);
    }
    other[p] = point[p];
  }
  return found;
}

double dissimilarity(const Value& a, const Value& b) {
  if (a == b) return 0;
  if (a.is_string() || b.is_string()) return 1;
  const double x = a.as_double();
  const double y = b.as_double();
  const double gap = x > 0 && y > 0 ? std::abs(std::log(x / y)) : std::log1p(std::abs(x - y));
  return std::isnan(gap) ? 1 : 0.5 + gap;
}

std::vector<std::optional<double>> count_after_each_constraint(const SpaceSpec& spec, const NamedValues& constants) {
  std::vector<std::optional<double>> counts;
  SpaceSpec so_far{spec.parameters};
  std::int64_t steps_left = counting_steps;
  for (const Expression& constraint : spec.constraints) {
    if (!counts.empty() && counts.back() == 0) {
      counts.emplace_back(0);
      continue;
    }
    so_far.constraints.push_back(constraint);
    const auto groups = build_groups(so_far, constants, OnError::accept, steps_left);
    counts.push_back(groups ? count_of(*groups) : 0);
  }
  return counts;
}

std::string explain_empty_space(const SpaceSpec& spec, const NamedValues& constants) {
  const auto counts = count_after_each_constraint(spec, constants);
  const auto first_empty = std::ranges::find(counts, 0.0);
  if (first_empty == counts.end()) return "no configuration that meets all the constraints was found";
  const Expression& constraint = spec.constraints[static_cast<std::size_t>(first_empty - counts.begin())];
  NamedValues inputs;
  for (const std::string& name : constraint.names()) {
    if (const Value* value = constants.find(name)) inputs.set(name, *value);
  }
  return constraint.place().prefix() + "the space is empty: the constraint \"" + constraint.text() + "\" removes " +
         (first_empty == counts.begin() ? "every configuration" : "every configuration that the earlier ones leave") +
         (inputs.empty() ? "" : " (with " + inputs.text(", ") + ")");
}

}  // namespace warpfit
