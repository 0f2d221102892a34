#include "tune/command_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "command/command_program.hpp"
#include "core/text.hpp"
#include "measure/device_supervisor.hpp"
#include "problems/problem_kind.hpp"
#include "source/placeholders.hpp"
#include "tune/core/job.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

std::string end_of_output(const ProcessResult& process) {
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

// A program that prints such figures itself needs no sensor.
bool prints_metrics_of(const MeterKind& meter, const CommandSpec& command) {
  const auto is_the_meters = [&meter](const OutputPattern& metric) {
    return std::ranges::count(meter.metrics, metric.name) > 0;
  };
  return std::ranges::any_of(command.metrics, is_the_meters);
}

}  // namespace

CommandRunner::CommandRunner(const Instance& instance, CommandSettings settings)
    : command_(*kind_of(instance.problem)->command()),
      device_(instance.device),
      constants_(constants_of(instance)),
      settings_(std::move(settings)) {
  // A bad pattern is refused before anything is built.
  const OutputReader patterns(command_);
  if (device_.identity.is_cpu) return;
  lock_.emplace(device_, settings_.notice);
  if (settings_.pin_device) command_.environment.insert(command_.environment.begin(), only_device(device_));
}

Capacity CommandRunner::capacity() const {
  const std::size_t ahead = command_.build.empty() ? 1 : settings_.lookahead;
  return {.ready = ahead, .in_all = ahead};
}

// All builds write to one folder, so each is part of its trial.
PendingVariant CommandRunner::prepare(const Configuration& config) {
  return {.config = config,
          .is_ready = [] { return true; },
          .take = [config] { return Built{.variant = {.config = config}}; }};
}

std::vector<std::string> CommandRunner::filled(const std::vector<std::string>& arguments,
                                               const Configuration& config) const {
  return fill_placeholders(arguments, constants_.with(config));
}

std::string CommandRunner::build_key(const Configuration& config) const {
  return join(filled(command_.build, config), std::string(1, '\0'));
}

// Each step has a worker of its own, whose process group goes with it and takes along whatever the step left running.
ProcessReply CommandRunner::execute(Step step, const Configuration& config, double timeout_s, const RunContext& context,
                                    const std::string& meter) const {
  const bool is_build = step == Step::build;
  const bool is_check = step == Step::check;
  const std::vector<std::string>& after_build = is_check ? command_.check : command_.run;
  ProcessRequest request{.arguments = filled(is_build ? command_.build : after_build, config),
                         .options = {.folder = command_.folder},
                         .meter = meter,
                         .device = device_};
  request.options.environment.emplace_back("TMPDIR", environment_variable("TMPDIR").value_or("/tmp"));
  for (const auto& [name, value] : command_.environment) {
    if (!is_build) request.options.environment.emplace_back(name, filled({value}, config).front());
  }
  if (step == Step::run && meter.empty()) request.patterns = command_;
  const std::string& program = request.arguments.front();
  ProcessReply reply;
  try {
    reply = Worker(settings_.worker).call<ProcessReply>(request, {.other_s = timeout_s, .stop = context.stop});
  } catch (const WorkerLost& lost) {
    reply.outcome = Outcome::failure(lost.status(), fmt::format("{} {}", program, lost.what()));
    (is_build ? reply.outcome.compile_ms : reply.outcome.measure_ms) = 1000 * timeout_s;
  } catch (const JobError& error) {
    throw InputError(command_.place, error.what());
  }
  if (!reply.meter_error.empty()) throw JobError(reply.meter_error);
  if (reply.process.ok()) return reply;
  const Status failed_run = is_check ? Status::wrong_result : Status::crash;
  const Exit exit{.code = reply.process.exit_code, .signal = reply.process.signal};
  reply.outcome =
      Outcome::failure(is_build ? Status::compile_error : failed_run,
                       fmt::format("{} ended with {}{}", program, exit.text(), end_of_output(reply.process)));
  return reply;
}

Outcome CommandRunner::build(const Configuration& config, const RunContext& context) {
  const std::string key = build_key(config);
  if (command_.build.empty() || key == current_build_) return {};
  const std::optional<std::string> program = built_program(command_);
  const auto earlier = builds_.find(key);
  if (earlier != builds_.end() && !earlier->second.outcome.ok()) return earlier->second.outcome;
  current_build_.reset();

  Outcome outcome;
  if (earlier != builds_.end() && program) {
    std::filesystem::remove(*program);
    std::filesystem::copy_file(earlier->second.saved_program, *program);
  } else {
    const ProcessReply step = execute(Step::build, config, settings_.build_timeout_s, context);
    outcome = step.outcome;
    if (outcome.status == Status::compile_error && !trim(step.process.err).empty())
      outcome.message = first_diagnostics(step.process.err);
    const std::string saved = saved_programs_ / std::to_string(builds_.size());
    if (outcome.ok() && program) std::filesystem::copy_file(*program, saved);
    builds_[key] = {.outcome = outcome, .saved_program = saved};
    outcome.compile_ms += step.process.wall_ms;
  }
  if (outcome.ok()) current_build_ = key;
  return outcome;
}

// The time that a program reports may be a small part of the time that it takes, so its timeout follows the latter.
// Until one run has ended there is nothing to judge a run's length by.
double CommandRunner::run_limit_s(const RunContext& context) {
  if (const auto& usual = context.of_default; usual && !usual_wall_ms_)
    usual_wall_ms_ = usual->measure_ms / static_cast<double>(std::max<std::size_t>(1, usual->samples_ms.size()));
  return run_timeout_s(settings_.timeout_s, usual_wall_ms_.value_or(std::numeric_limits<double>::infinity()));
}

// It follows a run of the same configuration, so the program is built.
void CommandRunner::add_meter_samples(const Meters& meters, const Configuration& config, Outcome& outcome,
                                      const RunContext& context) {
  for (const std::string& meter : meters) {
    if (!outcome.ok() || prints_metrics_of(meter_kind(meter), command_)) continue;
    const Descriptor held = lock_ ? lock_->acquire(context.stop) : Descriptor();
    const Outcome read = execute(Step::run, config, run_limit_s(context), context, meter).outcome;
    if (read.ok()) {
      outcome.add(read.metrics);
    } else {
      outcome = read;
    }
  }
}

// Adds one sample to `outcome`, or makes it a failure. The first run's results are checked.
void CommandRunner::run_once(const Configuration& config, Outcome& outcome, const RunContext& context) {
  // A check may compare large files, however short the run was.
  constexpr double least_check_timeout_s = 60;
  const double timeout_s = run_limit_s(context);
  ProcessReply ran{.outcome = build(config, context)};
  outcome.compile_ms += ran.outcome.compile_ms;
  const Descriptor held = lock_ && ran.outcome.ok() ? lock_->acquire(context.stop) : Descriptor();
  if (ran.outcome.ok()) ran = execute(Step::run, config, timeout_s, context);
  if (ran.outcome.ok() && !usual_wall_ms_) usual_wall_ms_ = ran.process.wall_ms;
  if (ran.outcome.ok() && outcome.samples_ms.empty() && !command_.check.empty()) {
    const double limit_s = std::max(timeout_s, least_check_timeout_s);
    const ProcessReply checked = execute(Step::check, config, limit_s, context);
    if (!checked.outcome.ok()) ran = checked;
  }
  files_.require_unchanged();
  if (!ran.outcome.ok()) {
    outcome = ran.outcome;
    return;
  }
  outcome.add(ran.outcome.metrics.with({{"time_ms", ran.outcome.time_ms}}));
  outcome.measure_ms += ran.process.wall_ms;
}

Outcome CommandRunner::measure(std::size_t /*lane*/, const Variant& variant, const SamplingGoal& goal,
                               const RunContext& context) {
  Outcome outcome = take_samples(goal, [&](Outcome& so_far) { run_once(variant.config, so_far, context); });
  if (goal.metered) {
    take_metered_samples(*goal.metered, outcome, [&](Outcome& so_far) {
      add_meter_samples(goal.metered->meters, variant.config, so_far, context);
    });
  }
  return outcome;
}

Comparison CommandRunner::compare(const std::vector<Variant>& variants, const ComparisonRules& rules,
                                  const RunContext& context) {
  // Where a build cannot be saved, taking turns would repeat it every round, so only those that share one take turns.
  std::map<std::string, std::vector<std::size_t>> groups;
  for (std::size_t index = 0; index < variants.size(); ++index)
    groups[built_program(command_) ? "" : build_key(variants[index].config)].push_back(index);
  ComparisonRules equal_rounds = rules;
  if (groups.size() > 1) equal_rounds.most_rounds = rules.least_rounds;

  Comparison comparison{.variants = std::vector<ComparedVariant>(variants.size())};
  for (const auto& group : groups) {
    run_rounds(group.second.size(), equal_rounds, [&](std::size_t member) {
      const std::size_t index = group.second[member];
      ComparedVariant& entry = comparison.variants[index];
      if (entry.outcome.ok()) run_once(variants[index].config, entry.outcome, context);
      add_meter_samples(rules.meters, variants[index].config, entry.outcome, context);
      entry.rounds = static_cast<int>(entry.outcome.samples_ms.size());
    });
  }
  return comparison;
}

}  // namespace warpfit
