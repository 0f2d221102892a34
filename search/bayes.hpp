// Bayesian optimisation: a Gaussian process over the ranks of the costs, and next the candidate with the highest
// expected improvement for the effort that it is likely to take.
#pragma once

#include <map>
#include <optional>
#include <unordered_set>
#include <vector>

#include "search/posterior.hpp"
#include "search/prior.hpp"
#include "search/sequential.hpp"

namespace warpfit::search {

class Bayes : public Sequential {
 public:
  Bayes(const Space& space, const StrategyOptions& options);

 protected:
  std::optional<Point> propose() override;
  void on_out(const Point& point) override;
  void on_told(const Point& point, double cost) override;

  bool is_guided() const { return prior_.has_guides(); }

 private:
  std::optional<Point> opening_move();
  void update_model();
  void rebuild_model();
  std::vector<Point> trials_to_model();
  Eigen::VectorXd scores() const;
  void refill_pool();
  void add_to_pool(const std::vector<Point>& points);
  void take_in_candidates();
  std::vector<Point> surroundings(const Point& point);
  Eigen::ArrayXf likely_efforts(float exponent) const;
  std::optional<Point> most_promising() const;

  bool is_online_;
  // The model holds at most this many trials, and is then rebuilt from two thirds as many and those that are out.
  std::size_t max_trials_;
  Prior prior_;
  Posterior posterior_;
  std::size_t rebuild_at_ = 0;  // A number of told trials.

  std::map<std::uint64_t, Point> out_;
  std::vector<Point> trials_;    // The model's, told or out.
  std::vector<Point> arrivals_;  // Trials that the model has yet to take in.

  // The candidates: all of a modest space; of a large one, random points and the surroundings of the best trials.
  bool pool_is_whole_space_;
  std::vector<Point> pool_;
  Features whole_space_;
  std::unordered_set<std::uint64_t> pooled_;
  std::unordered_set<std::uint64_t> surrounded_;
};

}  // namespace warpfit::search
