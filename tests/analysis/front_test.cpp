#include "analysis/front.hpp"

#include <gtest/gtest.h>

#include <random>

#include "analysis/effects.hpp"

namespace warpfit {
namespace {

TEST(ParetoFront, HoldsExactlyThePointsThatNoOtherBeats) {
  std::mt19937 random(3);
  for (std::size_t objectives = 1; objectives <= 3; ++objectives) {
    // Few distinct costs make ties common, and there are enough points for several sweeps.
    std::vector<std::vector<double>> points(1500);
    ParetoFront<std::size_t> front;
    for (std::size_t i = 0; i < points.size(); ++i) {
      for (std::size_t k = 0; k < objectives; ++k) points[i].push_back(static_cast<double>(random() % 12));
      if (objectives > 1) points[i].back() -= points[i].front();
      front.add(points[i], i);
    }
    std::vector<std::size_t> expected;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto beats = [&](const std::vector<double>& other) {
        for (std::size_t k = 0; k < objectives; ++k) {
          if (other[k] > points[i][k]) return false;
        }
        return other != points[i];
      };
      if (std::ranges::none_of(points, beats)) expected.push_back(i);
    }
    EXPECT_EQ(std::move(front).members(), expected);
  }
}

TEST(Effects, TwoTrialsExplainNoVariance) {
  StudyBuilder builder;
  builder.begin_case({}, {});
  builder.add({{{"a", 1}}, {.time_ms = 1}});
  builder.add({{{"a", 2}}, {.time_ms = 2}});
  const Study study = std::move(builder).finish();
  EXPECT_FALSE(parameter_effects(study, study.cases[0]).at(0).importance);
}

}  // namespace
}  // namespace warpfit
