// The rules that pick a winner from fresh measurements. The search's best figure is the luckiest of many, so a
// shortlist round picks a challenger, and a final comparison with samples of its own decides. Nothing here measures.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tune/core/trial_log.hpp"

namespace warpfit {

// Six rounds are the fewest in which winning them all is significant.
constexpr int least_final_rounds = 6;

// A configuration that worked in a comparison, where each had one turn a round.
struct Finalist {
  Trial trial;
  double cost = 0;
  std::vector<double> round_costs;  // None from a recording.
  bool may_win = false;             // It is in this run's space, and this run has measured or tried it.
};

// `trial` has one sample for each of `rounds`. Nothing if it failed, or has no value for the objective.
std::optional<Finalist> finalist_of(const Job& job, const TrialLog& log, Trial trial, int rounds);

// The few trials that may be the best, the likeliest first. The default joins later in any case.
std::vector<Configuration> shortlist(const Job& job, TrialLog& log);
// Who goes on from the shortlist round: the challenger, and then the fastest if `max_slowdown` needs it.
std::vector<Configuration> challengers(const Job& job, std::span<const Finalist> shortlisted);

// Whether the job has a default that is not recorded as failed.
bool has_usable_default(const Job& job, TrialLog& log);
// Who meets in the final comparison: these challengers, the default unless it has failed, and the stored winner.
std::vector<Configuration> final_entrants(const Job& job, TrialLog& log, std::vector<Configuration> entrants,
                                          const std::optional<Profile>& incumbent);

// Whether, round by round, the whole 95% interval of its gain is over 1%.
bool beats(const Finalist& ours, const Finalist& theirs);

// The winner's time over the fastest configuration's, as measured side by side.
struct Slowdown {
  Trial fastest;
  double ratio = 1;
  std::optional<Interval> interval;
};

struct Decision {
  Profile chosen;  // This run's answer.
  // The stored profile with fresh figures, where it may not win in this run and was not beaten.
  std::optional<Profile> kept;
  std::optional<Slowdown> slowdown;  // With `max_slowdown`.
  // All that this run could choose are too slow for `max_slowdown`, so `chosen` comes from outside its space.
  bool all_were_too_slow = false;

  const Profile& to_store() const { return kept ? *kept : chosen; }
};

// `finalists` are those of the final comparison that worked, the challengers first. The default stays unless a
// challenger beats it, and so does the stored winner. Nothing if none of them may win.
std::optional<Decision> decide(const Job& job, const TrialLog& log, std::span<const Finalist> finalists,
                               const std::optional<Profile>& incumbent);

// With no comparison to the default.
Profile profile_of(const Job& job, const TrialLog& log, Trial best);
// The stored profile, if it is of this source and the problem still allows its configuration.
std::optional<Profile> incumbent_of(const Job& job, const Store& store);

}  // namespace warpfit
