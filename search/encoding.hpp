// Turns points into the features that the model measures distance in. It looks at values, never at names.
#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "core/space.hpp"

namespace warpfit::search {

// A row for each point and a column for each feature. Two rows differ in a feature by min(1, difference squared).
using Features = Eigen::MatrixXf;

class Encoding {
 public:
  explicit Encoding(const std::vector<Parameter>& parameters);

  Features encode(std::span<const Point> points) const;
  // How much each feature is expected to matter, before any trial.
  Eigen::VectorXd weights() const;
  // What each row is expected to score, before any trial.
  Eigen::VectorXf expected_scores(const Eigen::Ref<const Features>& rows) const;

 private:
  struct Feature {
    std::size_t parameter;
    std::vector<float> by_value;
    double weight;
    float slope;    // What it adds to the expected score, from 0 to 1,
    float at_ends;  // and at both of those over the middle.
  };

  void add_parameter(std::size_t index, const std::vector<Value>& values);

  std::vector<Feature> features_;
};

}  // namespace warpfit::search
