#include "search/sequential.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpfit::search {

Sequential::Sequential(Space space, const StrategyOptions& options)
    : space_(std::move(space)), tried_(space_), budget_(options.budget), random_(options.seed) {
  for (std::size_t p = 0; p < space_.parameters().size(); ++p) {
    if (space_.parameters()[p].values.size() > 1) free_parameters_.push_back(p);
  }
}

std::vector<Point> Sequential::ask(std::size_t count) {
  std::vector<Point> points;
  while (points.size() < count) {
    std::optional<Point> point = propose();
    if (!point) point = random_unseen();
    if (!point) break;
    reserve(*point);
    points.push_back(std::move(*point));
  }
  return points;
}

void Sequential::reserve(const Point& point) {
  if (tried_.has_seen(point)) return;
  tried_.mark_out(point);
  on_out(point);
}

void Sequential::tell(const Point& point, Cost cost, double effort_ms) {
  const double value = finite_or_failed(cost);
  if (tried_.record(point, value, effort_ms)) on_told(point, value);
}

std::optional<Point> Sequential::random_unseen() {
  constexpr int attempts = 200;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    auto point = space_.sample(random_);
    if (!point) break;
    if (!tried_.has_seen(*point)) return point;
  }
  return next_unseen();
}

std::optional<Point> Sequential::next_unseen() {
  while (!listed_.empty() && tried_.has_seen(listed_.back())) listed_.pop_back();
  if (listed_.empty()) {
    // Listing starts from the beginning each time, so lists grow with the history to keep the total linear.
    const std::size_t wanted = 256 + tried_.seen_count() / 4;
    space_.for_each([&](const Point& point) {
      if (!tried_.has_seen(point)) listed_.push_back(point);
      return listed_.size() < wanted;
    });
    std::ranges::reverse(listed_);
  }
  return listed_.empty() ? std::nullopt : std::optional(listed_.back());
}

Point Sequential::mutated(Point point) {
  constexpr int attempts = 64;
  for (int attempt = 0; attempt < attempts && !free_parameters_.empty(); ++attempt) {
    const std::size_t p = free_parameters_[below(free_parameters_.size())];
    const std::size_t count = space_.parameters()[p].values.size();
    // Log-uniform, so that every scale of step is tried.
    const auto step = static_cast<std::size_t>(std::pow(static_cast<double>(count), uniform()));
    const std::size_t target = below(2) == 0 ? point[p] + step : point[p] - step;
    if (target >= count) continue;
    const std::uint32_t before = std::exchange(point[p], static_cast<std::uint32_t>(target));
    if (space_.contains(point)) return point;
    point[p] = before;
  }
  const std::vector<Point> neighbours = space_.neighbours(point);
  return neighbours.empty() ? point : neighbours[below(neighbours.size())];
}

std::optional<Point> Sequential::unseen_near(const Point& point) {
  constexpr int walks = 24;
  if (!tried_.has_seen(point)) return point;
  for (int walk = 0; walk < walks; ++walk) {
    Point other = point;
    for (int step = 0; step <= walk / 8; ++step) {
      other = mutated(other);
      if (!tried_.has_seen(other)) return other;
    }
  }
  return std::nullopt;
}

}  // namespace warpfit::search
