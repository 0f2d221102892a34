#include "bench/search/replay.hpp"

#include <algorithm>
#include <map>

namespace warpfit::bench {

Curve replay(const Landscape& landscape, Strategy& strategy, std::size_t trials, std::size_t compilers) {
  Curve curve;
  std::multimap<double, Point> out;  // By the time at which the compile ends.
  double now_ms = 0;
  double best = 0;
  while (curve.fractions.size() < trials) {
    for (Point& point : strategy.ask(compilers - out.size()))
      out.emplace(now_ms + landscape.entries.at(point).compile_ms, point);
    if (out.empty()) break;
    const auto next = out.extract(out.begin());
    const Entry& entry = landscape.entries.at(next.mapped());
    now_ms = std::max(now_ms, next.key()) + entry.measure_ms;
    strategy.tell(next.mapped(), entry.cost, trial_effort_ms(entry.compile_ms, entry.measure_ms, compilers));
    if (entry.cost) best = std::max(best, landscape.optimum / *entry.cost);
    curve.fractions.push_back(best);
    curve.seconds.push_back(now_ms / 1000);
  }
  return curve;
}

}  // namespace warpfit::bench
