#include "tune/core/job.hpp"

#include <algorithm>

#include "core/formulas.hpp"
#include "core/text.hpp"
#include "system/hash.hpp"

namespace warpfit {

void Metrics::add_to(Outcome& outcome, const Configuration& config) const {
  if (!formulas.empty()) add_formulas(outcome, formulas, constants.with(config));
}

Meters Metrics::meters_for(std::string_view metric) const {
  Meters needed;
  for (const MeterKind& meter : meter_kinds()) {
    // A formula may use those before it, and one that takes a metric's name replaces it.
    std::vector<std::string> from_meter = meter.metrics;
    for (const NamedExpression& formula : formulas) {
      const bool uses_meter = std::ranges::find_first_of(from_meter, formula.expression.names()) != from_meter.end();
      std::erase(from_meter, formula.name);
      if (uses_meter) from_meter.push_back(formula.name);
    }
    if (std::ranges::count(from_meter, metric) > 0) needed.push_back(meter.name);
  }
  return needed;
}

Shard Shard::parse(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  const Value index = Value::parse(parts.front());
  const Value count = Value::parse(parts.back());
  if (parts.size() != 2 || !index.is_int() || !count.is_int() || count.as_int() < 1 || index.as_int() < 0 ||
      index.as_int() > count.as_int()) {
    throw InputError("--shard takes i/n, with i from 0 to n - 1 or from 1 to n, not '" + text + "'");
  }
  return {static_cast<std::uint64_t>(index.as_int() % count.as_int()), static_cast<std::uint64_t>(count.as_int())};
}

Space Shard::part_of(const Space& space) {
  // A longer list would take seconds to make and tens of megabytes to hold.
  constexpr double most_listed = 1e6;
  if (count == 1 || space.valid_count().value_or(2 * most_listed) > most_listed) return space;
  std::vector<Point> points;
  std::uint64_t position = 0;
  space.for_each([&](const Point& point) {
    // Each run of `count` points starts one shard later, or a shard could get a single value of the last parameter.
    if ((position + position / count) % count == index) points.push_back(point);
    ++position;
    return true;
  });
  *this = {};
  return {space.parameters(), points};
}

bool Shard::owns(const Configuration& config) const {
  return count == 1 || std::stoull(Hasher().add(config.key()).hex().substr(0, 15), nullptr, 16) % count == index;
}

}  // namespace warpfit
