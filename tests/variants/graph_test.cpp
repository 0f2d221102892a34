#include <fmt/core.h>
#include <gmock/gmock.h>

#include "system/files.hpp"
#include "tests/variants/harness.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* everything =
    "combine_atomics=1,share_block=1,share_warp=1,fine_edges=8,block_size=64,share_grid=512";

// A hub with far more edges than a block has threads; nodes on both sides of each threshold of sharing; self-loops,
// repeated edges and zero weights; a long path; a ring that nothing reaches; and nodes with no edge.
std::string awkward_graph() {
  std::string text;
  const auto edge = [&text](int from, int to) {
    text += fmt::format("{} {} {}\n", from, to, (from * 7 + to) % 13 * 0.1);
  };
  constexpr int hub = 700;
  for (int leaf = 0; leaf < 1500; ++leaf) {
    edge(hub, leaf);
    if (leaf % 3 == 0) edge(leaf, hub);
  }
  for (const int degree : {31, 32, 33, 63, 64, 65, 127, 128, 129}) {
    for (int k = 0; k < degree; ++k) edge(degree, 1500 + k * degree % 100);
  }
  for (int node = 1599; node < 1640; ++node) edge(node, node + 1);
  for (int node = 0; node < 30; ++node) edge(1700 + node, 1700 + (node + 7) % 30);
  edge(1800, 1800);
  return text;
}

class GraphAlgorithm : public ::testing::TestWithParam<std::string> {
 protected:
  std::string size_of_file(const std::string& text) const {
    write_file_atomically(folder_ / "graph.txt", text);
    return "graph=" + folder_ / "graph.txt";
  }

  // In both loops: with nothing, with everything, and with the atomics combined over uneven loops.
  static void expect_right(const std::string& size) {
    for (const int lanes : {32, 64}) {
      CpuTarget target(GetParam(), size, lanes);
      for (const char* code : {"block_size=128", everything, "combine_atomics=1,share_warp=1,block_size=64"}) {
        for (const int on_device : {0, 1}) {
          const Configuration wanted = Configuration::parse(fmt::format("{},loop_on_device={}", code, on_device));
          Configuration config = target.configuration();
          for (const auto& [name, value] : wanted) {
            if (config.find(name) != nullptr) config.set(name, value);  // `triangles` has only some of them.
          }
          EXPECT_EQ(target.verify(config), "") << size << " with " << lanes << " lanes: " << config.text();
        }
      }
    }
  }

 private:
  TemporaryFolder folder_;
};

TEST_P(GraphAlgorithm, IsRightOnAwkwardGraphs) {
  expect_right(size_of_file(awkward_graph()));
  expect_right(size_of_file("p sp 1 0\n"));
  expect_right(size_of_file("0 0\n"));

  // Every node is woken by every other in one round, so a list with repeats would overrun its guard band.
  std::string complete;
  for (int edge = 0; edge < 70 * 70; ++edge)
    complete += fmt::format("{} {} {}\n", edge / 70, edge % 70, 1 + edge * 37 % 1000);
  expect_right(size_of_file(complete));
}

TEST_P(GraphAlgorithm, SamplesAreRightOnEachKindOfGraph) {
  for (const char* kind : {"road", "rmat", "uniform"}) {
    expect_samples_right(GetParam(), fmt::format("graph={},nodes=777", kind), 1);
  }
}

TEST_P(GraphAlgorithm, StaysInRegistersOnSm80) { expect_samples_build("sm_80", GetParam(), "", 1); }
TEST_P(GraphAlgorithm, StaysInRegistersOnSm90) { expect_samples_build("sm_90", GetParam(), "", 2); }
TEST_P(GraphAlgorithm, StaysInRegistersOnGfx90a) { expect_samples_build("gfx90a", GetParam(), "", 1); }

TEST_P(GraphAlgorithm, CatchesAKernelThatDropsEachNodesLastEdge) {
  CpuTarget target(GetParam(), GetParam() == "triangles" ? "graph=rmat,nodes=400" : "graph=road,nodes=400");
  const Edit fault = {"steps = mine.count;", "steps = mine.count - (mine.count > 1);"};
  EXPECT_THAT(target.verify(target.configuration(), fault), HasSubstr("expected"));
}

INSTANTIATE_TEST_SUITE_P(Each, GraphAlgorithm,
                         ::testing::Values("bfs", "sssp", "cc", "pagerank", "mis", "mst", "triangles"),
                         [](const auto& info) { return info.param; });

TEST(PageRank, LosesNoRankToRoundingOverThousandsOfEdgesANode) {
  CpuTarget target("pagerank", "graph=uniform,nodes=15,degree=8192");
  EXPECT_EQ(target.verify(target.configuration()), "");
}

TEST(GraphLoop, OnTheDeviceTakesTwoLaunchesForTheSameRounds) {
  CpuTarget target("bfs", "graph=road,nodes=2500");
  ASSERT_EQ(target.verify(target.configuration()), "");
  const std::int64_t rounds = target.counters().at("rounds").as_int();
  EXPECT_GT(rounds, 90);
  EXPECT_EQ(target.counters().at("launches"), rounds + 1);

  ASSERT_EQ(target.verify(target.configuration("loop_on_device=1")), "");
  EXPECT_EQ(target.counters().at("rounds"), rounds);
  EXPECT_EQ(target.counters().at("launches"), 2);
}

TEST(GraphLoop, SharesAHubAmongBlocksOnlyInTheRoundThatMeetsIt) {
  const TemporaryFolder folder;
  std::string star = "1 2000\n";
  for (int leaf = 1; leaf <= 1100; ++leaf) star += fmt::format("0 {}\n", leaf);
  write_file_atomically(folder / "star.txt", star);
  CpuTarget target("bfs", "graph=" + folder / "star.txt");
  const Configuration config = target.configuration("share_grid=512");
  ASSERT_EQ(target.verify(config), "");
  EXPECT_EQ(target.counters().at("launches"), 1 + 3 + 1);
  EXPECT_THAT(target.verify(config, Edit{"index < pieces", "index < 1"}), HasSubstr("[513]"));
}

TEST(GraphLoop, TheLoopAndTheBlockSizeCauseNoRecompile) {
  const CpuTarget target("bfs", "nodes=4096");
  const auto binary = [&](const char* changes) {
    return &target.build(target.workload().plan(target.configuration(changes)).programs.at(0));
  };
  EXPECT_EQ(binary(""), binary("loop_on_device=1,max_blocks_per_unit=1,block_size=512"));
}

TEST(GraphLoop, ReadsWhatOtherBlocksWroteWithoutTheReadOnlyCache) {
  const auto target = gpu_target("sm_90", "sssp");
  if (!target) GTEST_SKIP() << "no NVRTC";
  const std::string ptx = target->ptx(target->configuration(everything));
  EXPECT_THAT(ptx, HasSubstr("ld.volatile.global"));
  EXPECT_THAT(ptx, ::testing::ContainsRegex("membar\\.gl|fence\\.(sc|acq_rel)\\.gpu"));
  EXPECT_THAT(ptx, ::testing::Not(HasSubstr("ld.global.nc")));
}

}  // namespace
}  // namespace warpfit::testing
