// Which configuration each step of a program runs. The search, the shortlist and the decision are those of `tune`.
// Only the measuring differs: steps are noisy and their cost drifts, so times are compared between neighbours alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "online/results.hpp"
#include "online/turns.hpp"
#include "tune/core/decision.hpp"
#include "tune/core/search.hpp"

namespace warpfit::online {

class Schedule {
 public:
  // Both outlive it. If the store holds a finished search, it is done at once.
  Schedule(const Job& job, Results& results);

  // Once done, the winner, or the default if nothing works.
  const Configuration& config() const { return turns_.config(); }
  // Whether config() has yet to get through its trial.
  bool is_candidate() const { return candidate_ == config(); }
  bool is_done() const { return phase_ == Phase::done || phase_ == Phase::nothing_works; }
  bool has_winner() const { return phase_ == Phase::done; }

  void report(double ms);
  void fail(const Outcome& failure);

 private:
  enum class Phase : std::uint8_t { search, shortlist, final_comparison, done, nothing_works };

  Configuration best_so_far() const { return job_.space.configuration(best_->point); }
  void begin_next_trial();
  void begin_candidates_turn();
  void add_candidates_sample(double ms);
  void add_bests_sample(double ms);
  void end_trial(Outcome outcome);
  void end_trial_at_ratio(double ratio);

  void begin_confirmation();
  void begin_final(std::vector<Configuration> configs);
  void begin_comparison(Phase phase, const std::vector<Configuration>& configs, int rounds);
  Trial& entrant_in_turn();
  void add_entrants_sample(double ms);
  void end_comparison();

  const Job& job_;
  Results& results_;
  TrialLog log_;
  std::optional<Search> search_;
  std::optional<Profile> incumbent_;
  Turns turns_;
  Phase phase_ = Phase::search;

  // In the search, the candidate and the best so far take turns.
  const LoggedTrial* best_ = nullptr;
  std::optional<Configuration> candidate_;
  std::vector<double> candidate_ms_;
  std::vector<double> ratios_;  // Each of those samples over the best's on either side of it.
  std::optional<double> latest_best_ms_;

  // In a comparison, every entrant has one turn a round.
  std::vector<Trial> entrants_;
  int rounds_ = 0;
  std::size_t turns_taken_ = 0;
};

}  // namespace warpfit::online
