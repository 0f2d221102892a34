// Builds, runs and checks a whole program, one configuration at a time.
#pragma once

#include <deque>
#include <future>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "measure/device_lock.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "tune/evaluator.hpp"
#include "workload/command_program.hpp"
#include "workload/workload.hpp"

namespace warpfit {

struct CommandSettings {
  std::optional<double> timeout_s;
  double build_timeout_s = 0;
  std::optional<int> samples;
  // How many configurations it may hold, so as to take those that share a build one after another.
  std::size_t lookahead = 1;
  bool pin_device = false;  // The program sees only the instance's GPU.
  Notice notice;
};

class CommandEvaluator : public Evaluator {
 public:
  CommandEvaluator(const Instance& instance, CommandSettings settings);

  std::size_t room() const override { return settings_.lookahead - pending_.size() - (result_.valid() ? 1 : 0); }
  void submit(const Configuration& config, const Hints& /*hints*/) override { pending_.push_back(config); }
  std::optional<Trial> next(const Hints& hints) override;
  void abandon() override;
  Comparison compare(const std::vector<Configuration>& configs, const ComparisonRules& rules,
                     const Hints& hints) override;

 private:
  struct Step {
    Outcome outcome;
    ProcessResult process;
  };

  std::vector<std::string> filled(const std::vector<std::string>& arguments, const Configuration& config) const;
  Step execute(const std::vector<std::string>& arguments, const Configuration& config, double timeout_s,
               Status failure) const;
  Outcome build(const Configuration& config);
  Outcome run(const Configuration& config, bool with_check);
  Outcome measure(const Configuration& config, const SamplingGoal& goal);
  void check_surroundings();
  void take_hints(const Hints& hints);

  CommandSpec command_;
  NamedValues constants_;
  CommandSettings settings_;
  Configuration defaults_;
  OutputReader reader_;
  std::optional<DeviceLock> lock_;
  std::optional<Configuration> last_good_;
  std::deque<Configuration> pending_;
  std::optional<double> usual_wall_ms_;

  std::vector<std::string> current_build_;
  // By build command. A program that was built is kept in `shelf_`, where it is known to be the build's only product.
  struct EarlierBuild {
    Outcome outcome;
    std::string shelved;
  };
  std::map<std::vector<std::string>, EarlierBuild> builds_;
  TemporaryFolder shelf_;

  // A trial runs on a thread, so that a signal or a time limit can end it. Meanwhile it owns the fields above, but
  // `pending_`.
  std::stop_token stop_;
  std::future<Trial> result_;
  std::jthread thread_;
};

}  // namespace warpfit
