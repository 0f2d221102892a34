#include "analysis/effects.hpp"

#include <algorithm>
#include <cmath>

namespace warpfit {
namespace {

using TimesByLevel = std::map<char32_t, std::vector<double>>;

// With one trial for each value, any parameter would seem to explain everything. The noise is estimated from the
// trials beyond those, and one of them is no estimate.
constexpr double fewest_spare_trials = 2;

std::optional<double> omega_squared(const TimesByLevel& groups) {
  double count = 0;
  double mean = 0;
  for (const auto& [level, times] : groups) {
    for (const double time : times) mean += (std::log(time) - mean) / ++count;
  }
  double total = 0;
  double between = 0;
  for (const auto& [level, times] : groups) {
    double offsets = 0;
    for (const double time : times) {
      const double offset = std::log(time) - mean;
      offsets += offset;
      total += offset * offset;
    }
    between += offsets * offsets / static_cast<double>(times.size());
  }
  const auto levels = static_cast<double>(groups.size());
  if (count - levels < fewest_spare_trials) return std::nullopt;
  if (total == 0) return 0;
  const double noise = (total - between) / (count - levels);
  return std::clamp((between - (levels - 1) * noise) / (total + noise), 0.0, 1.0);
}

}  // namespace

const LevelEffect& Effect::best() const { return *std::ranges::min_element(levels, {}, &LevelEffect::best_ms); }
const LevelEffect& Effect::worst() const { return *std::ranges::max_element(levels, {}, &LevelEffect::best_ms); }

std::vector<Effect> parameter_effects(const Study& study, const Case& one) {
  std::vector<Effect> effects;
  for (std::size_t factor = 0; factor < study.factors.size(); ++factor) {
    TimesByLevel groups;
    for (const Observation& observation : one.observations) {
      const char32_t level = study.configs[observation.config][factor];
      if (observation.ok() && level != no_level) groups[level].push_back(observation.time_ms);
    }
    if (groups.size() < 2) continue;
    Effect& effect = effects.emplace_back(Effect{factor, omega_squared(groups)});
    for (const auto& [level, times] : groups)
      effect.levels.push_back({level, times.size(), std::ranges::min(times), median(times)});
  }
  std::ranges::stable_sort(effects, std::greater{}, &Effect::importance);
  return effects;
}

}  // namespace warpfit
