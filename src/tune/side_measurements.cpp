#include "tune/side_measurements.hpp"

#include <algorithm>

namespace warpfit {
namespace {

Meters meters_still_needed(const Outcome& outcome, const Meters& asked, const Metrics& metrics) {
  Meters wanted = asked;
  for (const NamedExpression& formula : metrics.formulas) {
    const Meters of_formula = metrics.meters_for(formula.name);
    wanted.insert(wanted.end(), of_formula.begin(), of_formula.end());
  }
  Meters needed;
  for (const MeterKind& meter : meter_kinds()) {
    const auto was_sampled = [&outcome](const std::string& metric) { return !outcome.samples_of(metric).empty(); };
    const bool is_wanted = std::ranges::count(wanted, meter.name) > 0;
    if (is_wanted && std::ranges::none_of(meter.metrics, was_sampled)) needed.push_back(meter.name);
  }
  return needed;
}

void copy_samples(const MeterKind& meter, const Outcome& from, Outcome& to) {
  for (const std::string& metric : meter.metrics) {
    for (const double value : from.samples_of(metric)) to.add({{metric, value}});
  }
}

}  // namespace

SideMeasurements measure_alternatives(const Job& job, const Workload& workload, const Profile& winner,
                                      Evaluator& evaluator, const Hints& hints, const StopToken& stop) {
  // These figures decide nothing, so they get half the time of the final comparison.
  constexpr double extra_rounds_s = 0.5;
  std::vector<Configuration> configs = {winner.best.config};
  const auto place_of = [&configs](const Configuration& config) {
    if (std::ranges::count(configs, config) == 0) configs.push_back(config);
    return static_cast<std::size_t>(std::ranges::find(configs, config) - configs.begin());
  };
  const std::vector<Baseline> baselines = workload.baselines(winner.best.config);
  for (const Baseline& baseline : baselines) place_of(baseline.config);
  const bool with_default = configs.size() > 1 && winner.baseline;
  if (with_default) place_of(winner.baseline->config);

  const bool moves_bytes = std::ranges::count(job.metrics.formulas, "GB/s", &NamedExpression::name) > 0;
  const Comparison comparison = evaluator.compare(
      configs, {.seconds = extra_rounds_s, .verify_again = false, .with_rivals = true, .with_copy = moves_bytes}, hints,
      stop);

  // With nothing to compare it to, the winner was not run again.
  const auto outcome_of = [&](const Configuration& config) -> const Outcome& {
    const ComparedVariant& variant = comparison.variants[place_of(config)];
    return variant.rounds == 0 && config == winner.best.config ? winner.best.outcome : variant.outcome;
  };
  SideMeasurements side{.winner_ms = outcome_of(winner.best.config).time_ms, .copy_gb_per_s = comparison.copy_gb_per_s};
  if (winner.baseline) {
    const Outcome& usual = with_default ? outcome_of(winner.baseline->config) : winner.baseline->outcome;
    if (usual.ok()) side.default_ms = usual.time_ms;
  }
  for (const auto& [label, config] : baselines) {
    if (outcome_of(config).ok()) side.baselines.push_back({label, {config, outcome_of(config)}});
  }
  for (const ComparedVariant& rival : comparison.rivals)
    side.rivals.push_back({rival.name, {winner.best.config, rival.outcome}});
  return side;
}

Meters add_metered_metrics(const std::vector<Trial*>& trials, const Meters& asked, const Metrics& metrics,
                           Evaluator& evaluator, const Hints& hints, const StopToken& stop) {
  Meters meters = meters_still_needed(trials.front()->outcome, asked, metrics);
  if (meters.empty()) return meters;
  std::vector<Configuration> configs;
  for (const Trial* trial : trials) {
    if (std::ranges::count(configs, trial->config) == 0) configs.push_back(trial->config);
  }
  const ComparisonRules rules{
      .least_rounds = least_final_rounds, .most_rounds = least_final_rounds, .verify_again = false, .meters = meters};
  const Comparison comparison = evaluator.compare(configs, rules, hints, stop);
  for (Trial* trial : trials) {
    const auto place = std::ranges::find(configs, trial->config) - configs.begin();
    const Outcome& measured = comparison.variants.at(static_cast<std::size_t>(place)).outcome;
    for (const std::string& meter : meters) copy_samples(meter_kind(meter), measured, trial->outcome);
    metrics.add_to(trial->outcome, trial->config);
  }
  return meters;
}

}  // namespace warpfit
