#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>

#include "bench/search/measurements.hpp"
#include "formats/t1.hpp"
#include "problem_file/problem_file.hpp"

namespace warpfit::bench {
namespace {

double cpu_ms() { return 1000.0 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// Of this program alone: getrusage() would report the peak of the process that started it, if that was higher.
double peak_mb() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

Problem read_problem(const std::string& path) {
  return path.ends_with(".json") ? read_t1(path) : read_problem_file(path);
}

// Any cost with some structure will do.
double cost_of(const Point& point) {
  double sum = 0;
  for (std::size_t p = 0; p < point.size(); ++p) sum += std::sin(point[p] + 3.0 * point[(p + 1) % point.size()]);
  return std::exp(sum / 4);
}

}  // namespace

void measure_proposals(const std::string& path) {
  // The window spans one refit of the model, as every window that ends a third later than it starts does.
  constexpr int first = 170;
  constexpr int last = 230;
  constexpr std::size_t stored_trials = 100'000;
  const Problem problem = read_problem(path);
  const Space space(problem.space, problem.size);
  auto strategy = make_strategy("auto", space, {});
  double total = 0;
  double slowest = 0;
  for (int trial = 0; trial < last; ++trial) {
    const double start = cpu_ms();
    const Point point = strategy->ask(1).at(0);
    strategy->tell(point, cost_of(point), 0);
    const double spent = trial >= first ? cpu_ms() - start : 0;
    total += spent;
    slowest = std::max(slowest, spent);
  }

  const double most = std::min<double>(stored_trials, 0.9 * space.valid_count().value_or(space.total()));
  const std::vector<Point> stored = make_strategy("random", space, {})->ask(static_cast<std::size_t>(most));
  strategy.reset();
  const double start = cpu_ms();
  strategy = make_strategy("auto", space, {});
  for (const Point& point : stored) strategy->tell(point, cost_of(point), 0);
  strategy->ask(1);
  fmt::print(R"({{"mean_ms": {}, "slowest_ms": {}, "stored": {}, "resume_ms": {}, "peak_mb": {}}})"
             "\n",
             total / (last - first), slowest, stored.size(), cpu_ms() - start, peak_mb());
}

void measure_building(const std::string& path) {
  const Problem problem = read_problem(path);
  const double memory = peak_mb();
  const double start = cpu_ms();
  const Space space(problem.space, problem.size);
  fmt::print(R"({{"valid": {}, "ms": {}, "mb": {}}})"
             "\n",
             space.valid_count().value(), cpu_ms() - start, peak_mb() - memory);
}

}  // namespace warpfit::bench
