// What a search has asked for and been told, at a few dozen bytes a trial.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <unordered_map>
#include <vector>

#include "search/strategy.hpp"

namespace warpfit::search {

// The cost of a failure: worse than any other.
constexpr double failed = std::numeric_limits<double>::infinity();
// The cost of a trial that is not back yet.
constexpr double still_out = std::numeric_limits<double>::quiet_NaN();

inline double finite_or_failed(Cost cost) { return cost && std::isfinite(*cost) ? *cost : failed; }

class SearchHistory {
 public:
  explicit SearchHistory(const Space& space);

  // The point as one number: exact while that fits 64 bits, and a hash beyond.
  std::uint64_t key(const Point& point) const;

  void mark_out(const Point& point);
  // False if the point was told before; its first cost stands.
  bool record(const Point& point, double cost, double effort_ms);

  // Out or told.
  bool has_seen(const Point& point) const { return results_.contains(key(point)); }
  std::size_t seen_count() const { return results_.size(); }
  // Nothing until it is told.
  std::optional<double> cost_of(const Point& point) const;
  // As it was told; 0 until then.
  double effort_of(const Point& point) const;

  // Told trials are numbered in the order told.
  const std::vector<double>& costs() const { return costs_; }
  Point point(std::size_t trial) const;
  // The numbers of the best trials that did not fail, best first: `count` at most, and never more than 256.
  std::vector<std::size_t> best(std::size_t count) const;

 private:
  static constexpr std::size_t ranked_count = 256;

  struct Result {
    double cost = still_out;
    double effort_ms = 0;
  };

  std::vector<std::uint64_t> radices_;
  std::unordered_map<std::uint64_t, Result> results_;  // By key.
  std::vector<std::uint32_t> coordinates_;
  std::vector<double> costs_;
  std::vector<std::size_t> ranked_;
};

}  // namespace warpfit::search
