#include "launch/tile_search.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>
#include <set>

namespace warpfit::settling {
namespace {

// Each is a compile.
constexpr std::size_t most_first_moves = 32;
constexpr std::size_t most_further_moves = 12;
constexpr std::size_t most_groups = 4;
// A wrong block can make a loop's step zero, and every such launch is waited for.
constexpr int most_timeouts = 2;

// Constants that are equal now, as the sides of a square tile are, stay equal.
struct TileGroup {
  std::int64_t given = 0;
  std::vector<const Constant*> constants;
};

// For each group, how many times it is doubled. A negative number halves it.
using Move = std::vector<int>;

std::optional<std::int64_t> doubled(std::int64_t value, int times) {
  if (times >= 0) return value << times;
  const std::int64_t divisor = std::int64_t{1} << -times;
  return value % divisor == 0 ? std::optional(value / divisor) : std::nullopt;
}

std::vector<TileGroup> tile_groups(const GivenLaunch& given) {
  std::vector<TileGroup> groups;
  for (const Constant& constant : given.constants()) {
    const Value& value = constant.source.parameter.default_value;
    const bool is_tile = constant.origin == Constant::Origin::offered ||
                         (constant.origin == Constant::Origin::used && given.is_in_formula(constant.name()));
    if (!is_tile || !value.is_int() || value.as_int() < 1) continue;
    auto group = std::ranges::find(groups, value.as_int(), &TileGroup::given);
    if (group == groups.end()) group = groups.insert(group, {value.as_int()});
    group->constants.push_back(&constant);
  }
  groups.resize(std::min(groups.size(), most_groups));
  return groups;
}

int steps_in(const Move& move) {
  int steps = 0;
  for (const int times : move) steps += std::abs(times);
  return steps;
}

std::vector<Move> shortest_moves(const std::set<Move>& moves, std::size_t most) {
  std::vector<Move> sorted(moves.begin(), moves.end());
  std::ranges::stable_sort(sorted, {}, steps_in);
  sorted.resize(std::min(sorted.size(), most));
  return sorted;
}

// Every way to halve, keep or double each group.
std::vector<Move> first_moves(std::size_t groups) {
  std::set<Move> moves = {{}};
  for (std::size_t group = 0; group < groups; ++group) {
    std::set<Move> longer;
    for (Move move : moves) {
      move.push_back(0);
      for (move.back() = -1; move.back() <= 1; ++move.back()) longer.insert(move);
    }
    moves = std::move(longer);
  }
  moves.erase(Move(groups, 0));
  return shortest_moves(moves, most_first_moves);
}

// What ties tiles together is that products of them are equal. So where two moves hold, their sum is likely to.
std::vector<Move> further_moves(const std::vector<Move>& held, const std::vector<Move>& tried) {
  std::set<Move> sums;
  for (const Move& first : held) {
    for (Move sum : held) {
      std::ranges::transform(sum, first, sum.begin(), std::plus());
      if (steps_in(sum) > 0 && std::ranges::count(tried, sum) == 0) sums.insert(sum);
    }
  }
  return shortest_moves(sums, most_further_moves);
}

class TileSearch {
 public:
  TileSearch(LaunchTrials& trials, const LaunchRule& start)
      : trials_(trials), given_(trials.given()), groups_(tile_groups(given_)), rule_(start) {
    rule_.uses_formula = true;
    for (const TileGroup& group : groups_) {
      for (const Constant* constant : group.constants) add_parameter(constant->source.parameter);
    }
    // The formula may have the block in it already, as where __launch_bounds__ states it.
    for (const std::size_t axis : given_.axes()) {
      const bool has_formula = !given_.request().formula->block.at(axis).names().empty();
      if (has_formula || given_.numbers().block.at(axis) == 1) continue;
      free_axes_.push_back(axis);
      rule_.axes.at(axis).parameter = given_.name_for_axis(axis);
      add_parameter({.name = given_.name_for_axis(axis), .default_value = given_.numbers().block.at(axis)});
    }
  }

  std::optional<LaunchRule> run() {
    if (groups_.empty() || !trials_.stays_in_bounds(trials_.given_attempt(rule_.results))) return std::nullopt;
    const std::vector<Move> first = first_moves(groups_.size());
    try_moves(further_moves(try_moves(first), first));
    if (verified_.empty()) return std::nullopt;
    verified_.insert(verified_.begin(), given_combination_);
    return rule_of_verified();
  }

 private:
  void add_parameter(Parameter parameter) {
    parameter.values = {parameter.default_value};
    given_combination_.set(parameter.name, parameter.default_value);
    rule_.set(parameter);
  }

  std::optional<Configuration> tiles_after(const Move& move) const {
    Configuration tiles = given_combination_;
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      const std::optional<std::int64_t> value = doubled(groups_[i].given, move[i]);
      if (!value) return std::nullopt;
      for (const Constant* constant : groups_[i].constants) tiles.set(constant->name(), *value);
    }
    return tiles;
  }

  // The fewest threads come first. Too few leave results unwritten, whereas too many may only repeat each other's work.
  std::vector<Configuration> with_each_block(const Configuration& tiles) const {
    const int most_doublings = free_axes_.size() == 1 ? 4 : 2;
    std::multimap<int, Configuration> by_threads = {{0, tiles}};
    for (const std::size_t axis : free_axes_) {
      std::multimap<int, Configuration> wider;
      for (const auto& [doublings, combination] : by_threads) {
        for (int times = -most_doublings; times <= most_doublings; ++times) {
          const std::optional<std::int64_t> side = doubled(given_.numbers().block.at(axis), times);
          if (side) wider.emplace(doublings + times, combination.with({{rule_.axes.at(axis).parameter, *side}}));
        }
      }
      by_threads = std::move(wider);
    }
    std::vector<Configuration> combinations;
    for (const auto& [doublings, combination] : by_threads) {
      if (trials_.attempt_of(rule_, combination)) combinations.push_back(combination);
    }
    return combinations;
  }

  bool may_go_on() { return timeouts_ < most_timeouts && trials_.has_time_for_more(); }

  bool verifies(const Configuration& combination) {
    const std::optional<Attempt> attempt = trials_.attempt_of(rule_, combination);
    const Outcome outcome = trials_.run({attempt}).front().outcome;
    if (outcome.status == Status::timeout) ++timeouts_;
    return attempt && outcome.ok() && trials_.stays_in_bounds(*attempt);
  }

  // Returns those for which some block verifies.
  std::vector<Move> try_moves(const std::vector<Move>& moves) {
    std::vector<Move> held;
    for (const Move& move : moves) {
      const std::optional<Configuration> tiles = tiles_after(move);
      for (const Configuration& combination : tiles ? with_each_block(*tiles) : std::vector<Configuration>()) {
        if (!may_go_on()) return held;
        if (!verifies(combination)) continue;
        verified_.push_back(combination);
        held.push_back(move);
        break;
      }
    }
    return held;
  }

  LaunchRule rule_of_verified() const {
    LaunchRule rule = rule_;
    rule.combinations.resize(verified_.size());
    for (const std::string& name : given_combination_.names()) {
      std::set<Value> values;
      for (const Configuration& combination : verified_) values.insert(combination.at(name));
      rule.parameter(name)->values.assign(values.begin(), values.end());
      if (values.size() == 1 && given_.constant(name) != nullptr) {
        std::erase_if(rule.parameters, [&name](const Parameter& parameter) { return parameter.name == name; });
        continue;
      }
      for (std::size_t i = 0; i < verified_.size(); ++i) rule.combinations[i].set(name, verified_[i].at(name));
    }
    return rule;
  }

  LaunchTrials& trials_;
  const GivenLaunch& given_;
  std::vector<TileGroup> groups_;
  std::vector<std::size_t> free_axes_;  // Their threads are found by trying.
  LaunchRule rule_;
  Configuration given_combination_;
  std::vector<Configuration> verified_;
  int timeouts_ = 0;
};

}  // namespace

bool are_tiles_tied_by_the_block(const GivenLaunch& given) {
  const std::optional<LaunchFormula>& formula = given.request().formula;
  const auto names_several = [](const Expression& side) { return side.names().size() > 1; };
  return formula && std::ranges::any_of(formula->block, names_several) &&
         std::ranges::count(given.constants(), Constant::Origin::asked, &Constant::origin) == 0;
}

std::optional<LaunchRule> with_tiles(LaunchTrials& trials, const LaunchRule& start) {
  const GivenLaunch& given = trials.given();
  // Most of these launches overrun a shared array, and only the cpu device can tell those from the right ones.
  if (!given.request().formula || !given.is_on_cpu_device() || given.has_asked_block()) return std::nullopt;
  return TileSearch(trials, start).run();
}

}  // namespace warpfit::settling
