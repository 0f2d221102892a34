#include "launch/block_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <ranges>

#include "core/text.hpp"
#include "launch/block_macros.hpp"
#include "launch/block_values.hpp"
#include "launch/result_rules.hpp"
#include "launch/rule_checks.hpp"

namespace warpfit::settling {
namespace {

// A parameter of the block. It has two axes where one macro states both sides of a square.
struct Side {
  std::string name;
  std::vector<std::size_t> axes;
};

// A rule, and how far it got. Each side of the block is tried one step smaller and one step larger.
struct Progress {
  LaunchRule rule;
  int steps_passed = 0;
  int steps_failed = 0;
  bool smaller_passed = false;  // For the side that was tried last.
  std::string obstacle;

  bool is_complete() const { return steps_passed > 0 && steps_failed == 0; }
};

std::string block_as_words(const GivenLaunch& given, const LaunchNumbers& numbers) {
  std::vector<std::string> sides;
  for (std::size_t axis = 0; axis <= given.axes().back(); ++axis)
    sides.push_back(std::to_string(numbers.block.at(axis)));
  return join(sides, " x ");
}

std::string obstacle_of(const GivenLaunch& given, const Attempt& attempt, const Tried& tried) {
  if (tried.verdict == Verdict::unsafe) return "a larger block might overrun the kernel's fixed shared array";
  return fmt::format("a block of {} fails: {}", block_as_words(given, attempt.numbers), tried.reason());
}

class BlockSearch {
 public:
  explicit BlockSearch(LaunchTrials& trials) : trials_(trials), given_(trials.given()) {}

  BlockFinding run(LaunchRule start) {
    const std::int64_t most_threads = most_useful_threads(given_);
    if (given_.device().max_threads > most_threads) start.most_threads = most_threads;
    Progress best = best_of_all_results(start);
    if (best.steps_passed == 0) return {start, best.obstacle};

    LaunchRule rule = best.rule;
    const std::vector<Side> sides = sides_of(rule);
    for (const Side& side : sides) keep_values_that_pass(rule, side);
    for (const std::size_t axis : given_.axes()) try_guessed_threads(rule, axis);
    for (LaunchRule narrowed : from_wide_to_narrow(rule)) {
      if (holds_at_its_corners(trials_, narrowed)) return {narrowed, best.obstacle};
    }

    const std::string together = "the kernel fails when several sides of the block change together";
    rule = with_exact_threads(rule);
    for (std::size_t i = 1; i < sides.size(); ++i) keep_only_starting_values(rule, sides[i]);
    return {holds_at_its_corners(trials_, rule) ? rule : start, together};
  }

 private:
  std::vector<LaunchRule> from_wide_to_narrow(const LaunchRule& rule) const {
    std::vector<LaunchRule> rules = {rule, with_exact_threads(rule)};
    // A square tile has no more rows than a row has threads, and a row's threads may load the halo of a column.
    bool may_limit_rows = !rule.axes[0].parameter.empty() && !rule.axes[1].parameter.empty();
    for (std::size_t size = 0; size < given_.sizes().size(); ++size)
      may_limit_rows &= given_.numbers(size).block[1] <= given_.numbers(size).block[0];
    if (!may_limit_rows) return rules;
    for (LaunchRule limited : std::vector(rules)) {
      limited.is_never_tall = true;
      rules.push_back(std::move(limited));
    }
    return rules;
  }

  // A looser comparison is taken only if it lets the block change further.
  Progress best_of_all_results(const LaunchRule& start) {
    Progress best = best_of_all_macros(start);
    if (best.is_complete() || !start.results.empty() || !has_wrong_result_) return best;
    std::vector<ResultRules> choices = appended_result_rules(given_);
    const auto is_written = [this](const ResultRule& result) { return is_written_by_each_block(result); };
    for (const ResultRules& partial : partial_result_rules(given_, is_written)) choices.push_back(partial);
    for (const ResultRules& results : choices) {
      if (!trials_.has_time_for_more()) break;
      LaunchRule looser = start;
      looser.results = results;
      if (!trials_.passes(trials_.given_attempt(results))) continue;
      const Progress progress = best_of_all_macros(looser);
      if (progress.steps_passed > best.steps_passed && results_follow_the_grid(progress.rule)) return progress;
    }
    return best;
  }

  // If so, a buffer with an element for each block is long enough, and one that is an element shorter is overrun.
  bool is_written_by_each_block(const ResultRule& result) {
    Attempt attempt = trials_.given_attempt({result});
    if (!trials_.passes(attempt)) return false;
    attempt.missing_results = 1;
    return trials_.run({attempt}).front().outcome.wrote_out_of_bounds;
  }

  // The maximum of any output may stay the same by luck. But only where the last of more blocks writes an element of
  // its own does a buffer that is one element too short fail.
  bool results_follow_the_grid(const LaunchRule& rule) {
    const auto is_tight = [](const ResultRule& result) { return result.is_partial() && result.least_count.empty(); };
    if (std::ranges::none_of(rule.results, is_tight)) return true;
    for (const Side& side : sides_of(rule)) {
      std::optional<Attempt> attempt = step(rule, side, Direction::smaller);
      if (!attempt) attempt = step(rule, side, Direction::larger);
      if (!attempt || attempt->numbers.blocks() < 2) continue;
      attempt->missing_results = 1;
      return trials_.fails(attempt);
    }
    return false;
  }

  Progress best_of_all_macros(const LaunchRule& start) {
    std::vector<std::vector<BlockMacro>> readings = readings_of_macros(given_);
    // No macro is the cheapest reading to try, since nothing has to be compiled again. But one that sizes
    // shared memory is unlikely to equal the block by chance.
    if (!has_likely_macro(readings.front())) std::ranges::rotate(readings, readings.end() - 1);
    std::optional<Progress> best;
    for (const std::vector<BlockMacro>& macros : readings) {
      if (best && !trials_.has_time_for_more()) break;
      LaunchRule rule = start;
      rule.macros = macros;
      const Progress progress = try_every_side(rule);
      if (!best || progress.steps_passed > best->steps_passed) best = progress;
      if (progress.is_complete() && progress.steps_passed >= best->steps_passed) return progress;
    }
    return best.value_or(Progress{start});
  }

  bool has_likely_macro(const std::vector<BlockMacro>& macros) const {
    return std::ranges::any_of(macros, [this](const BlockMacro& macro) {
      const Constant& constant = *given_.constant(macro.name);
      return constant.source.sizes_shared_memory;
    });
  }

  // A constant in the source can only be changed by a parameter of its own name, which is then the block's.
  std::string parameter_for(const LaunchRule& rule, std::size_t axis) const {
    for (const BlockMacro& macro : rule.macros) {
      const bool has_the_usual_name = "LAUNCH_" + macro.name == given_.name_for_axis(axis);
      const bool is_constant = !given_.constant(macro.name)->is_define;
      if (macro.is_side(axis) && (is_constant || has_the_usual_name)) return macro.name;
    }
    return given_.name_for_axis(axis);
  }

  std::vector<Side> sides_of(const LaunchRule& rule) const {
    const bool is_square = std::ranges::count(rule.macros, BlockMacro::States::x_and_y, &BlockMacro::states) > 0;
    std::vector<Side> sides;
    for (const std::size_t axis : given_.axes()) {
      if (axis == 1 && is_square) {
        sides.front().axes.push_back(axis);
      } else {
        sides.push_back({parameter_for(rule, axis), {axis}});
      }
    }
    return sides;
  }

  const Parameter* asked_values(const Side& side) const {
    const Constant* constant = given_.constant(side.name);
    if (constant != nullptr && constant->origin == Constant::Origin::asked) return &constant->source.parameter;
    return given_.asked_for_axis(side.axes.front());
  }

  LaunchRule with_side(LaunchRule rule, const Side& side, GridRule grid) const {
    const std::size_t first = side.axes.front();
    const Constant* constant = given_.constant(side.name);
    Parameter parameter = constant != nullptr ? constant->source.parameter : Parameter{.name = side.name};
    parameter.default_value = given_.numbers().block.at(first);
    parameter.values = block_values(given_, first, grid);
    if (side.axes.size() > 1) {
      constexpr std::int64_t smallest_square = 4;
      if (!(parameter.values.front() < Value(smallest_square + 1))) {
        parameter.values.insert(parameter.values.begin(), smallest_square);
      }
    }
    if (const Parameter* asked = asked_values(side)) {
      std::erase_if(parameter.values, [&](const Value& value) { return !is_starting_value(value, first); });
      for (const Value& value : asked->values) {
        if (value.is_int() && std::ranges::count(parameter.values, value) == 0) parameter.values.push_back(value);
      }
      std::sort(parameter.values.begin(), parameter.values.end());
    }
    rule.set(parameter);
    for (const std::size_t axis : side.axes) {
      rule.axes.at(axis).grid = grid;
      rule.axes.at(axis).parameter = side.name;
    }
    return rule;
  }

  bool is_starting_value(const Value& value, std::size_t axis) const {
    for (std::size_t size = 0; size < given_.sizes().size(); ++size) {
      const bool was_given = value == Value(given_.numbers(size).block.at(axis));
      if (was_given || value == Value(starting_block(given_, axis, size))) return true;
    }
    return false;
  }

  void drop_values(LaunchRule& rule, const Side& side, const std::function<bool(std::int64_t)>& is_dropped) const {
    std::erase_if(rule.parameter(side.name)->values, [&](const Value& value) {
      return !is_starting_value(value, side.axes.front()) && is_dropped(value.as_int());
    });
  }

  void keep_only_starting_values(LaunchRule& rule, const Side& side) const {
    if (rule.parameter(side.name) != nullptr) drop_values(rule, side, [](std::int64_t /*value*/) { return true; });
  }

  enum class Direction : std::uint8_t { smaller, larger };

  // From the nearest to the farthest.
  std::vector<std::int64_t> values_towards(Direction direction, const LaunchRule& rule, const Side& side) const {
    const std::int64_t start = starting_block(given_, side.axes.front(), 0);
    std::vector<std::int64_t> values;
    const Parameter* parameter = rule.parameter(side.name);
    if (parameter == nullptr || rule.axes.at(side.axes.front()).parameter.empty()) return values;
    for (const Value& value : parameter->values) {
      const std::int64_t side_threads = value.as_int();
      const bool lies_there = direction == Direction::larger ? side_threads > start : side_threads < start;
      if (lies_there && side_threads > 0) values.push_back(side_threads);
    }
    if (direction == Direction::smaller) std::ranges::reverse(values);
    return values;
  }

  // To the nearest power of two, since many kernels take nothing else, or failing that to the nearest value.
  std::optional<Attempt> step(const LaunchRule& rule, const Side& side, Direction direction) const {
    std::vector<std::int64_t> values = values_towards(direction, rule, side);
    std::ranges::stable_partition(values, is_power_of_two);
    for (const std::int64_t value : values) {
      if (auto attempt = trials_.attempt_of(rule, {{side.name, value}})) return attempt;
    }
    return std::nullopt;
  }

  static bool is_power_of_two(std::int64_t value) { return std::has_single_bit(static_cast<std::uint64_t>(value)); }

  // The rule keeps no values in a direction where the first step did not pass.
  Progress try_steps(const LaunchRule& rule, const Side& side) {
    constexpr std::array directions = {Direction::smaller, Direction::larger};
    const std::vector<std::optional<Attempt>> steps = {step(rule, side, directions[0]),
                                                       step(rule, side, directions[1])};
    const std::vector<Tried> tried = trials_.run(steps);
    Progress progress{.rule = rule, .smaller_passed = tried[0].verdict == Verdict::passed};
    for (std::size_t i = 0; i < directions.size(); ++i) {
      const std::optional<Attempt>& attempt = steps[i];
      const Verdict verdict = tried[i].verdict;
      if (verdict == Verdict::passed) ++progress.steps_passed;
      // With no valid step, the values may still suit other values of another side. The corners try that.
      if (verdict == Verdict::passed || !attempt) continue;

      const std::vector<std::int64_t> beyond = values_towards(directions.at(i), rule, side);
      drop_values(progress.rule, side, [&](std::int64_t value) { return std::ranges::count(beyond, value) > 0; });
      if (verdict == Verdict::untried) continue;
      if (progress.obstacle.empty()) progress.obstacle = obstacle_of(given_, *attempt, tried[i]);
      const bool is_the_devices_limit = verdict == Verdict::too_large && directions.at(i) == Direction::larger;
      if (!is_the_devices_limit) ++progress.steps_failed;
      has_wrong_result_ |= verdict == Verdict::failed;
    }
    return progress;
  }

  Progress try_rounded_up(const LaunchRule& start, const Side& side) {
    Progress progress = try_steps(with_side(start, side, GridRule::rounded_up), side);
    if (progress.steps_passed == 0) return progress;
    const auto is_guarded = [&](std::size_t axis) { return has_guard(trials_, progress.rule, axis); };
    if (!std::ranges::all_of(side.axes, is_guarded)) progress = {.rule = start, .steps_failed = 1};
    return progress;
  }

  Progress try_same_blocks(const LaunchRule& start, const Side& side) {
    // With one thread along the axis, no smaller block can show that the threads share the work.
    if (given_.is_left_to_driver() || given_.numbers().block.at(side.axes.front()) == 1) return {start};
    Progress progress = try_steps(with_side(start, side, GridRule::same_blocks), side);
    // Where only more threads pass, they repeat each other's work or do none.
    const bool only_larger_passed = !progress.smaller_passed && progress.steps_failed > 0;
    if (only_larger_passed) progress.steps_passed = 0;
    return progress;
  }

  bool may_take_any_grid(const LaunchRule& rule) const {
    constexpr std::array ways_to_ask = {"gridDim", "get_global_size", "get_num_groups", "nctaid", "this_grid"};
    const bool asks_for_the_grid =
        std::ranges::any_of(ways_to_ask, [this](const char* word) { return given_.code_mentions(word); });
    // Skipped work always changes a sum. It leaves a minimum unchanged, if that lies in the part that is covered.
    const bool has_partial_results = std::ranges::any_of(rule.results, &ResultRule::is_partial);
    const bool shows_a_short_grid = has_partial_results
                                        ? std::ranges::count(rule.results, Combine::sum, &ResultRule::combine) > 0
                                        : most_threads_had_work(given_, 0);
    return given_.axes() == std::vector<std::size_t>{0} && asks_for_the_grid && shows_a_short_grid;
  }

  // A block of half the size may skip the same work as a grid of half the size. So the smaller block's passing is
  // evidence only if the smaller grid fails.
  bool fails_with_half_the_blocks(const LaunchRule& rule, std::size_t axis) {
    Attempt half = trials_.given_attempt(rule.results);
    half.numbers.grid.at(axis) = std::max<std::int64_t>(1, half.numbers.grid.at(axis) / 2);
    return trials_.fails(half);
  }

  bool shows_skipped_work(const LaunchRule& rule, std::size_t axis) {
    const bool has_one_block = given_.numbers().grid.at(axis) == 1;
    return has_one_block || may_take_any_grid(rule) || fails_with_half_the_blocks(rule, axis);
  }

  // The kernel passed with the same threads, and also with fewer threads in the same blocks. So it has a block for each
  // row, or a grid-stride loop, or data that is too quiet to show what is skipped.
  Progress tell_rules_apart(const Progress& rounded, const Progress& same_blocks, const Side& side) {
    const std::size_t axis = side.axes.front();
    Attempt one_block = trials_.given_attempt(rounded.rule.results);
    if (one_block.numbers.grid.at(axis) == 1 && !may_take_any_grid(rounded.rule)) return rounded;
    one_block.numbers.grid.at(axis) = 1;
    if (fails_with_half_the_blocks(rounded.rule, axis))
      return same_blocks.steps_passed >= rounded.steps_passed ? same_blocks : rounded;

    if (may_take_any_grid(rounded.rule) && trials_.passes(one_block)) {
      Progress any = same_blocks;
      any.rule.axes.at(axis).grid = GridRule::any;
      any.rule.grid_parameter = given_.unused_name("GRID");
      any.rule.set({any.rule.grid_parameter, grid_values(given_), given_.numbers().grid.at(axis)});
      return any;
    }
    Progress safe = rounded;
    for (const std::size_t along : side.axes) safe.rule.axes.at(along).grid = GridRule::never_fewer;
    return safe;
  }

  Progress try_grid_rules(const LaunchRule& start, const Side& side) {
    const Progress rounded = try_rounded_up(start, side);
    Progress best = rounded;
    if (!best.is_complete()) {
      const Progress exact = try_steps(with_side(start, side, GridRule::exact), side);
      if (exact.steps_passed > best.steps_passed || best.obstacle.empty()) best = exact;
      if (best.is_complete()) return best;
    }
    Progress same_blocks = try_same_blocks(start, side);
    if (same_blocks.steps_passed > 0 && rounded.is_complete() && same_blocks.smaller_passed) {
      return tell_rules_apart(rounded, same_blocks, side);
    }
    const bool gets_further = same_blocks.steps_passed > best.steps_passed && !best.is_complete();
    if (gets_further && shows_skipped_work(same_blocks.rule, side.axes.front())) return same_blocks;
    const bool both_passed = same_blocks.smaller_passed && rounded.smaller_passed;
    return both_passed && best.steps_passed == rounded.steps_passed ? tell_rules_apart(rounded, same_blocks, side)
                                                                    : best;
  }

  // Other things that may have to change with this side.
  std::vector<LaunchRule> companions_of(const LaunchRule& start, const Side& side) const {
    std::vector<LaunchRule> rules = {start};
    if (has_shared_table(given_) && !start.tables_grow) rules.emplace_back(start).tables_grow = true;
    // A square tile may be covered by fewer rows of threads than it has, so that its side sets both axes of the grid.
    const bool is_tile = given_.constant(side.name) != nullptr && side.axes == std::vector<std::size_t>{0};
    if (is_tile && given_.axes().size() > 1) {
      AxisRule& rows = rules.emplace_back(start).axes[1];
      rows.grid = GridRule::same_blocks;
      rows.items.push_back(side.name);
    }
    return rules;
  }

  Progress try_side(const LaunchRule& start, const Side& side) {
    std::optional<Progress> best;
    for (const LaunchRule& rule : companions_of(start, side)) {
      const Progress progress = try_grid_rules(rule, side);
      if (!best || progress.steps_passed > best->steps_passed) best = progress;
      if (best->is_complete()) break;
    }
    return best.value_or(Progress{start});
  }

  // The driver chooses every side or none, so all must be parameters before one can change.
  LaunchRule with_all_sides_chosen(LaunchRule rule) const {
    std::vector<Side> sides = sides_of(rule);
    if (given_.axes().front() != 0) sides.insert(sides.begin(), {given_.name_for_axis(0), {0}});
    for (const Side& side : sides) {
      rule = with_side(rule, side, GridRule::exact);
      keep_only_starting_values(rule, side);
    }
    return rule;
  }

  Progress try_every_side(const LaunchRule& start) {
    Progress whole{start};
    if (given_.is_left_to_driver()) {
      whole.rule = with_all_sides_chosen(start);
      if (!trials_.passes(trials_.attempt_of(whole.rule, {}))) {
        has_wrong_result_ = true;
        return {.rule = start, .steps_failed = 1, .obstacle = "the kernel fails unless the driver chooses the block"};
      }
      whole.steps_passed = 1;
    }
    for (const Side& side : sides_of(start)) {
      const Progress progress = try_side(whole.rule, side);
      if (progress.steps_passed > 0) whole.rule = progress.rule;
      whole.steps_passed += progress.steps_passed * static_cast<int>(side.axes.size());
      whole.steps_failed += progress.steps_failed;
      if (whole.obstacle.empty()) whole.obstacle = progress.obstacle;
    }
    return whole;
  }

  // The farthest value that passes vouches for those between it and the given one.
  void keep_values_that_pass(LaunchRule& rule, const Side& side) {
    const auto verdict_of = [&](std::int64_t value) -> std::optional<Verdict> {
      const std::optional<Attempt> attempt = trials_.attempt_of(rule, {{side.name, value}});
      return attempt ? std::optional(trials_.verdict(attempt)) : std::nullopt;
    };
    for (const Direction direction : {Direction::smaller, Direction::larger}) {
      const std::vector<std::int64_t> values = values_towards(direction, rule, side);
      // Odd sizes break a tree of pairs, so a power of two cannot vouch for them.
      const auto odd = std::ranges::find_if_not(values, is_power_of_two);
      if (odd != values.end() && verdict_of(*odd).value_or(Verdict::passed) != Verdict::passed) {
        drop_values(rule, side, [](std::int64_t value) { return !is_power_of_two(value); });
      }
      const std::vector<std::int64_t> kept = values_towards(direction, rule, side);
      for (const std::int64_t value : kept | std::views::reverse) {
        const std::optional<Verdict> verdict = verdict_of(value);
        if (verdict == Verdict::passed) break;
        if (verdict) drop_values(rule, side, [value](std::int64_t other) { return other == value; });
      }
    }
  }

  // A guess is taken if it passes and one thread fewer fails, which shows that the data reaches that far.
  void try_guessed_threads(LaunchRule& rule, std::size_t axis) {
    AxisRule& along = rule.axes.at(axis);
    const std::vector<Expression>& guesses = given_.request().guessed_threads;
    if (along.grid != GridRule::rounded_up || axis >= guesses.size()) return;
    const std::int64_t guessed = given_.value_of(guesses[axis].text(), 0);
    const bool is_exact = guessed == given_.numbers().threads(axis) ||
                          (guessed > 1 && trials_.passes(attempt_with_threads(trials_, rule, axis, guessed)) &&
                           trials_.fails(attempt_with_threads(trials_, rule, axis, guessed - 1)));
    if (is_exact && guesses[axis].text() != given_.needed_threads(axis)) along.guessed_threads = guesses[axis].text();
  }

  LaunchTrials& trials_;
  const GivenLaunch& given_;
  bool has_wrong_result_ = false;
};

}  // namespace

BlockFinding find_block_rule(LaunchTrials& trials, const LaunchRule& start) { return BlockSearch(trials).run(start); }

}  // namespace warpfit::settling
