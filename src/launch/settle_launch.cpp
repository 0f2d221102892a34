#include "launch/settle_launch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "launch/block_search.hpp"
#include "launch/block_values.hpp"
#include "launch/constant_search.hpp"
#include "launch/result_rules.hpp"
#include "launch/rule_checks.hpp"
#include "launch/rule_comments.hpp"
#include "launch/tile_search.hpp"

namespace warpfit {
namespace settling {
namespace {

LaunchRule without_guessed_threads(LaunchRule rule) {
  for (AxisRule& axis : rule.axes) axis.guessed_threads.clear();
  return rule;
}

// The user's parameters keep all their values, whatever became of those that were tried.
LaunchRule with_all_asked_values(const GivenLaunch& given, LaunchRule rule) {
  for (const Constant& constant : given.constants()) {
    if (constant.origin == Constant::Origin::asked) rule.set(constant.source.parameter);
  }
  for (const std::size_t axis : given.axes()) {
    const Parameter* asked = given.asked_for_axis(axis);
    if (asked == nullptr) continue;
    AxisRule& along = rule.axes.at(axis);
    if (along.parameter.empty()) along.parameter = asked->name;
    if (along.grid == GridRule::as_given) along.grid = GridRule::rounded_up;

    Parameter block = rule.parameter(along.parameter) != nullptr ? *rule.parameter(along.parameter) : *asked;
    block.default_value = given.numbers().block.at(axis);
    block.values = asked->values;
    for (const Value& side : block_values(given, axis, GridRule::as_given)) {
      if (std::ranges::count(block.values, side) == 0) block.values.push_back(side);
    }
    rule.set(block);
  }
  return rule;
}

// A problem needs a parameter, so a block that is fixed becomes one with only the sizes that were given.
LaunchRule with_a_parameter(const GivenLaunch& given, LaunchRule rule) {
  if (!rule.parameters.empty()) return rule;
  rule.axes[0].parameter = given.name_for_axis(0);
  rule.set({rule.axes[0].parameter, block_values(given, 0, GridRule::as_given), given.numbers().block[0]});
  return rule;
}

// The block's own parameters come first, as a reader expects.
LaunchRule in_reading_order(LaunchRule rule) {
  std::ranges::stable_sort(rule.parameters, {}, [&rule](const Parameter& parameter) {
    return std::ranges::find(rule.axes, parameter.name, &AxisRule::parameter) - rule.axes.begin();
  });
  return rule;
}

SettledLaunch written_out(const GivenLaunch& given, const LaunchRule& found, const std::string& obstacle) {
  const LaunchRule rule = in_reading_order(with_a_parameter(given, with_all_asked_values(given, found)));
  SettledLaunch settled{.problem = problem_of(given, rule), .comments = comments_on(given, rule)};
  if (obstacle.empty()) return settled;
  if (found.varies_block()) {
    settled.comments["parameters"] = fmt::format("Some blocks are left out, because {}.", obstacle);
  } else {
    settled.is_block_fixed = true;
    settled.comments["parameters"] = fmt::format("The block is fixed, because {}.", obstacle);
    settled.notices.push_back("the block is fixed, because " + obstacle);
  }
  return settled;
}

class Settler {
 public:
  Settler(const LaunchRequest& request, const Environment& environment)
      : given_(request), trials_(given_, environment) {}

  SettledLaunch run() {
    start_ = verified_start();
    find_block();
    rule_ = with_constants_or_tiles();
    warn_of_asked_values_that_fail();
    std::vector<Size> other_sizes;
    for (std::size_t size = 1; size < given_.sizes().size(); ++size) {
      if (confirm_at(size)) other_sizes.push_back(given_.sizes()[size]);
    }
    if (!rule_.varies_block() && obstacle_.empty() && !given_.has_asked_block())
      obstacle_ = "no other size suits this launch";

    SettledLaunch settled = written_out(given_, rule_, rule_.uses_formula ? "" : obstacle_);
    std::get<KernelSpec>(settled.problem.body).other_sizes = other_sizes;
    settled.notices.insert(settled.notices.end(), notices_.begin(), notices_.end());
    settled.was_cut_short = trials_.ran_out_of_time();
    return settled;
  }

 private:
  // Even two runs of one launch may append in different orders.
  LaunchRule verified_start() {
    LaunchRule start = unchanged_launch(given_);
    const Outcome outcome = trials_.run_given({});
    if (outcome.ok()) return start;
    if (outcome.status == Status::wrong_result) {
      for (const ResultRules& results : appended_result_rules(given_)) {
        start.results = results;
        if (trials_.run_given(results).ok()) return start;
      }
    }
    throw GivenLaunchFails(outcome);
  }

  void find_block() {
    obstacle_ = given_.request().why_block_is_fixed;
    block_only_ = start_;
    if (!obstacle_.empty()) return;
    BlockFinding finding = find_block_rule(trials_, start_);
    block_only_ = std::move(finding.rule);
    obstacle_ = std::move(finding.obstacle);
  }

  LaunchRule with_constants_or_tiles() {
    const bool may_try_tiles = given_.request().why_block_is_fixed.empty() && !block_only_.varies_block();
    if (may_try_tiles && are_tiles_tied_by_the_block(given_)) {
      if (std::optional<LaunchRule> tiles = with_tiles(trials_, block_only_)) return std::move(*tiles);
    }
    LaunchRule rule = with_constants(trials_, block_only_);
    return may_try_tiles && !rule.varies_anything() ? with_tiles(trials_, rule).value_or(rule) : rule;
  }

  // They stay, since a variant may really be wrong. But the user should know that it could be the launch instead.
  void warn_of_asked_values_that_fail() {
    const LaunchRule rule = with_all_asked_values(given_, rule_);
    for (const Constant& constant : given_.constants()) {
      const Parameter& asked = constant.source.parameter;
      const auto other =
          std::ranges::find_if(asked.values, [&](const Value& v) { return !(v == asked.default_value); });
      const bool is_untried = constant.origin == Constant::Origin::asked && other != asked.values.end() &&
                              rule_.parameter(asked.name)->values.size() == 1;
      if (!is_untried || !trials_.has_time_for_more()) continue;
      const Tried tried = trials_.run({trials_.attempt_of(rule, {{asked.name, *other}})}).front();
      if (tried.verdict != Verdict::failed) continue;
      notices_.push_back(
          fmt::format("no launch was found in which {0}={1} verifies: {2}. If the launch must change with "
                      "{0}, say how in the problem file",
                      asked.name, other->text(), tried.reason()));
    }
  }

  // Narrows the rule until it holds at this size too. Returns false if the given launch itself fails there.
  bool confirm_at(std::size_t size) {
    trials_.use_size(size);
    const std::string where = given_.sizes()[size].text();
    if (const Outcome outcome = trials_.run_given(rule_.results); !outcome.ok()) {
      notices_.push_back(fmt::format("winners are not checked at {}, because the launch there does not verify: {}",
                                     where, outcome.message));
      return false;
    }
    const std::array narrower = {rule_, without_guessed_threads(rule_), with_exact_threads(rule_),
                                 without_guessed_threads(block_only_), with_exact_threads(block_only_)};
    for (LaunchRule rule : narrower) {
      if (!holds_again(trials_, rule)) continue;
      rule_ = rule;
      // What is tried at a later size must not be wider than what held here.
      block_only_ = narrowed_like(block_only_, rule);
      return true;
    }
    rule_ = block_only_ = start_;
    obstacle_ = fmt::format("no rule holds at {}", where);
    return true;
  }

  static LaunchRule narrowed_like(LaunchRule block_only, const LaunchRule& held) {
    block_only.most_threads = held.most_threads;
    const bool has_spare_threads = std::ranges::count(held.axes, GridRule::rounded_up, &AxisRule::grid) > 0;
    return has_spare_threads ? block_only : with_exact_threads(block_only);
  }

  GivenLaunch given_;
  LaunchTrials trials_;
  LaunchRule start_;
  LaunchRule block_only_;
  LaunchRule rule_;
  std::string obstacle_;
  std::vector<std::string> notices_;
};

}  // namespace
}  // namespace settling

SettledLaunch settle_launch(const LaunchRequest& request, const Environment& environment) {
  SettledLaunch settled = settling::Settler(request, environment).run();
  const bool has_time = !request.deadline || std::chrono::steady_clock::now() < *request.deadline;
  if (has_time) add_compiler_parameters(settled.problem, settled.comments, request.device, environment);
  settled.was_cut_short |= !has_time;
  if (settled.was_cut_short) settled.notices.emplace_back("there was no time to look for more to tune");
  return settled;
}

SettledLaunch fixed_launch(const LaunchRequest& request, const std::string& reason) {
  const settling::GivenLaunch given(request);
  return settling::written_out(given, settling::unchanged_launch(given), reason);
}

}  // namespace warpfit
