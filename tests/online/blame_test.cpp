// Which configuration a failed step or a death is held against.
#include <algorithm>
#include <filesystem>

#include "tests/online/online_fixture.hpp"

namespace warpfit::testing {
namespace {

class OnlineBlame : public Online {
 protected:
  std::vector<std::int64_t> rejected() const {
    std::vector<std::int64_t> blocks;
    for (const auto& [block, status] : stored_trials()) {
      if (status != Status::ok) blocks.push_back(block);
    }
    return blocks;
  }

  // It leaves through an exception as soon as a step has a block that `is_fatal`.
  bool job_dies(const std::function<bool(int block)>& is_fatal) const {
    try {
      job(300, [&](int block) { return is_fatal(block) ? throw std::range_error("") : usual_ms(block); });
      return false;
    } catch (const std::range_error&) {
      return true;
    }
  }

  using Blocks = std::vector<std::int64_t>;
};

TEST_F(OnlineBlame, AJobWhoseStepsAllFailFromSomeStepOnBlamesNothing) {
  for (const int good_steps : {0, 1, 3, 6, 20, 45, 150}) {
    options_.db = box_.path(std::to_string(good_steps) + ".db");
    int left = good_steps;
    job(200, [&](int block) { return --left < 0 ? -1 : usual_ms(block); });
    EXPECT_EQ(rejected(), Blocks()) << good_steps;
    EXPECT_EQ(job(200).back(), 64) << good_steps;
  }
}

TEST_F(OnlineBlame, NorDoesOneThatReportsEachStepBeforeItFails) {
  job(200);
  {
    Tuner tuner = open();
    for (int step = 0; step < 50; ++step) {
      simulate(tuner, 1);
      tuner.fail("NaN");
    }
  }
  EXPECT_EQ(rejected(), Blocks());
  EXPECT_EQ(job(3), std::vector(3, 64));
}

TEST_F(OnlineBlame, NorDoesABadSpellThatPasses) {
  int step = 0;
  EXPECT_EQ(job(200, [&](int block) { return ++step > 4 && step < 8 ? -1 : usual_ms(block); }).back(), 64);
  EXPECT_EQ(rejected(), Blocks());
}

TEST_F(OnlineBlame, TwoThatAreBothWrongAreBothRejected) {
  EXPECT_EQ(job(200, [](int block) { return block >= 64 ? -1 : usual_ms(block); }).back(), 32);
  EXPECT_EQ(rejected(), Blocks({64, 128, 256}));
}

TEST_F(OnlineBlame, AFailureAfterTheReportFallsOnTheConfigurationThatRan) {
  Tuner tuner = open();
  for (int step = 0; step < 200; ++step) {
    if (simulate(tuner, 1).front() != 64) continue;
    tuner.fail("checked late");
    tuner.fail("and said twice");
  }
  EXPECT_EQ(rejected(), Blocks{64});
  EXPECT_EQ(stored().value().get<int>("BLOCK"), 32);
}

TEST_F(OnlineBlame, AProgramThatEndsAtItsFirstFailureGetsPastAWrongWinner) {
  job(200);
  const auto job_fails = [this] {
    Tuner tuner = open();
    for (int step = 0; step < 200; ++step) {
      if (simulate(tuner, 1, [](int block) { return block == 64 ? -1 : usual_ms(block); }).front() == 64) return true;
    }
    return false;
  };
  EXPECT_TRUE(job_fails());
  EXPECT_EQ(rejected(), Blocks()) << "nothing worked in that job";
  EXPECT_TRUE(job_fails());
  EXPECT_EQ(rejected(), Blocks{64});
  EXPECT_FALSE(job_fails());
}

TEST_F(OnlineBlame, ARejectionReachesAJobThatIsAlreadyOpen) {
  Tuner unchecked = open();
  job(200, [](int block) { return block == 64 ? -1 : usual_ms(block); });
  EXPECT_EQ(std::ranges::count(simulate(unchecked, 200), 64), 0);
  EXPECT_EQ(rejected(), Blocks{64});
  EXPECT_EQ(job(1).front(), 32);
}

TEST_F(OnlineBlame, AStoredWinnerThatNowKillsTheProgramIsReplaced) {
  job(200);
  const auto is_winner = [](int block) { return block == 64; };
  EXPECT_TRUE(job_dies(is_winner));
  EXPECT_TRUE(job_dies(is_winner));
  EXPECT_FALSE(job_dies(is_winner));
  EXPECT_EQ(stored_trials().at(64), Status::crash);
  EXPECT_EQ(stored().value().get<int>("BLOCK"), 32);
}

TEST_F(OnlineBlame, JobsThatDieWithEveryConfigurationLeaveTheWinnerAlone) {
  job(200);
  for (int jobs = 0; jobs < 4; ++jobs) EXPECT_TRUE(job_dies([](int) { return true; }));
  EXPECT_EQ(job(10).back(), 64);
  EXPECT_EQ(rejected(), Blocks());
  EXPECT_FALSE(std::filesystem::exists(options_.db + "-steps"));
}

TEST_F(OnlineBlame, LateDeathsCountOnlyAtTheSameStep) {
  job(200);
  const auto dies_at = [this](int last) { return job_dies([&last](int) { return --last == 0; }); };
  for (const int last : {150, 210, 180}) EXPECT_TRUE(dies_at(last));
  EXPECT_TRUE(open().done());
  EXPECT_TRUE(dies_at(180));
  EXPECT_FALSE(open().done());
}

TEST_F(OnlineBlame, ACleanExitInAStepOfTheWinnerIsNoDeath) {
  consumer("c");
  box_.set_environment("ASAN_OPTIONS", "detect_leaks=0");  // The tuner is left open.
  for (int jobs = 0; jobs < 3; ++jobs) EXPECT_EQ(consumer("c", {"exit", "64"}).exit_code, 0);
  EXPECT_EQ(job(1).front(), 64);
}

}  // namespace
}  // namespace warpfit::testing
