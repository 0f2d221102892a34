#include "cli/measure_options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "problems/problem_kind.hpp"
#include "system/signals.hpp"

namespace warpfit {

void declare_measure_options(Options& options, MeasureOptions& measure) {
  options.text("--device", "D", measure.device,
               "cuda[:N], hip[:N], opencl[:N], cpu, all, or a list. Default: the first GPU");
  options.text("--compiler", "NAME", measure.compiler,
               "nvrtc, nvcc, hiprtc, hipcc or host. Default: the first that can build the source");
  options.choice("--timing", measure.timing, {"cold", "warm"},
                 "Whether L2 is flushed before each sample. Default: cold on a GPU");
  declare_measure_limits(options, measure);
}

void declare_measure_limits(Options& options, MeasureOptions& measure) {
  options.integer("--jobs", measure.jobs, 1, "Parallel compiles. Default: one for each core");
  options.integer("--samples", measure.samples, 1, "Time each variant exactly this often");
  options.duration("--timeout", measure.timeout_s,
                   "For one run. Default: 10 times the best so far, and at least 10s, or 30s for a program");
  options.duration("--compile-timeout", measure.compile_timeout_s,
                   "For one compile. Default: 120s, or 1h for a program's build");
}

Environment interruptible_environment() { return {.worker = {.stop = catch_interrupts()}, .notice = notice}; }

Problem load_runnable_problem(const std::string& name_or_path) {
  Problem problem = load_problem(name_or_path);
  kind_of(problem)->require_runnable();
  return problem;
}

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
