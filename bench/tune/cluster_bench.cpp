// How busy rank 0 keeps the other ranks. Search, store and MPI are real; each trial is a sleep.
//   mpirun --oversubscribe -n 65 build/cluster_bench [SECONDS_A_TRIAL [TRIALS [STRATEGY]]]
#include <fmt/core.h>

#include <cmath>
#include <deque>
#include <thread>

#include "system/files.hpp"
#include "tune/cluster_evaluator.hpp"
#include "tune/tune.hpp"

namespace warpfit {
namespace {

Outcome landscape(const Configuration& config) {
  Outcome outcome{.time_ms = 1};
  for (const auto& entry : config) outcome.time_ms += std::abs(std::sin(entry.second.as_double() * outcome.time_ms));
  return outcome;
}

class SleepingEvaluator : public Evaluator {
 public:
  explicit SleepingEvaluator(double seconds) : seconds_(seconds) {}

  std::size_t room() const override { return 1; }
  void submit(const Configuration& config, const Hints& /*hints*/) override { pending_.push_back(config); }
  void abandon() override { pending_.clear(); }

  std::optional<Trial> next(const Hints& /*hints*/) override {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds_));
    Trial trial{pending_.front(), landscape(pending_.front())};
    pending_.pop_front();
    return trial;
  }

  Comparison compare(const std::vector<Configuration>& configs, const ComparisonRules& /*rules*/,
                     const Hints& /*hints*/, const StopToken& /*stop*/) override {
    Comparison comparison{.variants = std::vector<ComparedVariant>(configs.size())};
    for (std::size_t i = 0; i < configs.size(); ++i)
      comparison.variants[i].add_round({{"time_ms", landscape(configs[i]).time_ms}});
    return comparison;
  }

 private:
  double seconds_;
  std::deque<Configuration> pending_;
};

void lead(ClusterLink& link, double seconds, std::int64_t trials, const std::string& strategy) {
  const auto notice = [](const std::string& text) { fmt::print(stderr, "{}\n", text); };
  SpaceSpec spec;
  for (const char* name : {"A", "B", "C", "D", "E"})
    spec.parameters.push_back({name, Expression("range(1, 11)").evaluate_list({}), 1});
  const Space space(spec, {});
  const Job job{.context = {.problem = "sleep"},
                .space = space,
                .whole_space = space,
                .settings = {.strategy = strategy, .budget = trials}};
  const TemporaryFolder folder;
  Store store = Store::open_for_writing(folder / "bench.db", notice);
  const Environment environment{.notice = notice};
  ClusterEvaluator evaluator(link, open_ranks(link, 0, environment).front(), environment);
  Observer nobody;
  const TuningResult result = tune(job, evaluator, store, nobody);
  dismiss_ranks(link);
  const auto done = static_cast<double>(result.trials.size());
  fmt::print("{} ranks, {} trials of {} s, --strategy {}: {:.1f} s, {:.0f} trials a second, {:.1f}% busy\n",
             link.size() - 1, done, seconds, strategy, result.seconds, done / result.seconds,
             100 * done * seconds / result.seconds / (link.size() - 1));
}

}  // namespace
}  // namespace warpfit

int main(int argc, char** argv) {
  using namespace warpfit;
  const double seconds = argc > 1 ? Value::parse(argv[1]).as_double() : 1;
  const std::unique_ptr<ClusterLink> link = join_cluster();
  if (!link) {
    fmt::print(stderr, "start this with mpirun and at least two ranks\n");
    return 2;
  }
  if (link->rank() == 0) {
    lead(*link, seconds, argc > 2 ? Value::parse(argv[2]).as_int() : 1280, argc > 3 ? argv[3] : "auto");
  } else {
    SleepingEvaluator evaluator(seconds);
    serve_rank(*link, [&evaluator](std::size_t /*task*/) { return OpenedTask{{.depth = 2}, &evaluator}; });
  }
}
