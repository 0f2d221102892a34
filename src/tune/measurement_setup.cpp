#include "tune/measurement_setup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/registry.hpp"
#include "core/constraints.hpp"
#include "core/problem_record.hpp"
#include "core/text.hpp"
#include "measure/compile_choice.hpp"
#include "problems/problem_kind.hpp"
#include "source/compiler_macros.hpp"
#include "tune/command_runner.hpp"
#include "tune/device_runner.hpp"
#include "tune/scheduler.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

std::optional<int> fixed_samples(const MeasureOptions& options) {
  constexpr std::int64_t most_samples = 1'000'000;
  if (!options.samples) return std::nullopt;
  if (*options.samples > most_samples) throw InputError(fmt::format("--samples is over the limit of {}", most_samples));
  return static_cast<int>(*options.samples);
}

std::unique_ptr<TrialRunner> make_command_runner(const Instance& instance, const MeasureOptions& options,
                                                 const Environment& environment) {
  // A whole simulation's build can take most of an hour.
  constexpr double usual_build_timeout_s = 3600;
  constexpr std::size_t unguided_lookahead = 256;
  if (options.timing == "cold" || !options.compiler.empty() || options.sanitize) {
    throw InputError(fmt::format("{} is a whole program, so --timing cold, --compiler and --sanitize do not apply",
                                 instance.problem.name));
  }
  return std::make_unique<CommandRunner>(
      instance, CommandSettings{.timeout_s = options.timeout_s,
                                .build_timeout_s = options.compile_timeout_s.value_or(usual_build_timeout_s),
                                .lookahead = options.unguided ? unguided_lookahead : 1,
                                .pin_device = options.device.find(':') != std::string::npos,
                                .notice = environment.notice,
                                .worker = environment.worker});
}

}  // namespace

CompileSettings MeasureOptions::compile_settings(const WorkerSettings& worker) const {
  constexpr std::int64_t most_jobs = 1024;
  CompileSettings settings{.compiler = {lower_case(compiler), sanitize},
                           .jobs = static_cast<int>(std::min(most_jobs, jobs.value_or(usable_cores()))),
                           .worker = worker};
  settings.timeout_s = compile_timeout_s.value_or(settings.timeout_s);
  return settings;
}

MeasurementSetup::MeasurementSetup(const Problem& problem, const std::vector<DeviceInfo>& devices,
                                   const Size& overrides, const MeasureOptions& options, const Environment& environment)
    : MeasurementSetup(make_instance(problem, devices.front(), overrides), devices, options, environment) {}

MeasurementSetup::MeasurementSetup(Instance given, const std::vector<DeviceInfo>& devices,
                                   const MeasureOptions& options, const Environment& environment)
    : backends(make_backends()), instance(std::move(given)), workload(workload_of(instance)) {
  const Problem& problem = instance.problem;
  const DeviceInfo& device = instance.device;
  const char* usual_timing = device.identity.is_cpu || !workload ? "warm" : "cold";
  context = {.problem = problem.name,
             .fingerprint = fingerprint(problem, instance.size),
             .device = device.identity,
             .driver = device.driver,
             .compiler = "command",
             .size = stored_size(problem, instance.size),
             .timing = options.timing.empty() ? usual_timing : options.timing};
  if (default_is_reference(problem)) context.reference = instance.defaults;
  SchedulerSettings scheduling{
      .defaults = instance.defaults, .samples = fixed_samples(options), .stop = environment.stop()};
  if (!workload) {
    evaluator = std::make_unique<Scheduler>(make_command_runner(instance, options, environment), std::move(scheduling));
    return;
  }
  const Backend& backend = backend_named(backends, device.identity.backend);
  DeviceRunnerSettings settings{.compile = with_working_compiler(options.compile_settings(environment.worker), backend,
                                                                 instance, *workload, environment.notice_once()),
                                .supervisor = {.timeout_s = options.timeout_s,
                                               .notice = environment.notice,
                                               .show_output = options.show_output,
                                               .worker = environment.worker},
                                .cold = context.timing == "cold"};
  if (std::holds_alternative<KernelSpec>(problem.body))
    workload = workload_for_compiler(instance, settings.compile.compiler);
  for (const std::string& text : workload->notices()) environment.notice_once()(text);
  auto runner = std::make_unique<DeviceRunner>(*workload, backend, instance, devices, std::move(settings));
  context.compiler = runner->compiler_identity();
  evaluator = std::make_unique<Scheduler>(std::move(runner), std::move(scheduling));
}

bool MeasurementSetup::times_host() const {
  return !workload || instance.device.identity.is_cpu || workload->clock() == Clock::host;
}

std::unique_ptr<Workload> workload_of(const Instance& instance) {
  return kind_of(instance.problem)->command() != nullptr ? nullptr : make_workload(instance);
}

std::unique_ptr<Workload> workload_for_compiler(Instance& instance, const CompilerChoice& compiler) {
  instance.compiler = compiler.name.empty() ? usual_compiler_of(instance.device) : compiler.name;
  return make_workload(instance);
}

Metrics metrics_of(const Instance& instance) {
  return {.formulas = instance.problem.metrics, .constants = constants_of(instance)};
}

const Expression* broken_constraint(const Instance& instance, const Configuration& config) {
  return broken_constraint(instance.problem.space.constraints, constants_of(instance).with(config));
}

}  // namespace warpfit
