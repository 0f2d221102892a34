#include "tune/command_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <utility>

#include "command/command_program.hpp"
#include "command/output_reader.hpp"
#include "command/program_parts.hpp"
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
      defaults_(instance.defaults),
      device_(instance.device),
      constants_(constants_of(instance)),
      settings_(std::move(settings)) {
  // A bad pattern is refused before anything is built.
  const OutputReader patterns(command_);
  if (!command_.build.empty() && command_.inputs.empty() && !built_program(command_) &&
      compiled_files(command_).empty())
    settings_.notice("edits to the sources of this build will go unnoticed; list them in `inputs`");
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
  Timeouts limits{.other_s = timeout_s, .stop = context.stop};
  if (std::isinf(timeout_s)) {
    limits.on_long_silence = [&](double silent_s) {
      settings_.notice(
          fmt::format("the first run of {} is still going after {:.0f} s. It has no limit unless --timeout gives one",
                      program, silent_s));
    };
  }
  ProcessReply reply;
  try {
    reply = Worker(settings_.worker).call<ProcessReply>(request, limits);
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
    const FileStamps before(places_written_for(config));
    const ProcessReply step = execute(Step::build, config, settings_.build_timeout_s, context);
    outcome = step.outcome;
    if (outcome.status == Status::compile_error && !trim(step.process.err).empty())
      outcome.message = first_diagnostics(step.process.err);
    if (outcome.ok()) build_effects_.note(filled(command_.build, config), filled(command_.run, config), before);
    const std::string saved = saved_programs_ / std::to_string(builds_.size());
    if (outcome.ok() && program) std::filesystem::copy_file(*program, saved);
    builds_[key] = {.outcome = outcome, .saved_program = saved};
    outcome.compile_ms += step.process.wall_ms;
  }
  if (outcome.ok()) current_build_ = key;
  return outcome;
}

// The problem's folder, and whatever the commands name outside it.
Paths CommandRunner::places_written_for(const Configuration& config) const {
  Paths places = {command_.folder};
  for (const auto* arguments : {&command_.build, &command_.run, &command_.check})
    places.merge(paths_named_by(filled(*arguments, config), command_.folder));
  return places;
}

// The time that a program reports may be a small part of the time that it takes, so its timeout follows the latter.
double CommandRunner::run_limit_s(const Configuration& config, const RunContext& context) const {
  // A first run may also wait for a driver to compile its kernels.
  constexpr double least_s = 30;
  if (settings_.timeout_s) return *settings_.timeout_s;
  const auto limit_beside = [&](double wall_ms) { return std::max(least_s, run_timeout_s(std::nullopt, wall_ms)); };
  if (const auto own = wall_ms_.find(config.key()); own != wall_ms_.end()) return limit_beside(own->second);

  // Until the default has run there is nothing to judge a run's length by.
  double usual_ms = std::numeric_limits<double>::infinity();
  if (const std::optional<Outcome>& usual = context.of_default)
    usual_ms = usual->measure_ms / static_cast<double>(std::max<std::size_t>(1, usual->samples_ms.size()));
  if (is_racing_the_best_ || !context.of_default) usual_ms = std::min(usual_ms, quickest_wall_ms_);
  return limit_beside(usual_ms);
}

// It follows a run of the same configuration, so the program is built.
void CommandRunner::add_meter_samples(const Meters& meters, const Configuration& config, Outcome& outcome,
                                      const RunContext& context) {
  for (const std::string& meter : meters) {
    if (!outcome.ok() || prints_metrics_of(meter_kind(meter), command_)) continue;
    const Descriptor held = lock_ ? lock_->acquire(context.stop) : Descriptor();
    const Outcome read = execute(Step::run, config, run_limit_s(config, context), context, meter).outcome;
    if (read.ok()) {
      outcome.add(read.metrics);
    } else {
      outcome = read;
    }
  }
}

// The program is built.
ProcessReply CommandRunner::run(const Configuration& config, const RunContext& context) {
  const Descriptor held = lock_ ? lock_->acquire(context.stop) : Descriptor();
  ProcessReply ran = execute(Step::run, config, run_limit_s(config, context), context);
  if (ran.outcome.ok()) wall_ms_[config.key()] = ran.process.wall_ms;
  return ran;
}

ProcessReply CommandRunner::run_and_check(const Configuration& config, const RunContext& context) {
  // A check may compare large files, however short the run was.
  constexpr double least_check_timeout_s = 60;
  const FileStamps before(places_written_for(config));
  ProcessReply ran = run(config, context);
  if (!ran.outcome.ok()) return ran;

  ProcessReply checked;
  const Paths named = paths_named_by(filled(command_.check, config), command_.folder);
  const CheckedFiles files = result_files_.observe(before.written_since(), named, [&] {
    const Descriptor held = lock_ ? lock_->acquire(context.stop) : Descriptor();
    checked = execute(Step::check, config, std::max(run_limit_s(config, context), least_check_timeout_s), context);
  });
  if (!checked.outcome.ok()) return checked;

  const bool shows_what_is_usual = config == defaults_ || files.used_a_new_file();
  if (!result_files_.knows_usual_files() && shows_what_is_usual) result_files_.take_as_usual(files);
  // In a resumed search, the file that passed may be from the last one. Only the default can show whether it is.
  if (!result_files_.knows_usual_files() && !std::exchange(has_tried_default_, true)) {
    Outcome of_default;
    is_racing_the_best_ = false;
    take_sample(defaults_, of_default, context);
    const Outcome built = build(config, context);
    return built.ok() ? run_and_check(config, context) : ProcessReply{.outcome = built};
  }
  if (const std::optional<std::string> doubt = result_files_.doubt_about(files))
    ran.outcome = Outcome::failure(Status::wrong_result, *doubt);
  return ran;
}

// Adds one sample to `outcome`, or makes it a failure. The first sample's results are checked.
void CommandRunner::take_sample(const Configuration& config, Outcome& outcome, const RunContext& context) {
  ProcessReply ran{.outcome = build(config, context)};
  outcome.compile_ms += ran.outcome.compile_ms;
  // A configuration's first run may pay for a driver's compile or for cold files, so it is never a sample.
  const bool is_cold = !wall_ms_.contains(config.key());
  if (ran.outcome.ok() && is_cold) ran = run(config, context);
  const bool needs_check = outcome.samples_ms.empty() && !command_.check.empty();
  if (ran.outcome.ok()) ran = needs_check ? run_and_check(config, context) : run(config, context);
  files_.require_unchanged();
  if (!ran.outcome.ok()) {
    outcome = ran.outcome;
    return;
  }
  outcome.add(ran.outcome.metrics.with({{"time_ms", ran.outcome.time_ms}}));
  outcome.measure_ms += ran.process.wall_ms;
  quickest_wall_ms_ = std::min(quickest_wall_ms_, ran.process.wall_ms);
}

Outcome CommandRunner::measure(std::size_t /*lane*/, const Variant& variant, const SamplingGoal& goal,
                               const RunContext& context) {
  is_racing_the_best_ = goal.best_ms && variant.config != defaults_;
  Outcome outcome = take_samples(goal, [&](Outcome& so_far) { take_sample(variant.config, so_far, context); });
  is_racing_the_best_ = false;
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
      if (entry.outcome.ok()) take_sample(variants[index].config, entry.outcome, context);
      add_meter_samples(rules.meters, variants[index].config, entry.outcome, context);
      entry.rounds = static_cast<int>(entry.outcome.samples_ms.size());
    });
  }
  return comparison;
}

}  // namespace warpfit
