#include "tune/checker.hpp"

namespace warpfit {

Checker::Checker(const Problem& problem, const DeviceInfo& device, const Size& size, const MeasureOptions& options,
                 const Environment& environment)
    : setup_(problem, {device}, size, options, environment), stop_(environment.stop()) {}

std::vector<Outcome> Checker::verify(const std::vector<Configuration>& configs) {
  std::vector<Configuration> whole;
  whole.reserve(configs.size());
  for (const Configuration& config : configs) whole.push_back(setup_.instance.defaults.with(config));

  const ComparisonRules no_rounds{.least_rounds = 0, .most_rounds = 0};
  Comparison comparison = setup_.evaluator->compare(whole, no_rounds, {}, stop_);

  std::vector<Outcome> outcomes;
  outcomes.reserve(configs.size());
  for (ComparedVariant& variant : comparison.variants) outcomes.push_back(std::move(variant.outcome));
  return outcomes;
}

}  // namespace warpfit
