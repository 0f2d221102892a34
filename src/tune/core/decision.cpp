#include "tune/core/decision.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpfit {
namespace {

using Finalists = std::vector<const Finalist*>;

double time_of(const Finalist* finalist) { return finalist->trial.outcome.time_ms; }

std::optional<Interval> time_ratio_interval(const Finalist& above, const Finalist& below) {
  if (above.round_costs.empty() || below.round_costs.empty()) return std::nullopt;
  return median_ratio_interval(above.trial.outcome.samples_ms, below.trial.outcome.samples_ms);
}

// The one furthest ahead of each round's mean, so that drift cancels.
const Finalist* leader_of(const Finalists& finalists) {
  const auto lag = [&finalists](const Finalist* finalist) {
    std::vector<double> lags(finalist->round_costs.size());
    for (std::size_t round = 0; round < lags.size(); ++round) {
      for (const Finalist* other : finalists)
        lags[round] += finalist->round_costs[round] - other->round_costs.at(round);
    }
    return lags.empty() ? finalist->cost : median(lags);
  };
  return *std::ranges::min_element(finalists, {}, lag);
}

Finalists that_may_win(std::span<const Finalist> finalists) {
  Finalists chosen;
  for (const Finalist& finalist : finalists) {
    if (finalist.may_win) chosen.push_back(&finalist);
  }
  return chosen;
}

// The limit of `max_slowdown` counts from this one, whether or not it may win.
const Finalist* fastest_of(std::span<const Finalist> finalists) {
  return &*std::ranges::min_element(finalists, {}, [](const Finalist& one) { return time_of(&one); });
}

bool is_too_slow(const Job& job, const Finalist* finalist, const Finalist* fastest) {
  return job.settings.max_slowdown && time_of(finalist) > *job.settings.max_slowdown * time_of(fastest);
}

Finalists that_are_fast_enough(const Job& job, Finalists finalists, const Finalist* fastest) {
  std::erase_if(finalists, [&](const Finalist* finalist) { return is_too_slow(job, finalist, fastest); });
  return finalists;
}

const Finalist* finalist_with(std::span<const Finalist> finalists, const std::optional<Configuration>& config) {
  const auto found = std::ranges::find_if(finalists, [&](const Finalist& one) { return one.trial.config == config; });
  return found == finalists.end() ? nullptr : &*found;
}

Profile profile_beside_default(const Job& job, const TrialLog& log, const Finalist& winner, const Finalist* baseline) {
  Profile profile = profile_of(job, log, winner.trial);
  if (baseline == nullptr) return profile;
  profile.baseline = baseline->trial;
  profile.speedup_interval = time_ratio_interval(*baseline, winner);
  // A gain in time is never called significant beside an interval that includes no gain.
  const bool may_be_none =
      job.settings.objective.is_time() && profile.speedup_interval && profile.speedup_interval->low <= 1;
  profile.significant = beats(winner, *baseline) && !may_be_none;
  return profile;
}

// The true best is nearly always among the search's best five, and each further one lengthens every round.
constexpr std::size_t shortlist_places = 5;
constexpr std::size_t extra_places = 3;

void enter_once(std::vector<Configuration>& entrants, const Configuration& config) {
  if (std::ranges::count(entrants, config) == 0) entrants.push_back(config);
}

void enter_each(std::vector<Configuration>& entrants, const Job& job, const std::vector<const LoggedTrial*>& trials) {
  for (const LoggedTrial* trial : trials) enter_once(entrants, job.space.configuration(trial->point));
}

// The best by the objective among those within `allowed` times the fastest, and then the fastest themselves.
std::vector<Configuration> shortlist_near_fastest(const Job& job, TrialLog& log, double allowed) {
  // The search's fastest time is a lucky one, so a few that seem a little too slow get their chance as well.
  constexpr double slack_for_luck = 1.03;
  const std::optional<Trial> fastest = log.fastest_known();
  if (!fastest) return {};
  const auto cost_within = [](double limit_ms) {
    return [limit_ms](const LoggedTrial& trial) { return trial.time_ms <= limit_ms ? trial.cost : std::nullopt; };
  };
  const auto by_time = [](const LoggedTrial& trial) { return trial.time_ms; };
  const double limit_ms = allowed * fastest->outcome.time_ms;

  std::vector<Configuration> configs;
  enter_each(configs, job, log.leaders(shortlist_places, std::nullopt, cost_within(limit_ms)));
  enter_each(configs, job, log.leaders(extra_places, std::nullopt, cost_within(slack_for_luck * limit_ms)));
  enter_once(configs, fastest->config);
  enter_each(configs, job, log.leaders(extra_places, std::nullopt, by_time));
  return configs;
}

// A slowed device hides good variants. It slows some more than others, so only a new measurement can rank them.
Cost time_if_disturbed(const LoggedTrial& trial) {
  const bool device_was_slow = trial.throttled || trial.drift > 1;
  return device_was_slow && !trial.cut_short ? Cost(trial.time_without_drift_ms()) : std::nullopt;
}

}  // namespace

std::optional<Finalist> finalist_of(const Job& job, const TrialLog& log, Trial trial, int rounds) {
  const Objective& objective = job.settings.objective;
  job.metrics.add_to(trial.outcome, trial.config);
  const std::optional<double> cost = objective.cost(trial.outcome);
  if (!cost) return std::nullopt;
  const std::optional<Point> point = job.space.find(trial.config);
  Finalist finalist{.cost = *cost, .may_win = point && (rounds > 0 || log.contains(*point))};
  for (std::size_t round = 0; std::cmp_less(round, rounds); ++round) {
    Outcome once{.time_ms = trial.outcome.samples_ms.at(round), .metrics = trial.outcome.metrics};
    for (const auto& [name, values] : trial.outcome.metric_samples) {
      if (round < values.size()) once.metrics.set(name, values[round]);
    }
    job.metrics.add_to(once, trial.config);
    finalist.round_costs.push_back(objective.cost(once).value_or(*cost));
  }
  finalist.trial = std::move(trial);
  return finalist;
}

std::vector<Configuration> shortlist(const Job& job, TrialLog& log) {
  // No luck in the search explains a factor of two.
  constexpr double hopeless_ratio = 2;
  if (job.settings.max_slowdown) return shortlist_near_fastest(job, log, *job.settings.max_slowdown);

  const auto by_cost = [](const LoggedTrial& trial) { return trial.cost; };
  std::vector<const LoggedTrial*> leaders = log.leaders(shortlist_places, job.defaults, by_cost);
  if (job.settings.objective.is_time() && !leaders.empty()) {
    const double hopeless_ms = hopeless_ratio * leaders.front()->time_ms;
    std::erase_if(leaders, [&](const LoggedTrial* trial) { return trial->time_ms > hopeless_ms; });
    const std::vector<const LoggedTrial*> disturbed = log.leaders(extra_places, job.defaults, time_if_disturbed);
    leaders.insert(leaders.end(), disturbed.begin(), disturbed.end());
  }
  std::vector<Configuration> configs;
  enter_each(configs, job, leaders);
  return configs;
}

std::vector<Configuration> challengers(const Job& job, std::span<const Finalist> shortlisted) {
  if (shortlisted.empty()) return {};
  const Finalist* fastest = fastest_of(shortlisted);
  const Finalists field = that_are_fast_enough(job, that_may_win(shortlisted), fastest);
  std::vector<Configuration> configs;
  if (!field.empty()) configs.push_back(leader_of(field)->trial.config);
  if (job.settings.max_slowdown) enter_once(configs, fastest->trial.config);
  return configs;
}

bool has_usable_default(const Job& job, TrialLog& log) {
  if (!job.defaults) return false;
  const std::optional<Trial> trial = log.stored(*job.defaults);
  // A default outside this run's space has no trial, and is taken to work.
  return !trial || trial->outcome.ok();
}

std::vector<Configuration> final_entrants(const Job& job, TrialLog& log, std::vector<Configuration> entrants,
                                          const std::optional<Profile>& incumbent) {
  if (has_usable_default(job, log)) enter_once(entrants, job.defaults.value());
  if (incumbent) enter_once(entrants, incumbent->best.config);
  return entrants;
}

bool beats(const Finalist& ours, const Finalist& theirs) {
  // Devices differ by about this much from one day to the next, so a smaller gain is not worth a new profile.
  constexpr double least_gain = 0.01;
  if (ours.cost >= theirs.cost) return false;
  std::vector<double> margins(std::min(ours.round_costs.size(), theirs.round_costs.size()));
  for (std::size_t round = 0; round < margins.size(); ++round) {
    const double their_cost = theirs.round_costs[round];
    margins[round] = their_cost - least_gain * std::abs(their_cost) - ours.round_costs[round];
  }
  return margins.empty() || median_interval(margins).low > 0;
}

std::optional<Decision> decide(const Job& job, const TrialLog& log, std::span<const Finalist> finalists,
                               const std::optional<Profile>& incumbent) {
  if (finalists.empty()) return std::nullopt;
  const Finalist* fastest = fastest_of(finalists);
  const Finalist* baseline = finalist_with(finalists, job.defaults);
  const Finalist* stored = incumbent ? finalist_with(finalists, incumbent->best.config) : nullptr;
  if (stored != nullptr && is_too_slow(job, stored, fastest)) stored = nullptr;

  Finalists field = that_are_fast_enough(job, that_may_win(finalists), fastest);
  const bool all_were_too_slow = field.empty() && job.settings.max_slowdown;
  if (all_were_too_slow) field = {stored != nullptr ? stored : fastest};
  if (field.empty()) return std::nullopt;
  const auto is_in_field = [&field](const Finalist* finalist) { return std::ranges::count(field, finalist) > 0; };

  const Finalist* winner = field.front();
  if (is_in_field(baseline) && !beats(*winner, *baseline)) winner = baseline;
  // A short run may not displace a longer one's winner on a tie, not even with the default.
  const bool stored_stays = stored != nullptr && !beats(*winner, *stored);
  if (stored_stays && is_in_field(stored)) winner = stored;

  Decision decision{.chosen = profile_beside_default(job, log, *winner, baseline),
                    .all_were_too_slow = all_were_too_slow};
  if (stored_stays && winner != stored) decision.kept = profile_beside_default(job, log, *stored, baseline);
  if (job.settings.max_slowdown) {
    decision.slowdown = {.fastest = fastest->trial,
                         .ratio = time_of(winner) / time_of(fastest),
                         .interval = time_ratio_interval(*winner, *fastest)};
  }
  return decision;
}

Profile profile_of(const Job& job, const TrialLog& log, Trial best) {
  const Evidence evidence{.passed_perturbed_data = best.outcome.perturbed.passed,
                          .why_no_perturbed_data = best.outcome.perturbed.why_impossible};
  return {.context = job.context,
          .objective = job.settings.objective.text(),
          .best = std::move(best),
          .trials = std::ssize(log.trials()),
          .device_facts = job.device_facts,
          .evidence = evidence,
          .max_slowdown = job.settings.max_slowdown};
}

std::optional<Profile> incumbent_of(const Job& job, const Store& store) {
  std::optional<Profile> profile = store.incumbent(job.context, job.settings.objective.text());
  if (!profile || profile->context.fingerprint != job.context.fingerprint) return std::nullopt;
  // Stores of the first format do not say which default a winner was judged against.
  const Configuration& reference = profile->context.reference;
  if (!reference.empty() && reference != job.context.reference) return std::nullopt;
  // A profile from before a parameter was added or removed is not a configuration of this problem.
  if (profile->best.config.size() != job.whole_space.parameters().size()) return std::nullopt;
  for (const Space* space : {&job.space, &job.whole_space}) {
    if (const std::optional<Point> point = space->find(profile->best.config)) {
      profile->best.config = space->configuration(*point);
      return profile;
    }
  }
  return std::nullopt;
}

}  // namespace warpfit
