#include "explore/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"

namespace warpfit {
namespace {

bool is_set(const Parameter& parameter, const std::vector<std::string>& settings) {
  return std::ranges::any_of(
      settings, [&](std::string_view setting) { return trim(setting.substr(0, setting.find('='))) == parameter.name; });
}

}  // namespace

std::vector<Configuration> set_configurations(const SpaceSpec& spec, const Configuration& defaults,
                                              const std::vector<std::string>& settings, const NamedValues& constants) {
  const SpaceSpec narrow = narrowed(spec, settings);
  SpaceSpec given;
  std::ranges::copy_if(narrow.parameters, std::back_inserter(given.parameters),
                       [&](const Parameter& parameter) { return is_set(parameter, settings); });
  const Space combinations(given, constants);
  if (combinations.total() > most_inspected) {
    throw InputError(fmt::format("--set gives {:.0f} combinations, and the limit is {}; sample them with --budget",
                                 combinations.total(), most_inspected));
  }

  std::vector<Configuration> configs;
  combinations.for_each([&](const Point& point) {
    const Configuration chosen = combinations.configuration(point);
    SpaceSpec pinned = narrow;
    for (Parameter& parameter : pinned.parameters) {
      if (const Value* value = chosen.find(parameter.name)) parameter.values = {*value};
    }
    const Space space(pinned, constants);
    if (const auto nearest = space.nearest(defaults.with(chosen))) configs.push_back(space.configuration(*nearest));
    return true;
  });
  if (configs.empty()) throw JobError("no valid configuration: " + explain_empty_space(narrow, constants));
  return configs;
}

std::vector<Configuration> sample_configurations(const Space& space, std::size_t count, std::uint64_t seed) {
  std::set<Point> points;
  if (const auto valid = space.valid_count(); valid && *valid <= static_cast<double>(count)) {
    space.for_each([&](const Point& point) { return points.insert(point).second; });
  } else {
    // A space that cannot be counted may hold fewer than were asked for.
    Random random(seed);
    for (std::size_t draws = 0; points.size() < count && draws < 100 * count; ++draws) {
      const auto point = space.sample(random);
      if (!point) break;
      points.insert(*point);
    }
  }
  std::vector<Configuration> configs;
  configs.reserve(points.size());
  for (const Point& point : points) configs.push_back(space.configuration(point));
  return configs;
}

}  // namespace warpfit
