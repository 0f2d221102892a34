// Usage: online_bench SEEDS BUDGET RECORDING...
// Replays recordings as simulations of 2,000 steps, with 3% noise and a cost that drifts by a factor of five, and times
// the tuner's own calls. A BUDGET of 0 lets the search decide.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <random>
#include <warpfit/online.hpp>

#include "formats/recording.hpp"
#include "system/files.hpp"
#include "system/stopwatch.hpp"

namespace warpfit::bench {
namespace {

constexpr int steps = 2000;

// A recording as a program: its valid configurations, and the time of a step with each.
class Simulation {
 public:
  explicit Simulation(const std::string& path) : recording_(read_recordings(path).recordings.at(0)) {
    std::erase_if(recording_.parameters, [](const Parameter& parameter) { return parameter.values.size() == 1; });
    for (const Trial& trial : recording_.trials) {
      if (!trial.outcome.ok()) continue;
      times_ms_[key_of([&](const std::string& name) { return trial.config.at(name).text(); })] = trial.outcome.time_ms;
      sorted_.push_back(&trial);
    }
    std::ranges::sort(sorted_, {}, [](const Trial* trial) { return trial->outcome.time_ms; });
  }

  double best_ms() const { return sorted_.front()->outcome.time_ms; }
  // No recording names a default, so the median configuration stands in.
  const Trial& default_trial() const { return *sorted_[sorted_.size() / 2]; }
  double random_ms(std::mt19937_64& random) const { return sorted_[random() % sorted_.size()]->outcome.time_ms; }

  // Nothing for a configuration that failed or that the recording's constraints left out.
  std::optional<double> time_ms(const Tuned& config) const {
    const auto found = times_ms_.find(key_of([&](const std::string& name) { return config.get<std::string>(name); }));
    return found == times_ms_.end() ? std::nullopt : std::optional(found->second);
  }

  std::string problem_file() const {
    std::string text = "constraints = [" + constraints() + "]\n[parameters]\n";
    for (const Parameter& parameter : recording_.parameters) {
      std::string values;
      for (const Value& value : parameter.values) values += value.text() + ",";
      text += fmt::format("{} = {{values = [{}], default = {}}}\n", parameter.name, values,
                          default_trial().config.at(parameter.name).text());
    }
    return text;
  }

 private:
  std::string key_of(const std::function<std::string(const std::string&)>& text_of) const {
    std::string key;
    for (const Parameter& parameter : recording_.parameters) key += text_of(parameter.name) + ",";
    return key;
  }

  // A recording holds no constraints, so the pairs of values that never occur together stand in for them.
  std::string constraints() const {
    std::string text;
    const std::vector<Parameter>& parameters = recording_.parameters;
    for (auto a = parameters.begin(); a != parameters.end(); ++a) {
      for (auto b = a + 1; b != parameters.end(); ++b) {
        std::map<Value, std::map<Value, int>> counts;
        for (const Trial& trial : recording_.trials) ++counts[trial.config.at(a->name)][trial.config.at(b->name)];
        for (const auto& [value, partners] : counts) {
          if (partners.size() == b->values.size()) continue;
          std::string listed;
          for (const auto& partner : partners) listed += partner.first.text() + ",";
          text += fmt::format("'{} != {} or {} in [{}]',", a->name, value.text(), b->name, listed);
        }
      }
    }
    return text;
  }

  Recording recording_;
  std::map<std::string, double> times_ms_;
  std::vector<const Trial*> sorted_;
};

// Odd seeds grow dearer and even ones cheaper.
double drift_at(int step, unsigned seed) {
  return std::pow(seed % 2 == 1 ? 5.0 : 0.2, static_cast<double>(step) / steps);
}

struct Run {
  double cost = 0;    // The whole run over what the best configuration would have cost.
  double ending = 0;  // The last step's configuration over the best.
  double tuning_steps = 0;
  double mean_call_ms = 0;
  double longest_call_ms = 0;
  double tuned_call_ns = 0;
};

double ideal_cost(const Simulation& simulation, unsigned seed) {
  double sum = 0;
  for (int step = 0; step < steps; ++step) sum += drift_at(step, seed) * simulation.best_ms();
  return sum;
}

Run tune_online(const Simulation& simulation, unsigned seed, std::int64_t budget) {
  const TemporaryFolder folder;
  write_file_atomically(folder / "step.toml", simulation.problem_file());
  Tuner tuner{folder / "step.toml", "GPU", {}, {.db = folder / "warpfit.db", .budget = budget, .seed = seed}};
  if (tuner.done()) throw std::runtime_error(tuner.error());
  std::mt19937_64 random(seed);
  std::normal_distribution<double> noise(1, 0.03);
  Run run;
  for (int step = 0; step < steps; ++step) {
    const bool is_tuning = !tuner.done();
    const Stopwatch calls;
    const std::optional<double> ms = simulation.time_ms(tuner.next());
    ms ? tuner.report(*ms * drift_at(step, seed) * noise(random)) : tuner.fail("not in the recording");
    if (is_tuning) {
      ++run.tuning_steps;
      run.mean_call_ms += calls.ms();
      run.longest_call_ms = std::max(run.longest_call_ms, calls.ms());
    }
    // A step that fails is charged as if the program then had to run it with the default.
    run.ending = ms.value_or(simulation.default_trial().outcome.time_ms);
    run.cost += run.ending * drift_at(step, seed);
  }
  run.cost /= ideal_cost(simulation, seed);
  run.ending /= simulation.best_ms();
  run.mean_call_ms /= run.tuning_steps;

  constexpr int calls = 200'000;
  const Stopwatch tuned;
  for (int call = 0; call < calls; ++call) {
    tuner.next();
    tuner.report(1);
  }
  run.tuned_call_ns = tuned.seconds() * 1e9 / calls;
  return run;
}

// The rival tries random configurations that work, one step each, and keeps the quickest. It is spared the drift.
Run search_at_random(const Simulation& simulation, unsigned seed, std::int64_t trials) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> noise(1, 0.03);
  std::pair<double, double> seen_and_true_ms(INFINITY, 0);
  Run run;
  for (int step = 0; step < steps; ++step) {
    const double ms = step < trials ? simulation.random_ms(random) : seen_and_true_ms.second;
    if (step < trials) seen_and_true_ms = std::min(seen_and_true_ms, {ms * noise(random), ms});
    run.cost += ms * drift_at(step, seed) / ideal_cost(simulation, seed);
  }
  run.ending = seen_and_true_ms.second / simulation.best_ms();
  return run;
}

void report(const std::filesystem::path& path, unsigned seeds, std::int64_t budget) {
  constexpr std::int64_t usual_trials = 100;
  const Simulation simulation(path);
  Run mean;
  Run rival;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const Run run = tune_online(simulation, seed, budget);
    for (const auto figure : {&Run::cost, &Run::ending, &Run::tuning_steps, &Run::mean_call_ms, &Run::tuned_call_ns})
      mean.*figure += run.*figure / seeds;
    mean.longest_call_ms = std::max(mean.longest_call_ms, run.longest_call_ms);
    const Run random = search_at_random(simulation, seed, budget > 0 ? budget : usual_trials);
    rival.cost += random.cost / seeds;
    rival.ending += random.ending / seeds;
  }
  fmt::print("{:24} {:6.3f} {:6.3f} {:6.0f} {:8.2f} {:7.2f} {:6.2f} {:8.2f} {:7.1f} {:8.0f}\n",
             (path.parent_path().filename() / path.stem().stem()).string(), mean.cost, mean.ending, mean.tuning_steps,
             simulation.default_trial().outcome.time_ms / simulation.best_ms(), rival.cost, rival.ending,
             mean.mean_call_ms, mean.longest_call_ms, mean.tuned_call_ns);
  std::fflush(stdout);
}

}  // namespace
}  // namespace warpfit::bench

int main(int argc, char** argv) {
  if (argc < 4) {
    fmt::print(stderr, "usage: online_bench SEEDS BUDGET RECORDING...\n");
    return 2;
  }
  fmt::print("{:24}   cost ending  steps  default  random ending  mean ms  max ms tuned ns\n", "");
  for (int i = 3; i < argc; ++i) {
    warpfit::bench::report(argv[i], static_cast<unsigned>(std::stoul(argv[1])), std::stoll(argv[2]));
  }
}
