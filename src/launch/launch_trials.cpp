#include "launch/launch_trials.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/space.hpp"
#include "core/text.hpp"
#include "launch/block_values.hpp"

namespace warpfit::settling {
namespace {

constexpr const char* missing_results_name = "WARPFIT_MISSING_RESULTS";

std::string trial_parameter(const char* what, std::size_t index) { return fmt::format("WARPFIT_{}_{}", what, index); }

Configuration launch_configuration(const Attempt& attempt) {
  Configuration config = {{missing_results_name, attempt.missing_results}};
  for (std::size_t axis = 0; axis < attempt.numbers.grid.size(); ++axis) {
    config.set(trial_parameter("GRID", axis), attempt.numbers.grid.at(axis));
    config.set(trial_parameter("BLOCK", axis), attempt.numbers.block.at(axis));
  }
  for (std::size_t index = 0; index < attempt.numbers.shared_bytes.size(); ++index) {
    config.set(trial_parameter("SHARED", index), attempt.numbers.shared_bytes[index]);
  }
  return config;
}

Configuration whole_configuration(const Attempt& attempt) {
  return launch_configuration(attempt).with(attempt.constants);
}

// The bytes of the kernel's own shared arrays, where the compiler says.
std::int64_t array_bytes(const Attempt& attempt, const Outcome& outcome) {
  return outcome.resources ? outcome.resources->shared_bytes - attempt.numbers.shared_bytes.front() : 0;
}

}  // namespace

// A worker that ends says how on its first line, and why on the next.
std::string Tried::reason() const {
  const std::vector<std::string> lines = split(outcome.message, '\n');
  if (lines.empty()) return "";
  return outcome.status == Status::crash && lines.size() > 1 ? lines[1] : lines[0];
}

// Launches are tried here that are expected to crash, which is no news to the user.
LaunchTrials::LaunchTrials(const GivenLaunch& given, const Environment& environment)
    : given_(given), environment_(environment.silenced()) {}

Attempt LaunchTrials::given_attempt(const std::vector<ResultRule>& results) const {
  Attempt attempt{.numbers = given_.numbers(size_), .results = results};
  for (const Constant& constant : given_.constants()) {
    attempt.constants.set(constant.name(), given_.value_of(constant, size_));
  }
  return attempt;
}

std::optional<Attempt> LaunchTrials::attempt_of(const LaunchRule& rule, const Configuration& pinned,
                                                const Configuration& wished) const {
  Problem problem = problem_of(given_, rule);
  Configuration usual = problem.space.defaults();
  for (std::size_t axis = 0; axis < rule.axes.size(); ++axis) {
    const std::string& name = rule.axes.at(axis).parameter;
    if (!name.empty()) usual.set(name, starting_block(given_, axis, size_));
  }
  for (Parameter& parameter : problem.space.parameters) {
    if (const Value* value = pinned.find(parameter.name)) parameter.values = {parameter.default_value = *value};
  }
  const NamedValues facts = given_.sizes().at(size_).with(given_.device().facts());
  const Space space(problem.space, facts);
  const std::optional<Point> point = space.nearest(usual.with(wished).with(pinned));
  if (!point) return std::nullopt;

  const NamedValues scope = facts.with(space.configuration(*point));
  const KernelSpec& kernel = std::get<KernelSpec>(problem.body);
  Attempt attempt = given_attempt(rule.results);
  try {
    attempt.numbers = numbers_of(kernel.launches.front(), scope);
  } catch (const InputError&) {
    return std::nullopt;  // A formula may divide by zero.
  }
  for (const Constant& constant : given_.constants()) {
    const auto define = std::ranges::find(kernel.defines, constant.name(), &NamedExpression::name);
    if (const Value* value = scope.find(constant.name())) attempt.constants.set(constant.name(), *value);
    if (define != kernel.defines.end()) attempt.constants.set(constant.name(), define->expression.evaluate(scope));
  }
  for (std::size_t axis = 0; axis < rule.axes.size(); ++axis) {
    const auto follows = [axis](const BlockMacro& macro) { return macro.follows(axis); };
    attempt.is_stated.at(axis) = rule.uses_formula || std::ranges::any_of(rule.macros, follows);
  }
  return attempt;
}

Problem LaunchTrials::open_problem(const std::vector<ResultRule>& results) const {
  const Attempt given = given_attempt(results);
  Problem problem = given_.request().problem;
  problem.space = {};
  problem.metrics.clear();
  for (const auto& [name, value] : launch_configuration(given)) {
    problem.space.parameters.push_back({.name = name, .values = {value}, .default_value = value});
  }
  for (const Constant& constant : given_.constants()) {
    SourceParameter source = constant.source;
    source.parameter.default_value = given.constants.at(constant.name());
    source.parameter.values = {source.parameter.default_value};
    add_source_parameter(problem, source);
  }

  auto& kernel = std::get<KernelSpec>(problem.body);
  LaunchSpec& launch = kernel.launches.front();
  launch.grid.clear();
  launch.block.clear();
  for (std::size_t axis = 0; axis < given.numbers.grid.size(); ++axis) {
    launch.grid.emplace_back(trial_parameter("GRID", axis));
    launch.block.emplace_back(trial_parameter("BLOCK", axis));
  }
  const std::vector<Expression*> shared = shared_sizes(launch);
  for (std::size_t index = 0; index < shared.size(); ++index) {
    *shared[index] = Expression(trial_parameter("SHARED", index));
  }
  const std::string blocks = fmt::format("{} * {} * {} - {}", launch.grid[0].text(), launch.grid[1].text(),
                                         launch.grid[2].text(), missing_results_name);
  apply_result_rules(results, blocks, kernel);
  return problem;
}

std::string LaunchTrials::key_of(const std::vector<ResultRule>& results, Bounds bounds) const {
  std::string key = fmt::format("{} {}", size_, bounds == Bounds::checked);
  for (const ResultRule& result : results) {
    key += fmt::format(" {}:{}:{}", result.buffer, static_cast<int>(result.combine), result.least_count);
  }
  return key + " ";
}

// The attempts all compare their results in the same way.
std::vector<Outcome> LaunchTrials::outcomes_of(const std::vector<Attempt>& attempts, Bounds bounds) {
  const std::string key = key_of(attempts.front().results, bounds);
  const std::string key_of_any_results = key_of({}, bounds);
  std::vector<Configuration> untried;
  for (const Attempt& attempt : attempts) {
    const Configuration config = whole_configuration(attempt);
    const auto hung = timeouts_.find(key_of_any_results + config.key());
    if (hung != timeouts_.end()) outcomes_.emplace(key + config.key(), hung->second);
    if (!outcomes_.contains(key + config.key()) && std::ranges::count(untried, config) == 0) untried.push_back(config);
  }

  std::vector<Outcome> fresh;
  try {
    OpenChecker& open = checkers_[bounds];
    if (!untried.empty() && open.key != key) {
      open = {};
      const MeasureOptions options{.timeout_s = timeout_s_, .sanitize = bounds == Bounds::checked};
      open = {key, std::make_unique<Checker>(open_problem(attempts.front().results), given_.device(),
                                             given_.sizes().at(size_), options, environment_)};
    }
    if (!untried.empty()) fresh = open.checker->verify(untried);
  } catch (const JobError& error) {
    // The given launch is the reference, and it may not suit this way of comparing.
    environment_.stop().throw_if_interrupted();
    checkers_.erase(bounds);
    fresh.assign(untried.size(), Outcome::failure(Status::crash, error.what()));
  } catch (const InputError& error) {
    // Once the given launch has run, it is the tried constants that do not suit the problem, or the checks that do not
    // suit the compiler.
    if (!timeout_s_) throw;
    checkers_.erase(bounds);
    fresh.assign(untried.size(), Outcome::failure(Status::compile_error, error.what()));
  }
  for (std::size_t i = 0; i < untried.size(); ++i) {
    if (fresh[i].status == Status::timeout) timeouts_.emplace(key_of_any_results + untried[i].key(), fresh[i]);
    outcomes_.emplace(key + untried[i].key(), fresh[i]);
  }

  std::vector<Outcome> outcomes;
  outcomes.reserve(attempts.size());
  for (const Attempt& attempt : attempts) outcomes.push_back(outcomes_.at(key + whole_configuration(attempt).key()));
  return outcomes;
}

Outcome LaunchTrials::run_given(const std::vector<ResultRule>& results) {
  const Attempt attempt = given_attempt(results);
  const auto start = std::chrono::steady_clock::now();
  Outcome outcome = outcomes_of({attempt}, Bounds::unchecked).front();
  if (!outcome.ok() || timeout_s_) return outcome;

  // A wrong launch may never end, and must not be waited for as long as a first one is.
  constexpr double least_timeout_s = 20;
  constexpr double times_the_given_launch = 10;
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  timeout_s_ = std::max(least_timeout_s, times_the_given_launch * (taken.count() - outcome.compile_ms / 1000));
  checkers_.clear();
  given_array_bytes_ = array_bytes(attempt, outcome);
  return outcome;
}

// A result can be right by luck after an overrun of shared memory, so passing is not enough for a larger block.
bool LaunchTrials::may_overrun_shared_array(const Attempt& attempt, const Outcome& outcome) {
  const LaunchNumbers& given = given_.numbers(size_);
  bool is_larger = false;
  bool is_stated = true;
  for (std::size_t axis = 0; axis < given.block.size(); ++axis) {
    if (attempt.numbers.block.at(axis) <= given.block.at(axis)) continue;
    is_larger = true;
    is_stated &= attempt.is_stated.at(axis);
  }
  if (!is_larger || given.is_left_to_driver()) return false;

  if (given_array_bytes_ > 0) {
    const bool has_more_threads = attempt.numbers.block_threads() > given.block_threads();
    const bool arrays_grew = array_bytes(attempt, outcome) > given_array_bytes_;
    const bool is_sized_for_it = is_stated && (!has_more_threads || arrays_grew);
    return !is_sized_for_it && !stays_in_bounds(attempt);
  }
  // The host's compiler does not say how much shared memory there is, but it can check every access.
  const bool may_have_arrays = given_.is_on_cpu_device() && given_.code_mentions("__shared__");
  return may_have_arrays && !is_stated && !stays_in_bounds(attempt);
}

bool LaunchTrials::stays_in_bounds(const Attempt& attempt) {
  return given_.is_on_cpu_device() && outcomes_of({attempt}, Bounds::checked).front().ok();
}

Verdict LaunchTrials::judge(const Attempt& attempt, const Outcome& outcome) {
  if (outcome.status == Status::too_large) return Verdict::too_large;
  if (!outcome.ok()) return Verdict::failed;
  return may_overrun_shared_array(attempt, outcome) ? Verdict::unsafe : Verdict::passed;
}

bool LaunchTrials::has_time_for_more() {
  const auto& deadline = given_.request().deadline;
  ran_out_of_time_ = deadline && std::chrono::steady_clock::now() > *deadline;
  return !ran_out_of_time_;
}

std::vector<Tried> LaunchTrials::run(const std::vector<std::optional<Attempt>>& attempts) {
  std::vector<Tried> results(attempts.size());
  std::vector<Attempt> present;
  for (const std::optional<Attempt>& attempt : attempts) {
    if (attempt) present.push_back(*attempt);
  }
  if (present.empty()) return results;

  const std::vector<Outcome> outcomes = outcomes_of(present, Bounds::unchecked);
  std::size_t next = 0;
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    if (!attempts[i]) continue;
    results[i] = {judge(present[next], outcomes[next]), outcomes[next]};
    ++next;
  }
  return results;
}

}  // namespace warpfit::settling
