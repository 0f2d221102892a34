#include "cli/measurement_setup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/registry.hpp"
#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "tune/command_evaluator.hpp"
#include "tune/live_evaluator.hpp"
#include "variants/catalog.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

constexpr std::int64_t most_jobs = 1024;
constexpr std::int64_t most_samples = 1'000'000;
constexpr double build_timeout_s = 3600;
constexpr std::size_t unguided_lookahead = 256;

std::optional<int> samples_of(const MeasureOptions& options) {
  if (!options.samples) return std::nullopt;
  if (*options.samples > most_samples) throw InputError(fmt::format("--samples is over the limit of {}", most_samples));
  return static_cast<int>(*options.samples);
}

}  // namespace

void MeasureOptions::declare(Options& options) {
  options.text("--device", "D", device, "cuda[:N], hip[:N], opencl[:N], cpu, all, or a list. Default: the first GPU");
  options.text("--compiler", "NAME", compiler, "nvcc instead of NVRTC, for a build that ships nvcc's code");
  options.choice("--timing", timing, {"cold", "warm"},
                 "Whether L2 is flushed before each sample. Default: cold on a GPU");
  options.integer("--jobs", jobs, 1, "Parallel compiles. Default: one for each core");
  options.integer("--samples", samples, 1, "Time each variant exactly this often");
  options.duration("--timeout", timeout_s,
                   "For one run. Default: 100 times the default configuration's, and at least 10s");
  options.duration("--compile-timeout", compile_timeout_s,
                   "For one compile. Default: 120s, or 1h for a program's build");
}

CompileSettings MeasureOptions::compile_settings() const {
  CompileSettings settings{.compiler = {lower_case(compiler), sanitize},
                           .jobs = static_cast<int>(std::min(most_jobs, jobs.value_or(usable_cores())))};
  settings.timeout_s = compile_timeout_s.value_or(settings.timeout_s);
  return settings;
}

MeasurementSetup::MeasurementSetup(const Problem& problem, const std::vector<DeviceInfo>& devices,
                                   const Size& overrides, const MeasureOptions& options)
    : backends(make_backends()), instance(make_instance(problem, devices.front(), overrides)) {
  const DeviceInfo& device = instance.device;
  const bool is_program = std::holds_alternative<CommandSpec>(problem.body);
  if (!is_program) workload = make_workload(instance);
  const char* usual_timing = device.identity.is_cpu || is_program ? "warm" : "cold";
  context = {.problem = problem.name,
             .fingerprint = fingerprint(problem),
             .device = device.identity,
             .driver = device.driver,
             .size = stored_size(problem, instance.size),
             .timing = options.timing.empty() ? usual_timing : options.timing};

  if (is_program) {
    if (context.timing != usual_timing || !options.compiler.empty() || options.sanitize) {
      throw InputError(
          fmt::format("{} is a whole program, so --timing cold, --compiler and --sanitize do not apply", problem.name));
    }
    context.compiler = "command";
    evaluator = std::make_unique<CommandEvaluator>(
        instance, CommandSettings{options.timeout_s, options.compile_timeout_s.value_or(build_timeout_s),
                                  samples_of(options), options.unguided ? unguided_lookahead : 1,
                                  options.device.find(':') != std::string::npos, notice});
    return;
  }
  const Backend& backend = backend_named(backends, device.identity.backend);
  LiveSettings settings{
      .compile = options.compile_settings(),
      .supervisor = {.timeout_s = options.timeout_s, .notice = notice, .show_output = options.show_output},
      .cold = context.timing == "cold",
      .samples = samples_of(options)};
  auto live = std::make_unique<LiveEvaluator>(*workload, backend, instance, devices, std::move(settings));
  context.compiler = live->compiler_identity();
  evaluator = std::move(live);
}

bool MeasurementSetup::times_host() const {
  return !workload || instance.device.identity.is_cpu || workload->clock() == Clock::host;
}

Problem load_runnable_problem(const std::string& name_or_path) {
  Problem problem = load_problem(name_or_path);
  if (std::holds_alternative<std::monostate>(problem.body)) throw InputError(problem.unrunnable);
  return problem;
}

Metrics metrics_of(const Instance& instance) { return {instance.problem.metrics, constants_of(instance)}; }

std::string run_command_line(const std::string& word, const DeviceInfo& device, const Size& overrides,
                             const MeasureOptions& options, const Configuration& config) {
  std::vector<std::string> words = {"warpfit", "run", word, "--device", device.label()};
  const auto add = [&words](const char* option, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {option, value});
  };
  const auto seconds = [](std::optional<double> given) { return given ? fmt::format("{}s", *given) : ""; };
  add("--size", overrides.text());
  add("--compiler", options.compiler);
  add("--timing", options.timing);
  add("--timeout", seconds(options.timeout_s));
  add("--compile-timeout", seconds(options.compile_timeout_s));
  for (const auto& [name, value] : config) add("--set", name + "=" + value.text());
  std::ranges::transform(words, words.begin(), shell_quote);
  return join(words, " ");
}

}  // namespace warpfit
