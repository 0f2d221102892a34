// Ask, evaluate, tell: until the budget, the time or the space is spent.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tune/core/trial_log.hpp"
#include "tune/evaluator.hpp"

namespace warpfit {

struct Progress {
  std::int64_t done = 0;
  std::int64_t reused = 0;
  std::int64_t failed = 0;
  std::optional<std::int64_t> planned;  // Nothing where the strategy decides when to stop.
  std::optional<double> best_ms;
  double elapsed_s = 0;
  std::optional<double> limit_s;
  std::optional<Configuration> defaults;
};

// Told of a run as it goes.
class Observer {
 public:
  virtual ~Observer() = default;
  // Several times a second.
  virtual void on_progress(const Progress& /*progress*/) {}
  virtual void on_trial(const Trial& /*trial*/, bool /*is_best*/, const Progress& /*progress*/) {}
  virtual void on_confirmation(const std::string& /*why_the_search_ended*/) {}
};

Hints hints_for(const Job& job, TrialLog& log);

struct SearchEnd {
  std::string why;
  std::string warning;  // Where the user has something to mend.
};

// Leaves the evaluator with what was still in flight. Throws Interrupted.
SearchEnd run_search(const Job& job, Evaluator& evaluator, const Store& store, TrialLog& log, Observer& observer,
                     const StopToken& stop);

}  // namespace warpfit
