// What set-up and a passing trial cost the host, for each built-in at its GPU size, against a driver that does no work.
// No GPU takes part and nothing is compiled. Usage: trial_bench [PROBLEM[:SIZE]...]
#include <fmt/core.h>

#include <ctime>

#include "bench/trial/idle_device.hpp"
#include "core/statistics.hpp"
#include "measure/measurer.hpp"
#include "problems/problem_kind.hpp"
#include "system/stopwatch.hpp"
#include "variants/catalog.hpp"
#include "workload/instance.hpp"
#include "workload/set_up.hpp"

namespace warpfit::bench {
namespace {

constexpr int trials = 5;
// The most that a variant gets in a search.
constexpr int samples = 30;

double cpu_ms() { return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

DeviceInfo idle_gpu() {
  return {.identity = {.name = "idle", .arch = "sm_90", .units = 132, .backend = "cuda"},
          .max_shared_bytes = 227 << 10,
          .l2_bytes = 50 << 20,
          .memory_bytes = std::int64_t{80} << 30,
          .cooperative_launch = true};
}

void measure(const std::string& word) {
  const std::size_t colon = word.find(':');
  const std::optional<Problem> problem = builtin_problem(word.substr(0, colon));
  if (!problem) throw InputError(unknown_name("built-in", word, builtin_names()));
  IdleDevice device(idle_gpu());
  const Instance instance =
      make_instance(*problem, device.info(), colon == std::string::npos ? Size() : Size::parse(word.substr(colon + 1)));

  Heartbeat heartbeat;
  const Stopwatch wall;
  const double set_up_start = cpu_ms();
  const std::unique_ptr<Workload> workload = make_workload(instance);
  Measurer measurer(device, *workload, std::vector<Binary>(set_up_programs(*workload, device.info()).size()),
                    {.cold = true}, heartbeat);
  const double set_up_wall = wall.ms();
  const double set_up_cpu = cpu_ms() - set_up_start;

  const std::size_t moved_before = device.moved_bytes();
  std::vector<double> trial_ms;
  Outcome outcome;
  for (int trial = 0; trial < trials; ++trial) {
    const double start = cpu_ms();
    const Variant variant{instance.defaults, std::vector<Binary>(workload->plan(instance.defaults).programs.size())};
    outcome = measurer.trial(variant, {.samples = samples});
    trial_ms.push_back(cpu_ms() - start);
  }
  fmt::print("{:24} {:14.0f} {:14.0f} {:13.2f} {:14.1f}  {}\n", word, set_up_wall, set_up_cpu, median(trial_ms),
             static_cast<double>(device.moved_bytes() - moved_before) / trials / 1e3,
             outcome.ok() ? "" : "ends at its check, which needs real results: " + outcome.message);
}

}  // namespace
}  // namespace warpfit::bench

int main(int argc, char** argv) try {
  std::vector<std::string> words(argv + 1, argv + argc);
  if (words.empty()) words = warpfit::builtin_names();
  fmt::print("{:24} {:>14} {:>14} {:>13} {:>14}\n", "problem", "set-up wall ms", "set-up CPU ms", "trial CPU ms",
             "trial kB moved");
  for (const std::string& word : words) warpfit::bench::measure(word);
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 2;
}
