#include <sqlite3.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <random>
#include <set>
#include <thread>

#include "tests/online/online_fixture.hpp"
#include "tests/support/mpi.hpp"
#include "tests/support/text_checks.hpp"

namespace warpfit::testing {
namespace {

TEST_F(Online, FindsTheBestStoresItAndStartsTunedEverAfter) {
  Tuner tuner = open();
  const std::vector<int> blocks = simulate(tuner, 200);
  EXPECT_EQ(blocks.front(), 256);
  EXPECT_EQ(blocks.back(), 64);
  EXPECT_TRUE(tuner.done());
  EXPECT_EQ(tuner.error(), "");
  EXPECT_EQ(stored().value().get<int>("BLOCK"), 64);
  EXPECT_EQ(stored().value().match(), Match::exact);
  EXPECT_FALSE(stored().value().verified());

  const Profile profile = Store::open_for_reading(options_.db).profiles("step").at(0);
  EXPECT_EQ(profile.context.timing, "online");
  EXPECT_TRUE(profile.significant);
  EXPECT_EQ(profile.baseline.value().outcome.time_ms, usual_ms(256));

  EXPECT_TRUE(open().done());
  EXPECT_EQ(job(3), std::vector(3, 64));
}

TEST_F(Online, IsNotMisledByNoiseDriftOrWarmingUp) {
  box_.write("step.toml", "[parameters]\nBLOCK = 'range(16, 272, 16)'\n");
  for (unsigned seed = 0; seed < 6; ++seed) {
    options_.version = std::to_string(seed);
    std::mt19937 random(seed);
    std::normal_distribution<double> noise(1, 0.03);
    std::set<int> compiled;
    int previous = 0;
    double scale = 1;
    const std::vector<int> blocks = job(400, [&](int block) {
      scale *= seed % 2 == 0 ? 1.01 : 0.99;
      const double compiling_ms = compiled.insert(block).second && seed >= 2 ? 500 : 0;
      const double cold = std::exchange(previous, block) != block && seed >= 4 ? 3 : 1;
      return compiling_ms + (cold * scale * noise(random) * (80 + std::abs(block - 64)));
    });
    EXPECT_EQ(blocks.back(), 64) << "seed " << seed;
  }
}

TEST_F(Online, GivesASlowCandidateOneLook) {
  box_.write("step.toml", "[parameters]\nBLOCK = 'range(64, 104)'\n");
  const std::vector<int> blocks = job(300, [](int block) { return block == 64 ? 1.0 : 9.0; });
  // The first few also show that a first step costs nothing extra here.
  EXPECT_LE(std::ssize(blocks) - std::ranges::count(blocks, 64), 39 + 3);
  EXPECT_EQ(stored_trials().size(), 40U);
}

TEST_F(Online, KeepsTheDefaultUnlessItIsBeatenBeyondNoise) {
  EXPECT_EQ(job(600, [](int block) { return block == 256 ? 10.0 : 9.95; }).back(), 256);
  EXPECT_EQ(stored().value().get<int>("BLOCK"), 256);
}

TEST_F(Online, AShortJobLeavesItsTrialsForTheNext) {
  job(8);
  const auto first = stored_trials();
  ASSERT_GE(first.size(), 2U);
  ASSERT_LT(first.size(), 5U);
  EXPECT_FALSE(stored());
  for (int more = 0; more < 5; ++more) job(8);
  EXPECT_EQ(stored_trials().size(), 5U);
  EXPECT_EQ(job(100).back(), 64);
}

TEST_F(Online, ALargerBudgetGoesOnAndAnotherVersionStartsAgain) {
  options_.budget = 2;
  job(100);
  EXPECT_EQ(stored_trials().size(), 2U);
  EXPECT_TRUE(open().done());
  options_.budget = 5;
  EXPECT_EQ(job(200).back(), 64);

  options_.version = "2";
  EXPECT_FALSE(open().done());
  EXPECT_FALSE(stored());
  Profiles profiles(options_.db);
  profiles.allow_stale();
  EXPECT_TRUE(profiles.find("step", device_, {{"n", 100}}).value().stale());
}

TEST_F(Online, ARejectedConfigurationNeverComesBackWhenEverItFails) {
  for (int good_steps = 0; good_steps < 60; good_steps += 3) {
    options_.db = box_.path(std::to_string(good_steps) + ".db");
    int left = good_steps;
    const std::vector<int> blocks =
        job(200, [&](int block) { return block == 64 && --left < 0 ? -1 : usual_ms(block); });
    EXPECT_EQ(std::ranges::count(blocks, 64), good_steps + 1);
    EXPECT_EQ(blocks.back(), 32);
    EXPECT_EQ(stored().value().get<int>("BLOCK"), 32);
    EXPECT_EQ(stored_trials().at(64), Status::wrong_result);
  }
}

TEST_F(Online, SaysSoWhenNothingWorks) {
  Tuner tuner = open();
  EXPECT_EQ(simulate(tuner, 20, [](int) { return -1; }).back(), 256);
  EXPECT_TRUE(tuner.done());
  EXPECT_TRUE(contains(tuner.error(), "has failed"));
  EXPECT_TRUE(stored_trials().empty());
  EXPECT_FALSE(stored());
}

TEST_F(Online, IgnoresTimesThatAreNoTimesAndCallsOutOfTurn) {
  Tuner tuner = open();
  for (int step = 0; step < 200; ++step) {
    const int block = tuner.next().get<int>("BLOCK");
    tuner.report(step % 2 == 0 ? NAN : 0);
    ASSERT_EQ(tuner.next().get<int>("BLOCK"), block);
    ASSERT_EQ(tuner.next().get<int>("BLOCK"), block);
    tuner.report(usual_ms(block));
    tuner.report(1e-9);
  }
  EXPECT_EQ(stored().value().get<int>("BLOCK"), 64);
}

TEST_F(Online, HonoursConstraintsAndStarts) {
  box_.write("step.toml",
             "constraints = ['BLOCK <= n']\nstarts = [{BLOCK = 17}]\n[size]\nn = 1\n"
             "[parameters]\nBLOCK = {values = 'range(1, 999)', default = 80}\n");
  options_.budget = 12;
  const std::vector<int> blocks = job(200);
  EXPECT_EQ(*std::ranges::find_if(blocks, [](int block) { return block != 80; }), 17);
  EXPECT_LE(std::ranges::max(blocks), 100);
}

TEST_F(Online, ABadFileOrStoreGivesTheDefaultsAndAReason) {
  Tuner missing = open("missing.toml");
  EXPECT_TRUE(missing.done());
  EXPECT_EQ(missing.next().get("BLOCK", 7), 7);
  EXPECT_TRUE(contains(missing.error(), "missing.toml"));
  missing.report(1);
  missing.fail();

  const std::string damaged = box_.write("damaged.db", std::string(5000, 'x'));
  for (const std::string& path : {damaged, box_.path("no/folder.db")}) {
    options_.db = path;
    Tuner tuner = open();
    EXPECT_EQ(simulate(tuner, 30), std::vector(30, 256));
    EXPECT_TRUE(contains(tuner.error(), path));
  }
  EXPECT_EQ(box_.read("damaged.db"), std::string(5000, 'x'));
}

TEST_F(Online, TunesWhileTheStoreIsLockedAndWritesAfterwards) {
  job(1);
  sqlite3* other = nullptr;
  ASSERT_EQ(sqlite3_open(options_.db.c_str(), &other), SQLITE_OK);
  {
    Tuner tuner = open();
    ASSERT_EQ(sqlite3_exec(other, "BEGIN EXCLUSIVE", nullptr, nullptr, nullptr), SQLITE_OK);
    EXPECT_EQ(simulate(tuner, 200).back(), 64);
    EXPECT_NE(tuner.error(), "");
    sqlite3_close(other);
  }
  EXPECT_EQ(stored().value().get<int>("BLOCK"), 64);
  EXPECT_EQ(stored_trials().size(), 5U);
}

// Holds the store as another program would, until it is destroyed.
class StoreLock {
 public:
  StoreLock(const std::string& path, const char* begin) {
    sqlite3* handle = nullptr;
    sqlite3_open(path.c_str(), &handle);
    connection_.reset(handle);
    EXPECT_EQ(sqlite3_exec(handle, begin, nullptr, nullptr, nullptr), SQLITE_OK);
  }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
};

TEST_F(Online, AJobThatOpensAndClosesOnALockedStoreLosesNothing) {
  job(1);
  options_.version = "2";
  std::optional<StoreLock> lock(std::in_place, options_.db, "BEGIN IMMEDIATE");
  std::optional<Tuner> tuner = open();
  EXPECT_EQ(simulate(*tuner, 200).back(), 64);
  const std::jthread holder([&lock] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    lock.reset();
  });
  tuner.reset();
  EXPECT_EQ(stored().value().get<int>("BLOCK"), 64);
}

TEST_F(Online, RunsTheDefaultUntilTheStoreCanBeRead) {
  job(200);
  std::optional<StoreLock> lock(std::in_place, options_.db, "BEGIN EXCLUSIVE");
  Tuner tuner = open();
  EXPECT_EQ(simulate(tuner, 5), std::vector(5, 256));
  EXPECT_FALSE(tuner.done());
  EXPECT_NE(tuner.error(), "");
  lock.reset();
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  EXPECT_EQ(simulate(tuner, 2).back(), 64);
  EXPECT_EQ(tuner.error(), "");
}

TEST_F(Online, ConcurrentJobsStoreEveryTrial) {
  constexpr int jobs = 4;
  {
    std::vector<std::jthread> threads;
    threads.reserve(jobs);
    for (int n = 1; n <= jobs; ++n) {
      threads.emplace_back([this, n] {
        Tuner tuner(box_.path("step.toml"), device_, {{"n", n}}, options_);
        const auto at_a_steady_pace = [](int block) {
          std::this_thread::sleep_for(std::chrono::milliseconds(1));
          return usual_ms(block);
        };
        while (!tuner.done()) simulate(tuner, 1, at_a_steady_pace);
      });
    }
  }
  const Store store = Store::open_for_reading(options_.db);
  EXPECT_EQ(store.profiles("step").size(), std::size_t{jobs});
  for (const ContextSummary& summary : store.contexts("step")) EXPECT_EQ(summary.trials, 5);
}

TEST_F(Online, ReadOnlyWritesNothing) {
  options_.read_only = true;
  EXPECT_EQ(job(200).back(), 64);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(box_.path("")), {}), 1);
}

TEST_F(Online, SeveralTunersShareAProgramAndAStore) {
  box_.write("other.toml", "[parameters]\nBLOCK = [1, 2, 3]\n");
  Tuner first = open();
  Tuner second = open("other.toml");
  for (int step = 0; step < 200; ++step) {
    simulate(first, 1);
    simulate(second, 1);
  }
  EXPECT_EQ(stored().value().get<int>("BLOCK"), 64);
  EXPECT_EQ(second.next().get<int>("BLOCK"), 3);
}

TEST_F(Online, ACandidateThatKilledTheProgramIsNotHandedOutAgain) {
  EXPECT_EQ(consumer("c", {"die", "64"}).exit_code, 9);
  const ProcessResult next = consumer("c", {"die", "64"});
  EXPECT_EQ(next.exit_code, 0);
  EXPECT_TRUE(next.out.ends_with(" 32 done=1\n")) << next.out;
  EXPECT_EQ(next.err, "");
  EXPECT_EQ(stored_trials().at(64), Status::crash);
  EXPECT_FALSE(std::filesystem::exists(options_.db + "-steps"));
}

TEST_F(Online, NorIsOneThatMadeItThrow) {
  EXPECT_THROW(job(200, [](int block) { return block == 64 ? throw std::range_error("") : usual_ms(block); }),
               std::range_error);
  EXPECT_EQ(std::ranges::count(job(200), 64), 0);
}

TEST_F(Online, AProgramThatWasToldToStopBlamesNothing) {
  EXPECT_EQ(consumer("c", {"stop", "64"}).exit_code, 9);
  box_.set_environment("SLURM_JOB_END_TIME", std::to_string(std::time(nullptr) + 30));
  EXPECT_EQ(consumer("c", {"die", "64"}).exit_code, 9);
  EXPECT_TRUE(consumer("c").out.ends_with(" 64 done=1\n"));
}

TEST_F(Online, HasAFortranFace) {
  if (!std::filesystem::exists(build_path("tests/online/online_consumer_fortran"))) GTEST_SKIP() << "no Fortran";
  EXPECT_EQ(consumer("fortran").out, "BLOCK=32 done=T\n");
}

TEST_F(Online, EveryRankRunsTheSameConfigurationAndOneWrites) {
  const std::string program = build_path("tests/online/online_consumer_mpi");
  if (!std::filesystem::exists(program)) GTEST_SKIP() << "no MPI";
  use_loopback_mpi(box_);
  box_.set_environment("ASAN_OPTIONS", "detect_leaks=0");  // Open MPI leaks.
  const ProcessResult result = box_.run({"mpirun", "--oversubscribe", "-n", "3", program});
  ASSERT_EQ(result.exit_code, 0) << result.err;
  const std::string line = result.out.substr(0, result.out.find('\n') + 1);
  EXPECT_EQ(result.out, line + line + line);
  // 64 is slow on one rank, and 32 fails on another.
  EXPECT_TRUE(line.ends_with(" 16 done=1\n")) << line;
  EXPECT_EQ(stored_trials().at(32), Status::wrong_result);
  EXPECT_FALSE(std::filesystem::exists(box_.path("other-rank.db")));
}

}  // namespace
}  // namespace warpfit::testing
