// Configurations to outcomes. On a device, from a recording, as a program or on MPI ranks: the search is the same.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "measure/sampling.hpp"
#include "system/stop_token.hpp"

namespace warpfit {

// What the run has learnt so far.
struct Hints {
  SamplingGoal goal;
  std::optional<Outcome> of_default;  // If it was ok. It sets the timeout.
  // The outcome of an identical variant, if one was measured.
  std::function<std::optional<Outcome>(const std::string& variant)> measured;
};

class Evaluator {
 public:
  virtual ~Evaluator() = default;

  // How many more configurations it wants now. At least one while it has none.
  virtual std::size_t room() const = 0;
  virtual void submit(const Configuration& config, const Hints& hints) = 0;
  // A submitted configuration with its outcome; or nothing, after a short wait, so that the caller can check its clock.
  virtual std::optional<Trial> next(const Hints& hints) = 0;
  // Drops all that was submitted and not returned.
  virtual void abandon() = 0;

  // Measures these afresh and side by side on one device. A recording can only repeat its outcomes.
  virtual Comparison compare(const std::vector<Configuration>& configs, const ComparisonRules& rules,
                             const Hints& hints, const StopToken& stop) = 0;
};

// One configuration, start to end.
inline Outcome evaluate(Evaluator& evaluator, const Configuration& config, const StopToken& stop = {}) {
  evaluator.submit(config, {});
  std::optional<Trial> trial;
  while (!trial) {
    stop.throw_if_interrupted();
    trial = evaluator.next({});
  }
  return std::move(trial->outcome);
}

}  // namespace warpfit
