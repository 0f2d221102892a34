// What is believed before the first trial: hardware's habits, or else trials on other devices, at other sizes or of
// older source.
#pragma once

#include <span>
#include <vector>

#include "search/covariance.hpp"
#include "search/strategy.hpp"

namespace warpfit::search {

// Each usable history becomes a guide: a model whose prediction is one more feature of every point. The search learns
// from its own trials how far to believe each guide, or whether to believe the opposite.
class Prior {
 public:
  Prior(const Space& space, std::span<const History> histories, Random& random);

  bool has_guides() const { return !guides_.empty(); }
  // The encoding, with a column added for each guide.
  Features features(std::span<const Point> points) const;
  Eigen::VectorXf expected_scores(const FeatureRows& rows) const;
  const Covariance& covariance() const { return covariance_; }
  // The valid points that are most like the winners of the histories.
  const std::vector<Point>& favourites() const { return favourites_; }

 private:
  struct Guide {
    Covariance covariance;
    Features rows;
    Eigen::VectorXf coefficients;
  };

  bool add_guide(std::span<const Point> points, std::span<const double> costs);
  void weigh_guides();

  Encoding encoding_;
  Covariance covariance_;
  std::vector<Guide> guides_;
  std::vector<Point> favourites_;
};

}  // namespace warpfit::search
