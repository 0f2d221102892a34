#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/search/measurements.hpp"
#include "bench/search/replay.hpp"

namespace warpfit::bench {
namespace {

struct Conditions {
  std::string label;
  std::string strategy = "auto";
  std::size_t trials = 100;
  std::size_t batch = 1;
  double noise = 0;         // Relative, added to the costs that the strategy is told.
  bool until_stop = false;  // Go on past `trials` if the strategy has not yet found a reason to stop.
  std::vector<History> histories;
};

void print_run(const std::string& label, const Landscape& landscape, std::size_t stop, const Curve& curve) {
  fmt::print(R"({{"label": "{}", "kernel": "{}", "stop": {}, "fractions": [{:.5f}], "seconds": [{:.2f}]}})"
             "\n",
             label, landscape.kernel, stop, fmt::join(curve.fractions, ","), fmt::join(curve.seconds, ","));
}

// Prints the run, and returns its first `conditions.trials` trials.
History run(const Landscape& landscape, std::uint64_t seed, const Conditions& conditions) {
  const auto strategy = make_strategy(conditions.strategy, landscape.space,
                                      {seed, static_cast<std::int64_t>(conditions.trials), conditions.histories});
  Random random(seed);
  History history;
  std::vector<double> fractions;
  std::vector<double> seconds;
  std::size_t stop = 0;
  while (fractions.size() < conditions.trials || (conditions.until_stop && stop == 0)) {
    const std::vector<Point> points = strategy->ask(conditions.batch);
    if (points.empty()) break;
    for (const Point& point : points) {
      const auto& [cost, compile_ms, measure_ms] = landscape.entries.at(point);
      const double error = std::exp(conditions.noise * std::normal_distribution()(random));
      strategy->tell(point, cost ? Cost(*cost * error) : cost,
                     trial_effort_ms(compile_ms, measure_ms, conditions.batch));
      if (fractions.size() < conditions.trials) history.trials.emplace_back(landscape.space.configuration(point), cost);
      fractions.push_back(std::max(fractions.empty() ? 0 : fractions.back(), cost ? landscape.optimum / *cost : 0));
      seconds.push_back((seconds.empty() ? 0 : seconds.back()) + (compile_ms + measure_ms) / 1000);
    }
    if (conditions.until_stop && stop == 0 && strategy->reason_to_stop()) stop = fractions.size();
  }
  print_run(conditions.label, landscape, stop, {fractions, seconds});
  return history;
}

std::vector<History> shuffled(std::vector<History> histories, Random random) {
  for (History& history : histories) {
    std::vector<Cost> costs;
    for (const auto& trial : history.trials) costs.push_back(trial.second);
    std::ranges::shuffle(costs, random);
    for (std::size_t i = 0; i < costs.size(); ++i) history.trials[i].second = costs[i];
  }
  return histories;
}

}  // namespace

void measure_time_to_result(const std::vector<Landscape>& landscapes, int seeds) {
  constexpr std::size_t trials = 200;
  for (std::uint64_t seed = 0; seed < seeds * landscapes.size(); ++seed) {
    const Landscape& landscape = landscapes[seed % landscapes.size()];
    for (const std::size_t compilers : {1, 16}) {
      const auto strategy = make_strategy("auto", landscape.space, {.seed = seed});
      print_run(fmt::format("auto, {} compiling", compilers), landscape, 0,
                replay(landscape, *strategy, trials, compilers));
    }
  }
}

void measure_quality(const std::vector<Landscape>& landscapes, int seeds) {
  for (std::size_t first_seed = 0; first_seed < seeds * landscapes.size(); first_seed += landscapes.size()) {
    // Each device's cold run is the history of the others. No two devices share a seed, and so their first trials.
    std::vector<History> cold;
    for (const Landscape& landscape : landscapes) {
      cold.push_back(run(landscape, first_seed + cold.size(), {.label = "auto", .trials = 200, .until_stop = true}));
    }
    for (std::size_t i = 0; i < landscapes.size(); ++i) {
      const std::uint64_t seed = first_seed + i;
      std::vector<History> others;
      for (std::size_t j = 0; j < landscapes.size(); ++j) {
        if (j != i && landscapes[j].kernel == landscapes[i].kernel) others.push_back(cold[j]);
      }
      run(landscapes[i], seed, {.label = "auto, with history", .trials = 50, .histories = others});
      run(landscapes[i], seed, {.label = "auto, shuffled history", .histories = shuffled(others, Random(seed))});
      run(landscapes[i], seed, {.label = "auto, batches of 8", .batch = 8});
      run(landscapes[i], seed, {.label = "auto, 5% noise", .noise = 0.05});
      for (const char* name : {"genetic", "annealing", "pso", "local", "random"}) {
        run(landscapes[i], seed, {.label = name, .strategy = name, .trials = 200});
      }
    }
  }
}

}  // namespace warpfit::bench
