#include "tune/default_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/problem_record.hpp"
#include "measure/compile_choice.hpp"

namespace warpfit {
namespace {

// Identical variants agree whatever they compute, so each counts once.
std::vector<Configuration> distinct_variants(const TuningResult& result, Status status) {
  std::set<std::uint64_t> seen;
  std::vector<Configuration> configs;
  for (const LoggedTrial& trial : result.trials) {
    if (trial.status == status && seen.insert(trial.variant).second)
      configs.push_back(result.space.configuration(trial.point));
  }
  return configs;
}

// Whether at least half of `others` give the results of `reference`.
bool agree_with(Instance instance, const Configuration& reference, const std::vector<Configuration>& others,
                const MeasureOptions& options, const Environment& environment) {
  instance.defaults = reference;
  const MeasurementSetup setup(instance, {instance.device}, options, environment);
  const ComparisonRules only_verify{.least_rounds = 0, .most_rounds = 0, .verify_again = false};
  const Comparison comparison = setup.evaluator->compare(others, only_verify, {}, environment.stop());
  const auto agrees = [](const ComparedVariant& variant) { return variant.outcome.ok(); };
  return 2 * std::ranges::count_if(comparison.variants, agrees) >= std::ssize(others);
}

}  // namespace

std::string doubt_about_default(const Instance& instance, const TuningResult& result, MeasureOptions options,
                                const Environment& environment) {
  // Each costs a verification, and a few are enough to tell one shared result from many different bugs.
  constexpr std::size_t most_witnesses = 5;
  // The first that is tried as the reference may have a bug of its own.
  constexpr std::size_t most_references = 2;
  if (!default_is_reference(instance.problem)) return {};
  std::vector<Configuration> wrong = distinct_variants(result, Status::wrong_result);
  const std::size_t disagreeing = wrong.size();
  if (disagreeing < 2 || disagreeing < distinct_variants(result, Status::ok).size() || result.told_to_finish) return {};
  wrong.resize(std::min(disagreeing, most_witnesses));

  options.compiler = compiler_option_for(result.context.compiler);
  const Environment quiet = environment.silenced();
  for (std::size_t tried = 0; tried < most_references && wrong.size() > 1; ++tried) {
    const Configuration reference = wrong.front();
    wrong.erase(wrong.begin());
    try {
      if (!agree_with(instance, reference, wrong, options, quiet)) continue;
    } catch (const JobError&) {
      continue;  // A variant that cannot serve as the reference is no witness against the default.
    }
    return fmt::format(
        "the default may be the wrong one. {} has no [[reference]], so results are checked against the default "
        "configuration, {}. {} variants disagree with it, and those that were checked agree with each other, such as "
        "{}. Add a [[reference]], or make one of those the default",
        instance.problem.name, instance.defaults.text(" "), disagreeing, reference.text(" "));
  }
  return {};
}

}  // namespace warpfit
