#include "tune/winner.hpp"

#include <algorithm>
#include <map>

#include "tune/core/confirmation.hpp"
#include "tune/search_loop.hpp"

namespace warpfit {
namespace {

// A shortlist whose rounds would outlast the time limit is skipped, unless they take under a second.
bool can_afford_shortlist(const std::vector<Configuration>& configs, const Job& job, TrialLog& log,
                          const StopToken& stop) {
  constexpr double always_affordable_s = 1;
  double turn_s = log.stored(configs.front()).value_or(Trial()).outcome.time_ms / 1000;
  for (const std::string& meter : job.meters_of_objective()) turn_s += meter_kind(meter).sample_s;
  const double needed_s = ConfirmationSettings().shortlist_rounds * static_cast<double>(configs.size()) * turn_s;
  if (needed_s <= always_affordable_s) return true;
  return !stop.asked_to_finish() && needed_s <= job.settings.seconds.value_or(needed_s);
}

ConfirmationSettings confirmation_settings(const Job& job, TrialLog& log, const StopToken& stop) {
  ConfirmationSettings settings;
  settings.trim_shortlist = [&job, &log, stop](std::vector<Configuration> configs) {
    if (configs.size() > 1 && !can_afford_shortlist(configs, job, log, stop)) configs.resize(1);
    return configs;
  };
  if (stop.asked_to_finish()) settings.final_rounds.resize(1);
  return settings;
}

// Rounds beyond the least get a second, or a twentieth of a short time limit.
double seconds_for_extra_rounds(const Job& job, const StopToken& stop) {
  constexpr double most_s = 1;
  constexpr double share_of_limit = 0.05;
  if (stop.asked_to_finish()) return 0;
  return job.settings.seconds ? std::min(most_s, share_of_limit * *job.settings.seconds) : most_s;
}

ComparisonRules rules_for(const WantedComparison& wanted, const Job& job, const StopToken& stop) {
  ComparisonRules rules{.least_rounds = wanted.rounds, .seconds = seconds_for_extra_rounds(job, stop)};
  if (wanted.stage == WantedComparison::Stage::default_check) {
    rules.most_rounds = wanted.rounds;
    return rules;
  }
  if (wanted.stage == WantedComparison::Stage::shortlist) {
    // Whoever goes on is verified again in the final.
    rules.verify_again = false;
    rules.seconds /= 2;
  }
  rules.meters = job.meters_of_objective();
  return rules;
}

void measure_until_it_ends(Confirmation& confirmation, const Job& job, Evaluator& evaluator, TrialLog& log,
                           const StopToken& stop) {
  while (const std::optional<WantedComparison> wanted = confirmation.ask()) {
    Comparison comparison =
        evaluator.compare(wanted->configs, rules_for(*wanted, job, stop), hints_for(job, log), stop);
    std::vector<EntrantResult> results;
    results.reserve(comparison.variants.size());
    for (ComparedVariant& variant : comparison.variants)
      results.push_back({std::move(variant.outcome), variant.rounds});
    confirmation.tell(results);
  }
  if (confirmation.state() == Confirmation::State::general_failure) {
    throw JobError(
        "what worked before now fails, so no configuration is recorded as failed and the store keeps its trials: " +
        confirmation.failure());
  }
  if (confirmation.state() == Confirmation::State::does_not_fit)
    throw JobError("the winner does not fit on the device beside the default: " + confirmation.failure());
}

// The caller's check, with its verdicts remembered.
class CheckedWinners {
 public:
  CheckedWinners(WinnerCheck check, StopToken stop) : check_(std::move(check)), stop_(std::move(stop)) {}

  // Completes the evidence of the decision's profiles. Returns the failure of one that the check rejects.
  std::optional<Trial> examine(Decision& decision) {
    std::optional<Trial> failure = examine(decision.chosen);
    return !failure && decision.kept ? examine(*decision.kept) : failure;
  }

 private:
  std::optional<Trial> examine(Profile& profile) {
    if (!check_) return std::nullopt;
    const Configuration& config = profile.best.config;
    if (!verdicts_.contains(config.key())) verdicts_.emplace(config.key(), check_(config, stop_));
    const WinnerVerdict& verdict = verdicts_.at(config.key());
    if (const auto* failure = std::get_if<Outcome>(&verdict)) return Trial{config, *failure};

    const auto& found = std::get<Evidence>(verdict);
    profile.evidence.reach = found.reach;
    profile.evidence.why_own_size = found.why_own_size;
    profile.evidence.other_sizes = found.other_sizes;
    return std::nullopt;
  }

  WinnerCheck check_;
  StopToken stop_;
  std::map<std::string, WinnerVerdict> verdicts_;
};

// A batch system may kill this process before the confirmation ends, so the best result is saved first. It claims no
// speed-up, and has been checked at no other size.
void store_best_so_far(const Job& job, TrialLog& log, Store& store) {
  if (log.best() == nullptr || incumbent_of(job, store)) return;
  const Configuration config =
      job.settings.max_slowdown ? shortlist(job, log).front() : job.space.configuration(log.best()->point);
  std::optional<Trial> best = log.stored(config);
  if (!best) return;
  Profile profile = profile_of(job, log, std::move(*best));
  profile.evidence.reach = Reach::own_size;
  profile.evidence.why_own_size = "the run was told to finish before it was confirmed";
  store.put_profile(profile);
}

void withdraw_winner_if_wrong(const Job& job, TrialLog& log, Store& store) {
  const std::optional<Profile> stored = incumbent_of(job, store);
  if (!stored) return;
  const std::optional<Trial> trial = log.stored(stored->best.config);
  if (trial && trial->outcome.status == Status::wrong_result) store.withdraw_profile(*stored);
}

}  // namespace

std::optional<Decision> confirm_and_store(const Job& job, Evaluator& evaluator, TrialLog& log, Store& store,
                                          const StopToken& stop, const WinnerCheck& check) try {
  const std::optional<Profile> earlier_winner = incumbent_of(job, store);
  if (stop.asked_to_finish()) store_best_so_far(job, log, store);
  evaluator.abandon();
  // The best so far, which was just stored, is no winner that has to be beaten.
  const auto stored_winner = [&] { return stop.asked_to_finish() ? earlier_winner : incumbent_of(job, store); };

  Confirmation confirmation(job, log, confirmation_settings(job, log, stop), stored_winner);
  CheckedWinners checked(check, stop);
  while (true) {
    measure_until_it_ends(confirmation, job, evaluator, log, stop);
    if (confirmation.state() == Confirmation::State::nothing_works) {
      withdraw_winner_if_wrong(job, log, store);
      return std::nullopt;
    }
    Decision decision = confirmation.decision();
    const std::optional<Trial> rejected = checked.examine(decision);
    if (!rejected) {
      store.put_profile(decision.to_store());
      return decision;
    }
    confirmation.reject(*rejected);
  }
} catch (const ToldToFinish&) {
  store_best_so_far(job, log, store);
  throw JobError("told to finish while confirming; the best so far is stored, and the same command confirms it");
}

}  // namespace warpfit
