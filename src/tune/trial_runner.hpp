// Runs one trial or one comparison, and blocks until it is done. The Scheduler decides which, when and on what thread.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "measure/build.hpp"

namespace warpfit {

// A configuration that is being compiled in the background.
struct PendingVariant {
  Configuration config;
  std::function<bool()> is_ready;
  std::function<Built()> take;  // Once it is ready. It may be called again.
};

// How far to work ahead. Each proposal that is made early knows less, so no further than keeps everything busy.
struct Capacity {
  std::size_t lanes = 1;  // Trials that may run at once, each on its own device.
  std::size_t compiling = 1;
  std::size_t ready = 1;  // Variants that only wait for a lane.
  std::size_t in_all = 1;
};

struct RunContext {
  std::optional<Outcome> of_default;  // If it was ok. It sets the timeout.
  std::stop_token stop;               // The call ends soon after this is requested, usually with an exception.
};

class TrialRunner {
 public:
  virtual ~TrialRunner() = default;

  virtual Capacity capacity() const = 0;
  virtual PendingVariant prepare(const Configuration& config) = 0;
  // Called once, before the first prepare(). `wake` may be called from any thread when a variant has become ready.
  virtual void on_ready(const std::function<void()>& /*wake*/) {}
  // Drops every variant that is not ready. No trial is running.
  virtual void drop_pending() {}
  // Configurations with the same key share a build, so it pays to run them one after another.
  virtual std::string build_key(const Configuration& /*config*/) const { return {}; }

  // Calls for different lanes may overlap. Both throw JobError for a failure that is not the variant's.
  virtual Outcome measure(std::size_t lane, const Variant& variant, const SamplingGoal& goal,
                          const RunContext& context) = 0;
  virtual Comparison compare(const std::vector<Variant>& variants, const ComparisonRules& rules,
                             const RunContext& context) = 0;
};

}  // namespace warpfit
