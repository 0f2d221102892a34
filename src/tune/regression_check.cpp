#include "tune/regression_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/compilers.hpp"
#include "core/text.hpp"
#include "problems/problem_kind.hpp"

namespace warpfit {
namespace {

bool is_allowed(const Instance& instance, const Configuration& config) {
  const bool has_same_parameters =
      instance.defaults.with(config) == config && config.size() == instance.defaults.size();
  return has_same_parameters && broken_constraint(instance, config) == nullptr;
}

// Slower means that even the quickest new sample is, since noise only ever adds time.
Finding compare_with_stored(const MeasurementSetup& setup, const Profile& profile, double allowance,
                            const StopToken& stop) {
  std::vector<Configuration> configs = {profile.best.config};
  if (profile.objective == "time" && profile.significant && !(profile.best.config == setup.instance.defaults))
    configs.push_back(setup.instance.defaults);
  const Comparison comparison = setup.evaluator->compare(configs, {}, {}, stop);
  const Outcome& now = comparison.variants.front().outcome;
  const Outcome& usual = comparison.variants.back().outcome;
  if (!now.ok())
    return {CheckStatus::wrong, fmt::format("{}: {}", to_string(now.status), split(now.message, '\n').front())};
  const double quickest_ms = std::ranges::min(now.samples_ms);
  const double stored_ms = profile.best.outcome.time_ms;
  Finding finding{.status = CheckStatus::slower, .time_ms = now.time_ms};
  if (quickest_ms > allowance * stored_ms) {
    finding.reason = fmt::format("it takes {:.3g} times as long as it did", now.time_ms / stored_ms);
  } else if (usual.ok() && quickest_ms > allowance * usual.time_ms) {
    finding.reason = fmt::format("the default configuration now takes only {:.4g} ms", usual.time_ms);
  } else {
    finding.status = CheckStatus::ok;
  }
  return finding;
}

Finding measure_again(const MeasurementSetup& setup, const Profile& profile, std::optional<std::int64_t> percent,
                      const StopToken& stop) {
  // A host shares its cores and caches with whatever else runs, so it needs a wider tolerance than a GPU.
  constexpr std::int64_t usual_gpu_percent = 10;
  constexpr std::int64_t usual_host_percent = 50;
  // A passing disturbance should not fail a project's CI.
  constexpr int tries_before_slower = 3;
  const std::int64_t tolerance = percent.value_or(setup.times_host() ? usual_host_percent : usual_gpu_percent);
  Finding finding{.status = CheckStatus::slower};
  try {
    for (int tries = 0; tries < tries_before_slower && finding.status == CheckStatus::slower; ++tries)
      finding = compare_with_stored(setup, profile, 1 + static_cast<double>(tolerance) / 100, stop);
  } catch (const JobError& error) {
    return {CheckStatus::wrong, error.what()};
  }
  return finding;
}

}  // namespace

std::string_view to_string(CheckStatus status) {
  constexpr std::array<std::string_view, 5> names = {"ok", "wrong", "stale", "slower", "skipped"};
  return names.at(static_cast<std::size_t>(status));
}

Finding check_profile(const Problem& problem, const Lookup& lookup, const Profile& profile, const DeviceInfo& device,
                      const CheckSettings& settings, const Environment& environment) try {
  const Context& then = profile.context;
  if (problem.size.with(then.size).size() != problem.size.size())
    return {CheckStatus::stale, "the problem has other sizes now"};
  MeasureOptions options = settings.measure;
  options.timing = then.timing;
  options.compiler = compiler_option_for(then.compiler);
  const MeasurementSetup setup(problem, {device}, then.size.with(settings.overrides), options, environment);
  if (!is_allowed(setup.instance, profile.best.config))
    return {CheckStatus::stale, "the problem no longer allows its configuration"};

  Finding finding = measure_again(setup, profile, settings.tolerance_percent, environment.stop());
  const Context& now = setup.context;
  const Answer stored = lookup.describe(
      profile, {.size = then.size, .driver = now.driver, .compiler = now.compiler, .fingerprint = now.fingerprint});
  if (finding.status != CheckStatus::wrong && stored.failure != nullptr) {
    return {CheckStatus::wrong, fmt::format("a stored trial of it gave {}", to_string(stored.failure->status)),
            finding.time_ms};
  }
  if (!stored.is_stale()) return finding;
  if (finding.status != CheckStatus::wrong) finding.status = CheckStatus::stale;
  finding.reason = stored.staleness.text() + (finding.reason.empty() ? "" : "; " + finding.reason);
  return finding;
} catch (const InputError& error) {
  // A built-in's size that names a file is stored by its content, and only --size can say where that file is.
  const bool needs_file = kind_of(problem)->has_host_code() && settings.overrides.empty();
  // Otherwise the problem no longer runs at this size, as when its data is gone. The other sizes are still checked.
  return {needs_file ? CheckStatus::skipped : CheckStatus::stale, error.what()};
}

}  // namespace warpfit
