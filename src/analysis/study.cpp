#include "analysis/study.hpp"

#include <algorithm>
#include <cctype>
#include <limits>

#include "core/objective.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

// A compiler's log starts with context, so its first error is the line that says most.
std::string cause_in(const std::string& message) {
  constexpr std::size_t max_length = 200;
  const std::size_t error = message.find("error");
  const std::size_t start = error == std::string::npos ? 0 : message.rfind('\n', error) + 1;
  const std::string_view line = std::string_view(message).substr(start, message.find('\n', start) - start);
  return std::string(trim(line).substr(0, max_length));
}

void choose_winner(const Study& study, Case& one) {
  for (const Observation& observation : one.observations) {
    if (observation.ok() && (!one.winner || observation.time_ms < one.best_ms)) {
      one.winner = observation.config;
      one.best_ms = observation.time_ms;
    }
  }
  const std::optional<ConfigId> confirmed = one.profile ? study.find(one.profile->best.config) : std::nullopt;
  if (confirmed && one.efficiency(*confirmed)) one.winner = confirmed;
}

}  // namespace

const Observation* Case::find(ConfigId config) const {
  const auto found = position.find(config);
  return found == position.end() ? nullptr : &observations[found->second];
}

std::optional<double> Case::efficiency(ConfigId config) const {
  const Observation* observation = find(config);
  if (observation == nullptr || !observation->ok()) return std::nullopt;
  return best_ms / observation->time_ms;
}

Configuration Study::configuration(ConfigId config) const {
  Configuration result;
  for (std::size_t i = 0; i < factors.size(); ++i) {
    if (configs[config][i] != no_level) result.set(factors[i].name, factors[i].values[configs[config][i]]);
  }
  return result;
}

std::optional<ConfigId> Study::find(const Configuration& config) const {
  Levels levels(factors.size(), no_level);
  for (const auto& [name, value] : config) {
    const auto factor = std::ranges::find(factors, name, &Factor::name);
    if (factor == factors.end()) return std::nullopt;
    const auto level = std::find(factor->values.begin(), factor->values.end(), value);
    if (level == factor->values.end()) return std::nullopt;
    levels[static_cast<std::size_t>(factor - factors.begin())] = static_cast<char32_t>(level - factor->values.begin());
  }
  const auto found = config_ids.find(levels);
  return found == config_ids.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> Study::labels() const {
  bool problem_varies = false;
  std::map<std::string, const Size*> first_size;
  std::map<std::pair<std::string, std::string>, bool> size_varies;
  for (const Case& one : cases) {
    const Context& context = one.context;
    problem_varies |= context.problem != cases.front().context.problem;
    const Size& first = *first_size.try_emplace(context.problem, &context.size).first->second;
    for (const auto& [name, value] : context.size.with(first)) {
      const Value* own = context.size.find(name);
      size_varies[{context.problem, name}] |= own == nullptr || first.find(name) == nullptr || *own != value;
    }
  }
  std::vector<std::string> result;
  for (const Case& one : cases) {
    Size telling;
    for (const auto& [name, value] : one.context.size) {
      if (size_varies[{one.context.problem, name}]) telling.set(name, value);
    }
    result.push_back((problem_varies ? one.context.problem + ", " : "") + one.context.device.name +
                     (telling.empty() ? "" : ", " + telling.text()));
  }
  return result;
}

void StudyBuilder::begin_case(const ProblemRecord& problem, const Context& context, std::optional<Profile> profile) {
  // The store may keep a configuration's names in any order; people know the problem's.
  for (const auto& [name, value] : problem.defaults) {
    if (factor_positions_.try_emplace(name, levels_.size()).second) levels_.emplace_back();
  }
  study_.cases.push_back({.context = context, .profile = std::move(profile)});
  problems_.push_back(problem);
  failure_positions_.clear();
}

ConfigId StudyBuilder::intern(const Configuration& config) {
  Levels levels;
  for (const auto& [name, value] : config) {
    const std::size_t factor = factor_positions_.try_emplace(name, levels_.size()).first->second;
    if (factor == levels_.size()) levels_.emplace_back();
    if (factor >= levels.size()) levels.resize(factor + 1, no_level);
    levels[factor] = levels_[factor].try_emplace(value, static_cast<char32_t>(levels_[factor].size())).first->second;
  }
  const auto [found, is_new] = study_.config_ids.try_emplace(levels, static_cast<ConfigId>(study_.configs.size()));
  if (is_new) study_.configs.push_back(std::move(levels));
  return found->second;
}

void StudyBuilder::count_failure(const Outcome& outcome, ConfigId config) {
  std::vector<FailureCause>& groups = study_.cases.back().failures;
  const std::string cause = cause_in(outcome.message);
  std::string words = cause;
  std::erase_if(words, [](unsigned char c) { return std::isalpha(c) == 0; });
  const auto [found, is_new] = failure_positions_.try_emplace({outcome.status, words}, groups.size());
  if (is_new) groups.push_back({outcome.status, cause, config});
  ++groups[found->second].count;
}

void StudyBuilder::add(const Trial& trial) {
  // Every analysis takes ratios of times, and a coarse clock can read zero.
  constexpr double shortest_ms = 1e-9;
  const Outcome& outcome = trial.outcome;
  const double time_ms = std::max(outcome.time_ms, shortest_ms);
  Observation observation{intern(trial.config), outcome.status, time_ms, {time_ms, time_ms}};
  if (!outcome.samples_ms.empty()) observation.interval = median_interval(outcome.samples_ms);
  if (outcome.resources) {
    observation.registers = outcome.resources->registers;
    observation.occupancy = outcome.resources->occupancy.value_or(0);
  }
  Case& current = study_.cases.back();
  if (!current.position.try_emplace(observation.config, current.observations.size()).second) return;
  current.observations.push_back(observation);
  if (!outcome.ok()) return count_failure(outcome, observation.config);

  // Another tuner's file may hold hundreds of profiler counters for each trial, which no page could show.
  constexpr std::size_t most_metrics = 32;
  for (const auto& [name, value] : outcome.metrics) {
    if (!value.is_number() || (current.metrics.size() == most_metrics && !current.metrics.contains(name))) continue;
    std::vector<double>& values = current.metrics[name].values;
    values.resize(current.observations.size(), std::numeric_limits<double>::quiet_NaN());
    values.back() = value.as_double();
  }
}

void StudyBuilder::add_objective(const Profile& profile) {
  const Objective objective = Objective::parse(profile.objective);
  const auto column = study_.cases.back().metrics.find(objective.metric);
  if (column == study_.cases.back().metrics.end()) return;
  column->second.maximised = objective.maximise;
  column->second.winner = intern(profile.best.config);
}

void StudyBuilder::sort_levels() {
  study_.factors.resize(levels_.size());
  for (const auto& [name, factor] : factor_positions_) study_.factors[factor].name = name;
  for (Levels& levels : study_.configs) levels.resize(levels_.size(), no_level);
  for (std::size_t factor = 0; factor < levels_.size(); ++factor) {
    std::vector<Value>& values = study_.factors[factor].values;
    Levels sorted(levels_[factor].size(), 0);
    for (const auto& [value, level] : levels_[factor]) {
      sorted[level] = static_cast<char32_t>(values.size());
      values.push_back(value);
    }
    for (Levels& levels : study_.configs) {
      if (levels[factor] != no_level) levels[factor] = sorted[levels[factor]];
    }
  }
  study_.config_ids.clear();
  for (ConfigId config = 0; config < study_.configs.size(); ++config)
    study_.config_ids[study_.configs[config]] = config;
}

Study StudyBuilder::finish() && {
  sort_levels();
  Configuration defaults;
  for (std::size_t i = 0; i < study_.cases.size(); ++i) {
    Case& one = study_.cases[i];
    choose_winner(study_, one);
    std::ranges::stable_sort(one.failures, std::greater{}, &FailureCause::count);
    if (!problems_[i].location.empty()) {
      const bool has_baseline = one.profile && one.profile->baseline;
      one.default_config = study_.find(has_baseline ? one.profile->baseline->config : problems_[i].defaults);
    }
    defaults = problems_[i].defaults.with(defaults);
  }
  for (Factor& factor : study_.factors) {
    const Value* value = defaults.find(factor.name);
    const auto level =
        value != nullptr ? std::find(factor.values.begin(), factor.values.end(), *value) : factor.values.end();
    if (level != factor.values.end()) factor.baseline = static_cast<char32_t>(level - factor.values.begin());
  }
  return std::move(study_);
}

}  // namespace warpfit
