#include "tune/confirmation.hpp"

#include <algorithm>
#include <cmath>

#include "tune/search_loop.hpp"

namespace warpfit {
namespace {

// A median of three survives one disturbed round.
constexpr int least_shortlist_rounds = 3;
// With twenty rounds, a gain is significant even if five of them are lost.
constexpr int longer_final_rounds = 20;

bool has_status(const Comparison& comparison, Status status) {
  return std::ranges::any_of(comparison.variants,
                             [status](const ComparedVariant& variant) { return variant.outcome.status == status; });
}

struct Measured {
  std::vector<Finalist> finalists;  // Those that worked, in the order given.
  std::size_t newly_failed = 0;     // Trials of this run that are now recorded as failed.
  Outcome first;
};

class Confirmation {
 public:
  Confirmation(const Job& job, Evaluator& evaluator, TrialLog& log, const StopToken& stop)
      : job_(job), evaluator_(evaluator), log_(log), stop_(stop), hints_(hints_for(job, log)) {
    // Further rounds get a second, or a twentieth of a short time limit.
    constexpr double share_of_limit = 0.05;
    const double limit_s = stop.asked_to_finish() ? 0 : job.settings.seconds.value_or(1 / share_of_limit);
    extra_rounds_s_ = std::min(1.0, share_of_limit * limit_s);
  }

  // The challengers; none if no trial but the default's works.
  std::vector<Configuration> run_shortlist_round() {
    std::vector<Configuration> configs = shortlist(job_, log_);
    if (configs.size() <= 1) return configs;
    // With `max_slowdown` both ends of the list are needed, since the fastest sets the limit.
    std::vector<Configuration> unmeasured = job_.settings.max_slowdown ? configs : std::vector{configs.front()};
    if (!can_afford_shortlist_round(configs)) return unmeasured;
    const Measured round = measure(
        configs, {.least_rounds = least_shortlist_rounds, .seconds = extra_rounds_s_ / 2, .verify_again = false});
    if (!round.finalists.empty()) return challengers(job_, round.finalists);
    return round.newly_failed > 0 ? run_shortlist_round() : unmeasured;
  }

  Measured run_final(const std::vector<Configuration>& configs) {
    if (configs.empty()) return {};
    Measured result = measure(configs, {.least_rounds = least_final_rounds, .seconds = extra_rounds_s_});
    if (result.newly_failed == 0 && noise_hides_a_gain(result.finalists))
      result = measure(configs, {.least_rounds = longer_final_rounds, .seconds = extra_rounds_s_});
    return result;
  }

 private:
  // A round that would outlast the time limit is skipped, unless it takes under a second.
  bool can_afford_shortlist_round(const std::vector<Configuration>& configs) {
    constexpr double slow_sample_s = 0.3;
    const double run_s = log_.stored(configs.front()).value_or(Trial()).outcome.time_ms / 1000 +
                         (hints_.goal.slow_meter ? slow_sample_s : 0);
    const double round_s = least_shortlist_rounds * static_cast<double>(configs.size()) * run_s;
    const double spare_s = stop_.asked_to_finish() ? 0 : job_.settings.seconds.value_or(round_s);
    return round_s <= std::max(1.0, spare_s);
  }

  // In a short comparison one disturbed round hides any gain, and a large one is worth a second look.
  bool noise_hides_a_gain(const std::vector<Finalist>& finalists) const {
    constexpr double large_gain = 0.1;
    const auto is_default = [this](const Finalist& finalist) { return finalist.trial.config == job_.defaults; };
    const auto baseline = std::ranges::find_if(finalists, is_default);
    if (baseline == finalists.end() || stop_.asked_to_finish()) return false;
    const Finalist& challenger = finalists.front();
    return std::ssize(challenger.round_costs) < longer_final_rounds && !beats(challenger, *baseline) &&
           challenger.cost < baseline->cost - large_gain * std::abs(baseline->cost);
  }

  // These all worked before, so if none does now, and the default does not either, something else has broken. Without
  // a default to try, only a wrong result is held against the variants.
  bool is_general_failure(const std::vector<Configuration>& configs, const Comparison& comparison) {
    if (has_status(comparison, Status::ok)) return false;
    if (std::ranges::count(configs, job_.defaults) > 0) return true;
    if (!hints_.of_default) return !has_status(comparison, Status::wrong_result);
    const ComparisonRules one_round{.least_rounds = 1, .most_rounds = 1};
    return !has_status(evaluator_.compare({job_.defaults.value()}, one_round, hints_, stop_), Status::ok);
  }

  Measured measure(const std::vector<Configuration>& configs, ComparisonRules rules) {
    if (hints_.goal.slow_meter) rules.slow_meter = SlowMeterUse::required;
    const Comparison comparison = evaluator_.compare(configs, rules, hints_, stop_);
    Measured measured{.first = comparison.variants.front().outcome};
    if (is_general_failure(configs, comparison)) {
      throw JobError(
          "what worked before now fails, so no configuration is recorded as failed and the store keeps its trials: " +
          measured.first.message);
    }
    for (std::size_t i = 0; i < configs.size(); ++i) {
      const Outcome& outcome = comparison.variants[i].outcome;
      if (auto finalist = finalist_of(job_, log_, {configs[i], outcome}, comparison.variants[i].rounds)) {
        measured.finalists.push_back(std::move(*finalist));
      } else if (outcome.status != Status::too_large) {  // It may only have lacked memory beside the others.
        const Outcome no_value = Outcome::failure(Status::wrong_result, "it gave no value for the objective");
        measured.newly_failed += log_.record_failure({configs[i], outcome.ok() ? no_value : outcome});
      }
    }
    return measured;
  }

  const Job& job_;
  Evaluator& evaluator_;
  TrialLog& log_;
  StopToken stop_;
  Hints hints_;
  double extra_rounds_s_ = 0;
};

}  // namespace

std::optional<Decision> confirm(const Job& job, Evaluator& evaluator, TrialLog& log,
                                const std::optional<Profile>& incumbent, const StopToken& stop) {
  Confirmation confirmation(job, evaluator, log, stop);
  // A pass is repeated only after a challenger was recorded as failed, so the log runs out at the latest.
  while (log.best() != nullptr) {
    const std::vector<Configuration> entrants = confirmation.run_shortlist_round();
    const Measured last = confirmation.run_final(final_entrants(job, log, entrants, incumbent));
    if (!entrants.empty() && last.first.status == Status::too_large)
      throw JobError("the winner does not fit on the device beside the default: " + last.first.message);
    const auto worked = [&last](const Configuration& config) {
      return std::ranges::any_of(last.finalists, [&](const Finalist& one) { return one.trial.config == config; });
    };
    if (last.newly_failed == 0 || std::ranges::all_of(entrants, worked))
      return decide(job, log, last.finalists, incumbent);
  }
  return std::nullopt;
}

}  // namespace warpfit
