#include "search/search_history.hpp"

#include <algorithm>
#include <cmath>

namespace warpfit::search {

SearchHistory::SearchHistory(const Space& space) {
  // Odd, so that no parameter is shifted out of a key that wraps round.
  for (const Parameter& parameter : space.parameters()) radices_.push_back(parameter.values.size() | 1U);
}

std::uint64_t SearchHistory::key(const Point& point) const {
  std::uint64_t key = 0;
  for (std::size_t p = 0; p < point.size(); ++p) key = key * radices_[p] + point[p];
  return key;
}

void SearchHistory::mark_out(const Point& point) { results_.try_emplace(key(point)); }

bool SearchHistory::record(const Point& point, double cost, double effort_ms) {
  Result& known = results_[key(point)];
  if (!std::isnan(known.cost)) return false;
  known = {cost, effort_ms};
  if (cost != failed) {
    ranked_.insert(std::ranges::upper_bound(ranked_, cost, {}, [&](std::size_t trial) { return costs_[trial]; }),
                   costs_.size());
    if (ranked_.size() > ranked_count) ranked_.pop_back();
  }
  coordinates_.insert(coordinates_.end(), point.begin(), point.end());
  costs_.push_back(cost);
  return true;
}

std::optional<double> SearchHistory::cost_of(const Point& point) const {
  const auto found = results_.find(key(point));
  if (found == results_.end() || std::isnan(found->second.cost)) return std::nullopt;
  return found->second.cost;
}

double SearchHistory::effort_of(const Point& point) const {
  const auto found = results_.find(key(point));
  return found == results_.end() ? 0 : found->second.effort_ms;
}

Point SearchHistory::point(std::size_t trial) const {
  const auto coordinates = std::span(coordinates_).subspan(trial * radices_.size(), radices_.size());
  return {coordinates.begin(), coordinates.end()};
}

std::vector<std::size_t> SearchHistory::best(std::size_t count) const {
  const auto first = std::span(ranked_).first(std::min(count, ranked_.size()));
  return {first.begin(), first.end()};
}

}  // namespace warpfit::search
