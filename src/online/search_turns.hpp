// The search, one turn at a time. Steps are noisy and their cost drifts, so each candidate takes turns with the best so
// far, and only neighbours in time are compared.
#pragma once

#include <optional>
#include <vector>

#include "online/pass.hpp"
#include "online/results.hpp"
#include "online/turns.hpp"
#include "tune/core/search.hpp"

namespace warpfit::online {

class SearchTurns {
 public:
  // The first three outlive it.
  SearchTurns(const Job& job, TrialLog& log, Results& results, Pass pass);

  // The configuration whose trial is under way. Nothing once the search is over.
  const std::optional<Configuration>& candidate() const { return candidate_; }
  // Only while there is a candidate.
  Turn next_turn() const;
  void add_sample(double ms);

  // For any configuration, whether or not it is the candidate.
  void reject(const Trial& failed);
  // After other steps have come between. The candidate's trial starts again.
  void restart_trial();

 private:
  bool is_candidates_turn() const;
  void begin_next_trial();
  void add_candidates_sample(double ms);
  void add_bests_sample(double ms);
  void end_trial_at_ratio(double ratio);
  void end_trial(Outcome outcome);

  const Job& job_;
  TrialLog& log_;
  Results& results_;
  Pass pass_;
  Search search_;

  const LoggedTrial* best_;
  std::optional<double> latest_best_ms_;  // Only if that was the last sample, or the one before the candidate's.
  std::optional<Configuration> candidate_;
  std::vector<double> candidate_ms_;
  std::vector<double> ratios_;  // Each of those samples over the best's on either side of it.
};

// No usual noise makes the best configuration look this much slower than the best so far.
inline constexpr double hopeless_step_ratio = 1.2;
// Without a budget the search ends here at the latest. Later trials seldom gain enough to repay their steps.
inline constexpr std::int64_t most_unbudgeted_trials = 100;

}  // namespace warpfit::online
