#include "program/speedup.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace warpfit::program {
namespace {

// Times a noisy program whose true speed-up is `truth`, and stops as the judge does.
Speedup measured(double truth, std::mt19937& random) {
  std::lognormal_distribution<double> noise(0, 0.08);
  std::vector<TimedPair> pairs;
  while (pairs.size() < fewest_pairs || (pairs.size() < most_pairs && !speedup_of(pairs).is_settled()))
    pairs.push_back({.plain_ms = 100 * noise(random), .substituted_ms = 100 / truth * noise(random)});
  return speedup_of(pairs);
}

TEST(Speedup, IsTheRatioOfTheTimesThatItGives) {
  const Speedup speedup = speedup_of({{100, 50}, {400, 100}, {200, 200}});
  EXPECT_NEAR(speedup.before_ms, 200, 1e-9);
  EXPECT_NEAR(speedup.after_ms, 100, 1e-9);
  // The ratios' logarithms are 0, 1 and 2 times log 2, and t is 4.303 for two degrees of freedom.
  EXPECT_NEAR(std::log2(speedup.interval.high), 1 + 4.303 / std::sqrt(3), 1e-9);
}

TEST(Speedup, SeldomCallsNoiseAGain) {
  std::mt19937 random(1);
  int gains = 0;
  for (int turn = 0; turn < 2000; ++turn) gains += measured(1, random).is_faster() ? 1 : 0;
  EXPECT_LT(gains, 2000 * 0.04);
}

TEST(Speedup, IntervalUsuallyHoldsTheTruth) {
  std::mt19937 random(2);
  int held = 0;
  for (int turn = 0; turn < 2000; ++turn) {
    const Speedup speedup = measured(1.5, random);
    held += speedup.interval.low < 1.5 && 1.5 < speedup.interval.high ? 1 : 0;
  }
  EXPECT_GT(held, 2000 * 0.92);
}

TEST(Speedup, ALossOfOnePercentIsTolerated) {
  EXPECT_FALSE(speedup_of({{100, 101}, {100, 101}, {100, 101.1}}).is_slower());
  EXPECT_TRUE(speedup_of({{100, 105}, {100, 105}, {100, 105.1}}).is_slower());
}

}  // namespace
}  // namespace warpfit::program
