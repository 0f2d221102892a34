// Steps that differ by themselves: a cost that repeats, and work that changes.
#include <algorithm>
#include <random>

#include "tests/online/online_fixture.hpp"

namespace warpfit::testing {
namespace {

class OnlineSteps : public Online {
 protected:
  // The block that a job ends with. It goes on for as long as tuning takes.
  int winner_of(const StepCost& cost) const {
    Tuner tuner = open();
    for (int step = 0; step < 20'000 && !tuner.done(); ++step) simulate(tuner, 1, cost);
    EXPECT_TRUE(tuner.done());
    return tuner.next().get<int>("BLOCK");
  }
};

TEST_F(OnlineSteps, ACostThatRepeatsDoesNotDecideTheWinner) {
  options_.read_only = true;
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.02);
  for (const int period : {2, 3, 4, 5, 7, 10, 20}) {
    for (int phase = 0; phase < period; ++phase) {
      int step = 0;
      const auto cost = [&](int block) {
        const double rebuilding_ms = step++ % period == phase ? 300 : 0;
        return noise(random) * (rebuilding_ms + 50 + usual_ms(block));
      };
      EXPECT_EQ(winner_of(cost), 64) << "period " << period << ", phase " << phase;
    }
  }
}

TEST_F(OnlineSteps, AMildRippleDoesNotEither) {
  options_.read_only = true;
  for (const int phase : {0, 1}) {
    int step = 0;
    const auto cost = [&](int block) { return (step++ % 2 == phase ? 1.2 : 1) * (block == 64 ? 0.95 : 1); };
    EXPECT_EQ(winner_of(cost), 64);
  }
}

TEST_F(OnlineSteps, ASampleOfSeveralStepsCountsWhatTheRareStepCosts) {
  options_.steps_per_sample = 50;
  int step = 0;
  EXPECT_EQ(winner_of([&](int block) { return step++ % 50 == 0 && block == 64 ? 5000 : usual_ms(block); }), 32);
  EXPECT_TRUE(open().done());
}

TEST_F(OnlineSteps, ALaterJobKeepsThePeriodThatWasFound) {
  int step = 0;
  const auto cost = [&](int block) { return (step++ % 3 == 0 ? 3 : 1) * usual_ms(block); };
  job(45, cost);
  EXPECT_EQ(winner_of(cost), 64);
  const Profile profile = Store::open_for_reading(options_.db).profiles("step").at(0);
  EXPECT_EQ(profile.best.outcome.metrics.at("steps_per_sample"), Value(3));
  EXPECT_TRUE(open().done());
}

TEST_F(OnlineSteps, TunesAgainWhenAskedAndKeepsItsRejections) {
  const auto new_ms = [](int block) { return static_cast<double>(block); };
  {
    Tuner tuner = open();
    EXPECT_EQ(simulate(tuner, 200, [](int block) { return block == 16 ? -1 : usual_ms(block); }).back(), 64);
    tuner.retune();
    EXPECT_FALSE(tuner.done());
    EXPECT_EQ(std::ranges::count(simulate(tuner, 5, new_ms), 16), 0);
  }
  const std::vector<int> blocks = job(200, new_ms);
  EXPECT_EQ(std::ranges::count(blocks, 16), 0);
  EXPECT_EQ(blocks.back(), 32);
  EXPECT_EQ(stored().value().get<int>("BLOCK"), 32);
  EXPECT_TRUE(open().done());
}

}  // namespace
}  // namespace warpfit::testing
