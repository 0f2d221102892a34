#include "tune/confirmation.hpp"

#include <algorithm>
#include <cmath>

#include "system/signals.hpp"
#include "tune/search_loop.hpp"

namespace warpfit {
namespace {

constexpr std::size_t finalists = 5;
constexpr double least_gain = 0.01;
constexpr int least_heat_rounds = 3;
// Six rounds are the fewest in which winning them all is significant.
constexpr int least_final_rounds = 6;
constexpr int longer_final_rounds = 20;

struct Entry {
  Trial trial;
  std::optional<double> cost;
  std::vector<double> round_costs;  // None from a recording.
};

// Round by round, so that drift cancels.
template <class Compare>
Interval paired_interval(const std::vector<double>& ours, const std::vector<double>& theirs, const Compare& compare) {
  std::vector<double> pairs(std::min(ours.size(), theirs.size()));
  for (std::size_t round = 0; round < pairs.size(); ++round) pairs[round] = compare(ours[round], theirs[round]);
  return median_interval(pairs);
}

bool beats(const Entry& ours, const Entry& theirs) {
  if (!(ours.cost < theirs.cost)) return false;
  if (ours.round_costs.empty() || theirs.round_costs.empty()) return true;
  const auto margin = [](double our, double their) { return their - our - least_gain * std::abs(their); };
  return paired_interval(ours.round_costs, theirs.round_costs, margin).low > 0;
}

// The one furthest ahead of each round's mean, so that drift cancels.
const Entry& leader_of(const std::vector<Entry>& entries) {
  const auto lag = [&entries](const Entry& entry) {
    std::vector<double> lags(entry.round_costs.size());
    for (std::size_t round = 0; round < lags.size(); ++round) {
      for (const Entry& other : entries) lags[round] += entry.round_costs[round] - other.round_costs.at(round);
    }
    return median(lags);
  };
  return *std::ranges::min_element(entries, {}, lag);
}

class Confirmation {
 public:
  Confirmation(const Job& job, Evaluator& evaluator, TrialLog& log)
      : job_(job), evaluator_(evaluator), log_(log), hints_(hints_for(job, log)) {
    const bool hurried = asked_to_finish();
    seconds_ = hurried ? 0 : std::min(1.0, job.settings.seconds.value_or(60) / 20);
    with_extras_ = !hurried;
  }

  std::optional<Verdict> run(const std::optional<Profile>& incumbent) {
    std::optional<Configuration> challenger = heat();
    for (int rounds = least_final_rounds;;) {
      std::vector<Configuration> configs;
      const auto enter = [&configs](const Configuration& config) {
        if (std::ranges::count(configs, config) == 0) configs.push_back(config);
      };
      if (challenger) enter(*challenger);
      if (default_may_work()) enter(job_.defaults.value());
      if (incumbent) enter(incumbent->best.config);
      if (log_.best() == nullptr || configs.empty()) return std::nullopt;
      const std::vector<Baseline> baselines =
          job_.baselines && with_extras_ ? job_.baselines(configs.front()) : std::vector<Baseline>();
      for (const Baseline& comparison : baselines) enter(comparison.config);

      const bool moves_bytes = std::ranges::count(job_.metrics.formulas, "GB/s", &NamedExpression::name) > 0;
      const Comparison comparison = measure(configs, {rounds, 30, seconds_, with_extras_, with_extras_ && moves_bytes});
      if (challenger && comparison.variants.front().outcome.status == Status::too_large) {
        if (std::exchange(with_extras_, false)) continue;
        throw JobError("the winner does not fit on the device beside the default: " +
                       comparison.variants.front().outcome.message);
      }
      if (challenger && entry_of(challenger) == nullptr) {
        challenger = heat();
        continue;
      }
      if (rounds == least_final_rounds && needs_more_rounds(entry_of(challenger))) {
        rounds = longer_final_rounds;
        continue;
      }
      std::optional<Verdict> verdict =
          decide(entry_of(challenger), incumbent ? entry_of(incumbent->best.config) : nullptr);
      if (verdict) add_sidelines(*verdict, comparison, baselines);
      return verdict;
    }
  }

 private:
  // In a short final one disturbed round hides any gain, and a large one is worth a second look.
  bool needs_more_rounds(const Entry* challenger) const {
    const Entry* baseline = entry_of(job_.defaults);
    if (challenger == nullptr || baseline == nullptr || !with_extras_ || beats(*challenger, *baseline)) return false;
    const double usual = baseline->cost.value();
    return std::ssize(challenger->round_costs) < longer_final_rounds &&
           challenger->cost < usual - 0.1 * std::abs(usual);
  }

  bool default_may_work() {
    const std::optional<Trial> tried = job_.defaults ? log_.stored(*job_.defaults) : std::nullopt;
    return job_.defaults && (!tried || tried->outcome.ok());
  }

  bool default_still_works() const {
    const Comparison alone = evaluator_.compare({job_.defaults.value()}, {1, 1}, hints_);
    throw_if_interrupted();
    return alone.variants.front().outcome.ok();
  }

  // These all worked before, so if none does now, and the default does not either, something else has broken. Where
  // there is no default to ask, a wrong result is a verdict.
  void refuse_general_failure(const std::vector<Configuration>& configs, const Comparison& comparison) const {
    const auto any_is = [&comparison](Status status) {
      return std::ranges::any_of(comparison.variants,
                                 [status](const ComparedVariant& entry) { return entry.outcome.status == status; });
    };
    if (!job_.is_live() || any_is(Status::ok)) return;
    if (std::ranges::count(configs, job_.defaults) == 0) {
      if (hints_.of_default ? default_still_works() : any_is(Status::wrong_result)) return;
    }
    throw JobError("what worked before now fails, so no configuration is blamed and the store keeps its trials: " +
                   comparison.variants.front().outcome.message);
  }

  Comparison measure(const std::vector<Configuration>& configs, const ComparisonRules& rules) {
    Comparison comparison = evaluator_.compare(configs, rules, hints_);
    throw_if_interrupted();
    refuse_general_failure(configs, comparison);
    entries_.clear();
    for (std::size_t i = 0; i < configs.size(); ++i) {
      const ComparedVariant& compared = comparison.variants[i];
      Entry entry{.trial = {configs[i], compared.outcome}};
      job_.metrics.add_to(entry.trial.outcome, configs[i]);
      entry.cost = job_.settings.objective.cost(entry.trial.outcome);
      for (std::size_t round = 0; entry.cost && round < compared.counters.size(); ++round) {
        Outcome once{.time_ms = compared.outcome.samples_ms[round], .metrics = compared.counters[round]};
        job_.metrics.add_to(once, configs[i]);
        entry.round_costs.push_back(job_.settings.objective.cost(once).value_or(*entry.cost));
      }
      if (entry.cost) {
        entries_.push_back(std::move(entry));
      } else if (job_.is_live() && entry.trial.outcome.status != Status::too_large) {
        // One that is too large only beside the others is not to blame.
        log_.condemn({configs[i], entry.trial.outcome.ok()
                                      ? Outcome::failure(Status::wrong_result, "it gave no value for the objective")
                                      : entry.trial.outcome});
      }
    }
    return comparison;
  }

  // Of the last comparison; null if it failed there.
  const Entry* entry_of(const std::optional<Configuration>& config) const {
    const auto entry =
        std::ranges::find_if(entries_, [&config](const Entry& other) { return other.trial.config == config; });
    return entry == entries_.end() ? nullptr : &*entry;
  }

  std::optional<Configuration> heat() {
    for (;;) {
      const std::vector<const LoggedTrial*> leaders = log_.leaders(job_.is_live() ? finalists : 1, job_.defaults);
      std::vector<Configuration> configs;
      for (const LoggedTrial* leader : leaders) {
        const bool hopeless = job_.settings.objective.is_time() && leader->time_ms > 2 * leaders.front()->time_ms;
        if (!hopeless) configs.push_back(job_.space.configuration(leader->point));
      }
      if (configs.empty()) return std::nullopt;
      const double heat_s = least_heat_rounds * std::ssize(configs) * leaders.front()->time_ms / 1000;
      const double spare_s = asked_to_finish() ? 0 : job_.settings.seconds.value_or(heat_s);
      if (configs.size() == 1 || heat_s > std::max(1.0, spare_s)) return configs.front();
      const Comparison comparison = measure(configs, {least_heat_rounds, 30, seconds_ / 2});
      if (entries_.empty() && comparison.variants.front().outcome.status == Status::too_large) return configs.front();
      if (!entries_.empty()) return leader_of(entries_).trial.config;
    }
  }

  Profile publish(const Entry& winner, const Entry* baseline) const {
    Profile profile = profile_of(job_, log_, winner.trial);
    if (baseline == nullptr) return profile;
    profile.baseline = baseline->trial;
    profile.significant = beats(winner, *baseline);
    if (job_.is_live()) {
      profile.speedup_interval = paired_interval(winner.trial.outcome.samples_ms, baseline->trial.outcome.samples_ms,
                                                 [](double our, double their) { return their / our; });
    }
    return profile;
  }

  std::optional<Verdict> decide(const Entry* challenger, const Entry* incumbent) const {
    const auto in_space = [this](const Entry* entry) {
      return entry != nullptr && job_.space.find(entry->trial.config);
    };
    const Entry* baseline = entry_of(job_.defaults);
    // A replay may answer only with what its search has tried.
    const auto may_win = [&](const Entry* entry) {
      return in_space(entry) && (job_.is_live() || log_.contains(job_.space.find(entry->trial.config).value()));
    };

    const Entry* winner = challenger;
    if (may_win(baseline) && (winner == nullptr || !beats(*winner, *baseline))) winner = baseline;
    if (winner == nullptr) return std::nullopt;
    // A short run may not displace a longer one's winner on a tie, not even with the default.
    const bool stays = incumbent != nullptr && !beats(*winner, *incumbent);
    if (stays && may_win(incumbent)) winner = incumbent;
    Verdict verdict{.chosen = publish(*winner, baseline)};
    if (stays && winner != incumbent) verdict.kept = publish(*incumbent, baseline);
    return verdict;
  }

  void add_sidelines(Verdict& verdict, const Comparison& comparison, const std::vector<Baseline>& baselines) const {
    for (const Baseline& comparison : baselines) {
      if (const Entry* entry = entry_of(comparison.config))
        verdict.baselines.push_back({comparison.label, entry->trial});
    }
    for (const ComparedVariant& rival : comparison.rivals) {
      Trial trial{verdict.chosen.best.config, rival.outcome};
      job_.metrics.add_to(trial.outcome, trial.config);
      verdict.rivals.push_back({rival.name, std::move(trial)});
    }
    verdict.copy_gb_per_s = comparison.copy_gb_per_s;
  }

  const Job& job_;
  Evaluator& evaluator_;
  TrialLog& log_;
  Hints hints_;
  double seconds_ = 0;
  bool with_extras_ = true;
  std::vector<Entry> entries_;
};

}  // namespace

Profile profile_of(const Job& job, const TrialLog& log, Trial best) {
  return {.context = job.context,
          .objective = job.settings.objective.text(),
          .best = std::move(best),
          .trials = std::ssize(log.trials()),
          .device_facts = job.device_facts};
}

std::optional<Verdict> confirm(const Job& job, Evaluator& evaluator, TrialLog& log,
                               const std::optional<Profile>& incumbent) {
  return Confirmation(job, evaluator, log).run(incumbent);
}

}  // namespace warpfit
