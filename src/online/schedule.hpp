// Which configuration each step of a program runs: the search, a look at the rhythm of the steps, the confirmation, and
// then the winner. The search and the confirmation are those of `tune`, and only the measuring differs.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "online/confirmation_turns.hpp"
#include "online/rhythm.hpp"
#include "online/search_turns.hpp"

namespace warpfit::online {

class Schedule {
 public:
  // `results` outlives it. If the store holds a finished search, it is done at once. Without `steps_per_sample` it
  // finds out for itself how many a sample needs.
  Schedule(Job job, Results& results, std::optional<int> steps_per_sample);
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  ~Schedule() = default;

  // Once done, the winner, or the default if nothing works.
  const Configuration& config() const { return turns_.config(); }
  // Whether it has yet to get through its trial.
  bool is_candidate(const Configuration& config) const { return search_ && search_->candidate() == config; }
  bool is_done() const { return phase_ == Phase::tuned || phase_ == Phase::nothing_works; }
  bool has_winner() const { return phase_ == Phase::tuned; }

  // What a step with config() took.
  void report(double step_ms);
  // For good, and for any configuration.
  void reject(const Trial& failed);
  // After steps that it did not choose.
  void resume();
  // Measures everything again, except what was rejected.
  void retune() { begin_pass(pass_.next(pass_.steps_per_sample)); }

  // The configuration that is likeliest to work, among those whose keys are not `excluded`.
  std::optional<Configuration> likeliest_to_work(const std::set<std::string>& excluded);

 private:
  enum class Phase : std::uint8_t { search, confirmation, tuned, nothing_works };

  TrialLog& log() { return log_.value(); }
  bool is_rejected(const Configuration& config);
  std::optional<Profile> stored_winner();

  void begin_pass(Pass pass);
  void begin_turn();
  void end_search();
  void begin_confirmation();
  void end_confirmation();
  void finish(Phase phase, const Configuration& config);
  void apply_rejection(const Trial& failed);

  void begin_watch(RhythmWatch::Reason reason);
  void add_watched_step(double ms);

  Job job_;
  Results& results_;
  Pass pass_;
  Phase phase_ = Phase::search;
  Turns turns_;
  Random random_;
  std::optional<TrialLog> log_;
  std::optional<SearchTurns> search_;
  std::optional<ConfirmationTurns> confirmation_;

  bool seeks_rhythm_;
  int watches_left_ = 0;
  bool has_watched_ = false;
  JumpAlarm alarm_;
  std::optional<RhythmWatch> watch_;  // While there is one, the search or the confirmation waits.
};

}  // namespace warpfit::online
