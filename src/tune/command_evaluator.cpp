#include "tune/command_evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "core/statistics.hpp"
#include "core/text.hpp"
#include "measure/build.hpp"
#include "measure/device_supervisor.hpp"
#include "system/signals.hpp"
#include "workload/instance.hpp"
#include "workload/placeholders.hpp"

namespace warpfit {
namespace {

std::string last_words(const ProcessResult& process) {
  constexpr std::size_t most_bytes = 1000;
  const std::string_view said = trim(trim(process.err).empty() ? process.out : process.err);
  return said.empty() ? "" : "\n" + std::string(said.substr(said.size() - std::min(said.size(), most_bytes)));
}

// Devices are numbered within what this process was allowed to see.
std::pair<std::string, std::string> only_device(const DeviceInfo& device) {
  const char* variable = device.identity.backend == "hip" ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
  const std::optional<std::string> visible = environment_variable(variable);
  return {variable,
          visible ? split(*visible, ',').at(static_cast<std::size_t>(device.index)) : std::to_string(device.index)};
}

}  // namespace

CommandEvaluator::CommandEvaluator(const Instance& instance, CommandSettings settings)
    : command_(std::get<CommandSpec>(instance.problem.body)),
      constants_(constants_of(instance)),
      settings_(std::move(settings)),
      defaults_(instance.defaults),
      reader_(command_) {
  if (command_.build.empty()) settings_.lookahead = 1;
  const DeviceInfo& device = instance.device;
  if (device.identity.is_cpu) return;
  lock_.emplace(device, settings_.notice);
  if (settings_.pin_device) command_.environment.insert(command_.environment.begin(), only_device(device));
}

std::vector<std::string> CommandEvaluator::filled(const std::vector<std::string>& arguments,
                                                  const Configuration& config) const {
  return fill_placeholders(arguments, constants_.with(config));
}

// Each step has a worker of its own, whose process group goes with it and takes along whatever the step left running.
CommandEvaluator::Step CommandEvaluator::execute(const std::vector<std::string>& arguments, const Configuration& config,
                                                 double timeout_s, Status failure) const {
  ProcessRequest request{filled(arguments, config), {.folder = command_.folder}};
  request.options.environment.emplace_back("TMPDIR", environment_variable("TMPDIR").value_or("/tmp"));
  if (&arguments != &command_.build) {
    for (const auto& [name, value] : command_.environment)
      request.options.environment.emplace_back(name, filled({value}, config).front());
  }
  const std::string& program = request.arguments.front();
  Step step;
  try {
    step.process = Worker().call<ProcessResult>(request, {.other_s = timeout_s, .stop = stop_});
  } catch (const WorkerLost& lost) {
    step.outcome = Outcome::failure(lost.status(), fmt::format("{} {}", program, lost.what()));
    (&arguments == &command_.build ? step.outcome.compile_ms : step.outcome.measure_ms) = 1000 * timeout_s;
  } catch (const JobError& error) {
    throw InputError(command_.place, error.what());
  }
  if (!step.process.ok()) {
    const Exit exit{step.process.exit_code, step.process.signal};
    step.outcome =
        Outcome::failure(failure, fmt::format("{} ended with {}{}", program, exit.text(), last_words(step.process)));
  }
  return step;
}

Outcome CommandEvaluator::build(const Configuration& config) {
  const std::vector<std::string> wanted = filled(command_.build, config);
  if (wanted == current_build_) return {};
  const std::optional<std::string> program = built_program(command_);
  const auto earlier = builds_.find(wanted);
  if (earlier != builds_.end() && !earlier->second.outcome.ok()) return earlier->second.outcome;
  current_build_.clear();

  Outcome outcome;
  if (earlier != builds_.end() && program) {
    std::filesystem::remove(*program);
    std::filesystem::copy_file(earlier->second.shelved, *program);
  } else {
    const Step step = execute(command_.build, config, settings_.build_timeout_s, Status::compile_error);
    outcome = step.outcome;
    if (outcome.status == Status::compile_error && !trim(step.process.err).empty())
      outcome.message = first_diagnostics(step.process.err);
    const std::string shelved = shelf_ / std::to_string(builds_.size());
    if (outcome.ok() && program) std::filesystem::copy_file(*program, shelved);
    builds_[wanted] = {outcome, shelved};
    outcome.compile_ms += step.process.wall_ms;
  }
  if (outcome.ok()) current_build_ = wanted;
  return outcome;
}

// Until one run has ended there is nothing to judge a run's length by.
Outcome CommandEvaluator::run(const Configuration& config, bool with_check) {
  const double timeout_s =
      run_timeout_s(settings_.timeout_s, usual_wall_ms_.value_or(std::numeric_limits<double>::infinity()));
  const Descriptor held = lock_ ? lock_->acquire(stop_) : Descriptor();
  const Step ran = execute(command_.run, config, timeout_s, Status::crash);
  if (!ran.outcome.ok()) return ran.outcome;
  if (!usual_wall_ms_) usual_wall_ms_ = ran.process.wall_ms;
  Outcome outcome = reader_.read(ran.process);
  outcome.measure_ms = ran.process.wall_ms;
  if (!outcome.ok() || !with_check || command_.check.empty()) return outcome;
  const Step checked = execute(command_.check, config, std::max(timeout_s, 60.0), Status::wrong_result);
  return checked.outcome.ok() ? outcome : checked.outcome;
}

void CommandEvaluator::check_surroundings() {
  if (!last_good_ || asked_to_finish()) return;
  Outcome again = build(*last_good_);
  if (again.ok()) again = run(*last_good_, true);
  if (again.ok()) return;
  throw JobError(fmt::format("{} worked before and now fails too, so no configuration is blamed: {}",
                             last_good_->text(" "), again.message));
}

// The time that a program reports may be a small part of the time that it takes.
void CommandEvaluator::take_hints(const Hints& hints) {
  if (usual_wall_ms_ || !hints.of_default) return;
  last_good_ = defaults_;
  usual_wall_ms_ =
      hints.of_default->measure_ms / static_cast<double>(std::max<std::size_t>(1, hints.of_default->samples_ms.size()));
}

Outcome CommandEvaluator::measure(const Configuration& config, const SamplingGoal& goal) {
  Outcome outcome = build(config);
  Sampling verdict = Sampling::more;
  while (outcome.ok() && verdict == Sampling::more) {
    Outcome once = run(config, outcome.samples_ms.empty());
    if (!once.ok()) {
      check_surroundings();
      return once;
    }
    outcome.samples_ms.push_back(once.time_ms);
    outcome.time_ms = median(outcome.samples_ms);
    outcome.metrics = once.metrics;
    outcome.measure_ms += once.measure_ms;
    verdict = judge_samples(outcome.samples_ms, goal, outcome.measure_ms);
  }
  outcome.cut_short = verdict == Sampling::cut_short;
  if (outcome.ok()) last_good_ = config;
  return outcome;
}

std::optional<Trial> CommandEvaluator::next(const Hints& hints) {
  if (!result_.valid()) {
    take_hints(hints);
    auto chosen = std::ranges::find_if(
        pending_, [this](const Configuration& config) { return filled(command_.build, config) == current_build_; });
    if (chosen == pending_.end()) chosen = pending_.begin();
    std::packaged_task<Trial(std::stop_token)> task(
        [this, config = *chosen, goal = SamplingGoal{hints.best_ms, settings_.samples}](std::stop_token stop) {
          stop_ = std::move(stop);
          return Trial{config, measure(config, goal)};
        });
    pending_.erase(chosen);
    result_ = task.get_future();
    thread_ = std::jthread(std::move(task));
  }
  if (result_.wait_for(short_wait) != std::future_status::ready) return std::nullopt;
  thread_.join();
  return result_.get();
}

void CommandEvaluator::abandon() {
  thread_ = {};
  result_ = {};
  stop_ = {};
  pending_.clear();
}

Comparison CommandEvaluator::compare(const std::vector<Configuration>& configs, const ComparisonRules& rules,
                                     const Hints& hints) {
  take_hints(hints);
  Comparison comparison{.variants = std::vector<ComparedVariant>(configs.size())};
  const auto take_turn = [&](std::size_t index) {
    ComparedVariant& entry = comparison.variants[index];
    if (!entry.outcome.ok()) return;
    Outcome once = build(configs[index]);
    if (once.ok()) once = run(configs[index], entry.counters.empty());
    if (once.ok()) {
      entry.add_sample(once.time_ms, once.metrics);
    } else {
      entry.outcome = once;
    }
  };
  if (built_program(command_)) {
    run_rounds(configs.size(), rules, take_turn);
    return comparison;
  }
  // Taking turns across builds would repeat each build every round, so only those that share one take turns.
  std::map<std::vector<std::string>, std::vector<std::size_t>> by_build;
  for (std::size_t index = 0; index < configs.size(); ++index)
    by_build[filled(command_.build, configs[index])].push_back(index);
  const ComparisonRules equal_rounds =
      by_build.size() > 1 ? ComparisonRules{rules.least_rounds, rules.least_rounds} : rules;
  for (const auto& group : by_build) {
    run_rounds(group.second.size(), equal_rounds, [&](std::size_t member) { take_turn(group.second[member]); });
  }
  return comparison;
}

}  // namespace warpfit
