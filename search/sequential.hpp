// The base of every strategy: it keeps the search history, makes batches of single proposals, and never repeats a
// point.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "search/search_history.hpp"
#include "search/strategy.hpp"

namespace warpfit::search {

class Sequential : public Strategy {
 public:
  Sequential(Space space, const StrategyOptions& options);

  std::vector<Point> ask(std::size_t count) final;
  void reserve(const Point& point) final;
  void tell(const Point& point, Cost cost, double effort_ms) final;

 protected:
  // It must give a valid point that tried() has not seen; nothing checks that. If it gives none, a random one is taken.
  virtual std::optional<Point> propose() = 0;
  // A point was asked for or reserved.
  virtual void on_out(const Point& /*point*/) {}
  // Once for each point, also for stored ones that it never proposed. A failure costs `failed`.
  virtual void on_told(const Point& /*point*/, double /*cost*/) {}

  const Space& space() const { return space_; }
  const SearchHistory& tried() const { return tried_; }
  std::optional<std::int64_t> budget() const { return budget_; }
  Random& random() { return random_; }
  // The parameters with more than one value.
  const std::vector<std::size_t>& free_parameters() const { return free_parameters_; }

  double uniform() { return std::uniform_real_distribution()(random_); }
  std::size_t below(std::size_t limit) { return std::uniform_int_distribution<std::size_t>(0, limit - 1)(random_); }

  // These give nothing only when no point is left.
  std::optional<Point> random_unseen();
  std::optional<Point> next_unseen();

  // A valid point that differs in one parameter, often by a small step; `point` itself if there is none.
  Point mutated(Point point);
  // The first unseen valid point on short random walks from `point`, which counts itself.
  std::optional<Point> unseen_near(const Point& point);

 private:
  Space space_;
  SearchHistory tried_;
  std::optional<std::int64_t> budget_;
  Random random_;
  std::vector<std::size_t> free_parameters_;
  std::vector<Point> listed_;  // The next unseen points in the space's order, last first.
};

using Factory = std::unique_ptr<Strategy>(const Space& space, const StrategyOptions& options);
Factory make_annealing, make_auto, make_bayes, make_exhaustive, make_genetic, make_local, make_pso, make_random;

}  // namespace warpfit::search
