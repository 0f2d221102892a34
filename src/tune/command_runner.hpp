// Builds, runs and checks a whole program, one configuration at a time.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>

#include "command/build_effects.hpp"
#include "command/command_files.hpp"
#include "command/result_files.hpp"
#include "measure/device_lock.hpp"
#include "measure/worker_settings.hpp"
#include "system/files.hpp"
#include "tune/trial_runner.hpp"

namespace warpfit {

struct CommandSettings {
  std::optional<double> timeout_s;
  double build_timeout_s = 0;
  // How many configurations may wait, so that those which share a build can run one after another.
  std::size_t lookahead = 1;
  bool pin_device = false;  // The program sees only the instance's GPU.
  Notice notice;
  WorkerSettings worker;
};

class CommandRunner : public TrialRunner {
 public:
  CommandRunner(const Instance& instance, CommandSettings settings);

  Capacity capacity() const override;
  PendingVariant prepare(const Configuration& config) override;
  std::string build_key(const Configuration& config) const override;
  Outcome measure(std::size_t lane, const Variant& variant, const SamplingGoal& goal,
                  const RunContext& context) override;
  Comparison compare(const std::vector<Variant>& variants, const ComparisonRules& rules,
                     const RunContext& context) override;

 private:
  enum class Step : std::uint8_t { build, run, check };

  std::vector<std::string> filled(const std::vector<std::string>& arguments, const Configuration& config) const;
  ProcessReply execute(Step step, const Configuration& config, double timeout_s, const RunContext& context,
                       const std::string& meter = "") const;
  Outcome build(const Configuration& config, const RunContext& context);
  Paths places_written_for(const Configuration& config) const;
  double run_limit_s(const Configuration& config, const RunContext& context) const;
  void add_meter_samples(const Meters& meters, const Configuration& config, Outcome& outcome,
                         const RunContext& context);
  ProcessReply run(const Configuration& config, const RunContext& context);
  ProcessReply run_and_check(const Configuration& config, const RunContext& context);
  void take_sample(const Configuration& config, Outcome& outcome, const RunContext& context);

  CommandSpec command_;
  Configuration defaults_;
  DeviceInfo device_;
  NamedValues constants_;
  CommandSettings settings_;
  std::optional<DeviceLock> lock_;

  CommandFileWatch files_{command_};
  ResultFiles result_files_;
  bool has_tried_default_ = false;
  std::map<std::string, double> wall_ms_;  // Of the last run of each configuration that has worked, by its key.
  bool is_racing_the_best_ = false;        // In a trial whose objective is time.
  double quickest_wall_ms_ = std::numeric_limits<double>::infinity();  // Of a run that gave a sample.

  BuildEffects build_effects_{command_, settings_.notice};
  std::optional<std::string> current_build_;
  // By build key. A program that was built is copied to `saved_programs_`, if it is the build's only known product.
  struct EarlierBuild {
    Outcome outcome;
    std::string saved_program;
  };
  std::map<std::string, EarlierBuild> builds_;
  TemporaryFolder saved_programs_;
};

}  // namespace warpfit
