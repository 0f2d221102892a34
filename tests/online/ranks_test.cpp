// Ranks of different sizes. Threads stand in for them, so this needs no MPI.
#include <algorithm>
#include <barrier>
#include <thread>

#include "tests/online/online_fixture.hpp"
#include "tests/support/text_checks.hpp"

namespace warpfit::testing {
namespace {

struct RankResult {
  std::vector<int> blocks;
  std::string error;
};

class OnlineRanks : public Online {
 protected:
  // One rank for each size. The largest block is the quickest.
  std::vector<RankResult> run_ranks(const std::vector<int>& sizes) const {
    std::vector<RankResult> results(sizes.size());
    std::vector<std::vector<double>> offered(sizes.size());
    std::barrier meeting(std::ssize(sizes));
    const auto run_rank = [&](std::size_t rank) {
      TunerOptions options = options_;
      options.rank = static_cast<int>(rank);
      options.max_over_ranks = [&](double* values, int count) {
        offered[rank].assign(values, values + count);
        meeting.arrive_and_wait();
        for (const std::vector<double>& other : offered)
          std::transform(other.begin(), other.end(), values, values, [](double a, double b) { return std::max(a, b); });
        meeting.arrive_and_wait();
      };
      Tuner tuner(box_.path("step.toml"), device_, {{"n", sizes[rank]}}, options);
      results[rank].blocks = simulate(tuner, 120, [](int block) { return 64.0 / block; });
      results[rank].error = tuner.error();
    };
    {
      std::vector<std::jthread> threads;
      threads.reserve(sizes.size());
      for (std::size_t rank = 0; rank < sizes.size(); ++rank) threads.emplace_back(run_rank, rank);
    }
    return results;
  }

  void write_problem(const std::string& blocks) const {
    box_.write("step.toml",
               "constraints = [\"n % BLOCK == 0\", \"kind == 'flat' and BLOCK <= device.warp_size * 2\"]\n"
               "[size]\nn = 64\nkind = 'flat'\n[parameters]\nBLOCK = " +
                   blocks + "\n");
  }
};

TEST_F(OnlineRanks, NoRankGetsValuesThatBreakAConstraintAtItsOwnSize) {
  write_problem("[32, 2, 4, 8, 16, 64]");
  EXPECT_EQ(run_ranks({1024}).front().blocks.back(), 64);

  // Neither that stored winner nor the default suits the others.
  const std::vector<RankResult> results = run_ranks({1024, 1000, 1008, 1000});
  for (const RankResult& rank : results) {
    EXPECT_EQ(rank.error, "");
    EXPECT_EQ(rank.blocks, results.front().blocks);
  }
  EXPECT_EQ(std::ranges::max(results.front().blocks), 8);
  EXPECT_EQ(results.front().blocks.back(), 8);
}

TEST_F(OnlineRanks, WithNothingInCommonEachRunsItsOwnDefault) {
  write_problem("[2, 3]");
  const std::vector<RankResult> results = run_ranks({4, 9});
  EXPECT_EQ(results[0].blocks, std::vector(120, 2));
  EXPECT_EQ(results[1].blocks, std::vector(120, 3));
  EXPECT_TRUE(contains(results[0].error, "every rank's size"));
  EXPECT_NE(results[1].error, "");
}

}  // namespace
}  // namespace warpfit::testing
