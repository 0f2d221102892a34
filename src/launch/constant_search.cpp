#include "launch/constant_search.hpp"

#include <algorithm>
#include <set>

#include "launch/rule_checks.hpp"

namespace warpfit::settling {
namespace {

// Each costs a compile for every value, and multiplies the space.
constexpr int most_offers_kept = 4;

// How a constant bears on the launch.
enum class Bearing : std::uint8_t { none, items, formula };

class ConstantSearch {
 public:
  ConstantSearch(LaunchTrials& trials, const Constant& constant)
      : trials_(trials), given_(trials.given()), constant_(constant), name_(constant.name()) {}

  // Nothing if no other value verifies.
  std::optional<LaunchRule> run(const LaunchRule& start) {
    if (can_use_formula(start)) {
      LaunchRule by_formula = start;
      by_formula.uses_formula = true;
      if (auto found = best_of({by_formula}, Bearing::formula)) return found;
    }
    if (constant_.origin == Constant::Origin::used) return std::nullopt;
    if (!start.uses_formula) {
      if (auto found = best_of(rules_as_items(start), Bearing::items)) return found;
    }
    return best_of({start}, Bearing::none);
  }

 private:
  const Value& given_value() const { return constant_.source.parameter.default_value; }
  bool is_asked() const { return constant_.origin == Constant::Origin::asked; }

  bool can_use_formula(const LaunchRule& start) const {
    if (!given_.is_in_formula(name_) || given_.has_asked_block()) return false;
    const auto is_as_given = [](const AxisRule& axis) { return axis.grid == GridRule::as_given; };
    return std::ranges::all_of(start.axes, is_as_given);
  }

  std::vector<Value> values_to_try(Bearing bearing) const {
    std::vector<Value> values = constant_.source.parameter.values;
    if (is_asked() || !given_value().is_int()) return values;
    std::set<Value> wider(values.begin(), values.end());
    const std::int64_t given = given_value().as_int();
    if (bearing == Bearing::formula && values.size() == 1 && given > 0) wider.insert({(given + 1) / 2, 2 * given});
    // On a processor, a thread's items fill its vectors, and many of them can pay.
    constexpr std::int64_t most_items = 64;
    if (bearing == Bearing::items && given_.device().identity.is_cpu && given_.kernel().language == Language::opencl) {
      for (std::int64_t items = 2 * given; items <= most_items; items *= 2) wider.insert(items);
    }
    if (bearing == Bearing::none) std::erase_if(wider, [this](const Value& value) { return may_overrun(value); });
    return {wider.begin(), wider.end()};
  }

  // A result can be right by luck after an overrun of shared memory. So an array that the constant sizes keeps an
  // element for each thread, and the constant does not grow where the host might size shared memory by it.
  bool may_overrun(const Value& value) const {
    const LaunchNumbers& given = given_.numbers();
    const bool has_dynamic_memory =
        std::ranges::any_of(given.shared_bytes, [](std::int64_t bytes) { return bytes > 0; });
    if (given_value() < value) return has_dynamic_memory && !constant_.source.sizes_shared_memory;
    return constant_.source.sizes_shared_memory && value < given_value() && value < Value(given.block_threads());
  }

  LaunchRule with_values(LaunchRule rule, const std::vector<Value>& values) const {
    // The corners of a rule turn on its last parameter.
    std::erase_if(rule.parameters, [this](const Parameter& other) { return other.name == name_; });
    rule.parameters.push_back(constant_.source.parameter);
    rule.parameters.back().values = values;
    return rule;
  }

  // The next value down, or else the next up.
  std::optional<Value> neighbour() const {
    std::set<Value> counts;
    for (const Value& value : constant_.source.parameter.values) {
      if (!value.is_int() || value.as_int() < 1) return std::nullopt;
      counts.insert(value);
    }
    const auto given = counts.find(given_value());
    if (given == counts.end() || counts.size() < 2) return std::nullopt;
    return given == counts.begin() ? *std::next(given) : *std::prev(given);
  }

  // With fewer items, a kernel that needs more threads fails in the given grid. With more, it passes in any grid that
  // is large enough, so there the evidence is that the given value fails in the smaller grid.
  bool shows_items(const LaunchRule& start, const LaunchRule& as_items, const Value& value) {
    const std::optional<Attempt> attempt = trials_.attempt_of(with_values(as_items, {value}), {{name_, value}});
    if (!attempt) return false;
    if (value < given_value()) {
      return trials_.fails(trials_.attempt_of(with_values(start, {value}), {{name_, value}})) &&
             trials_.passes(attempt);
    }
    Attempt with_given_value = *attempt;
    with_given_value.constants.set(name_, given_value());
    return trials_.passes(attempt) && trials_.fails(with_given_value);
  }

  // The rules in which the constant multiplies each thread's work: with spare threads allowed, and without.
  std::vector<LaunchRule> rules_as_items(const LaunchRule& start) {
    const std::optional<Value> value = neighbour();
    if (!value) return {};
    std::vector<std::vector<std::size_t>> choices;
    for (const std::size_t axis : given_.axes()) choices.push_back({axis});
    if (given_.axes().size() > 1) choices.push_back({given_.axes()[0], given_.axes()[1]});

    for (const std::vector<std::size_t>& axes : choices) {
      LaunchRule rule = start;
      for (const std::size_t axis : axes) {
        AxisRule& along = rule.axes.at(axis);
        if (along.grid == GridRule::any) return {};
        if (along.grid == GridRule::as_given || along.grid == GridRule::never_fewer) along.grid = GridRule::rounded_up;
        along.items.push_back(name_);
      }
      const LaunchRule exact = with_exact_threads(rule);
      if (!shows_items(start, rule, *value) && !shows_items(start, exact, *value)) continue;
      if (has_its_guards(trials_, with_values(rule, {given_value()}))) return {rule, exact};
      return {exact};
    }
    return {};
  }

  std::vector<Value> values_that_pass(const LaunchRule& start, const std::vector<Value>& values) {
    const LaunchRule rule = with_values(start, values);
    std::vector<std::optional<Attempt>> attempts;
    attempts.reserve(values.size());
    for (const Value& value : values) {
      attempts.push_back(value == given_value() ? std::nullopt : trials_.attempt_of(rule, {{name_, value}}));
    }
    const std::vector<Tried> tried = trials_.run(attempts);
    std::vector<Value> passed;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i] == given_value() || tried[i].verdict == Verdict::passed) passed.push_back(values[i]);
    }
    return passed;
  }

  // The one that keeps the most values, and holds when the other parameters change too.
  std::optional<LaunchRule> best_of(const std::vector<LaunchRule>& rules, Bearing bearing) {
    // The user's values all stay, and the search will try them.
    if (is_asked() && bearing == Bearing::none) return std::nullopt;
    const std::vector<Value> values = values_to_try(bearing);
    std::optional<LaunchRule> best;
    std::size_t most_kept = 1;
    for (const LaunchRule& start : rules) {
      if (most_kept == values.size()) break;
      const std::vector<Value> passed = values_that_pass(start, values);
      LaunchRule rule = with_values(start, passed);
      if (passed.size() <= most_kept) continue;
      // The user's values stay whatever the corners show, and then a launch that follows them is better than none.
      const bool is_last_resort = is_asked() && !best && &start == &rules.back();
      if (!holds_at_its_corners(trials_, rule) && !is_last_resort) continue;
      most_kept = passed.size();
      best = rule;
    }
    return best;
  }

  LaunchTrials& trials_;
  const GivenLaunch& given_;
  const Constant& constant_;
  const std::string& name_;
};

bool follows_the_block(const LaunchRule& rule, const std::string& name) {
  return std::ranges::any_of(rule.macros, [&](const BlockMacro& macro) {
    for (std::size_t axis = 0; axis < rule.axes.size(); ++axis) {
      if (macro.name == name && macro.follows(axis) && !rule.axes.at(axis).parameter.empty()) return true;
    }
    return false;
  });
}

}  // namespace

LaunchRule with_constants(LaunchTrials& trials, LaunchRule rule) {
  int offers_kept = 0;
  for (const Constant& constant : trials.given().constants()) {
    const bool is_in_formula = trials.given().is_in_formula(constant.name());
    if (follows_the_block(rule, constant.name()) || (constant.origin == Constant::Origin::used && !is_in_formula)) {
      continue;
    }
    const bool is_offer = constant.origin != Constant::Origin::asked;
    if (is_offer && offers_kept == most_offers_kept) continue;
    if (is_offer && !trials.has_time_for_more()) break;
    if (const std::optional<LaunchRule> wider = ConstantSearch(trials, constant).run(rule)) {
      rule = *wider;
      offers_kept += is_offer ? 1 : 0;
    }
  }
  return rule;
}

}  // namespace warpfit::settling
