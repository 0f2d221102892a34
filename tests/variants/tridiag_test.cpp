#include <gmock/gmock.h>

#include "tests/variants/harness.hpp"
#include "variants/tridiag/systems.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class TridiagAlgorithm : public ::testing::TestWithParam<std::string> {
 protected:
  static Settings pinned() { return {"ALGORITHM=" + GetParam()}; }
};

TEST_P(TridiagAlgorithm, IsRightAtAwkwardLengths) {
  for (const char* size : {"n=1,batch=3", "n=512,batch=5", "n=127,batch=67,precision=f64"}) {
    expect_samples_right("tridiag", size, 1, pinned());
  }
}

TEST_P(TridiagAlgorithm, SolvesSystemsTooLongForABlock) {
  expect_samples_right("tridiag", "n=20011,batch=2,precision=f64", 1, pinned());
}

TEST_P(TridiagAlgorithm, StaysInRegistersOnSm90) { expect_samples_build("sm_90", "tridiag", "", 2, pinned()); }

TEST_P(TridiagAlgorithm, StaysInRegistersOnSm80) {
  expect_samples_build("sm_80", "tridiag", "n=513,precision=f64", 1, pinned());
}

TEST_P(TridiagAlgorithm, BuildsForGfx90a) { expect_samples_build("gfx90a", "tridiag", "n=64", 1, pinned(), false); }

INSTANTIATE_TEST_SUITE_P(Each, TridiagAlgorithm, ::testing::Values("thomas", "cr", "pcr", "packed", "warp"),
                         [](const auto& info) { return info.param; });

TEST(Tridiag, PacksEveryCountWithAndWithoutCoalescing) {
  CpuTarget target("tridiag", "n=252,batch=5,precision=f64");
  for (const char* changes : {"PACK=2", "PACK=4,TEAM=64,COALESCE=1,SHARED_PAD=1", "PACK=8,TEAM=32,SYSTEMS=2,SWITCH=4",
                              "PACK=16,TEAM=16,SYSTEMS=4,SWITCH=1,COALESCE=1"}) {
    EXPECT_EQ(target.verify(target.configuration(changes)), "") << changes;
  }
}

TEST(Tridiag, ComparesPlainAndPackedReductionAtAnyLength) {
  for (const char* size : {"n=3,batch=2", "n=512,batch=2", "n=5000,batch=1,precision=f64"}) {
    const CpuTarget target("tridiag", size, 64);
    const auto baselines = target.workload().baselines(target.sample(1, {"ALGORITHM=warp"}).front());
    ASSERT_EQ(baselines.size(), 2);
    EXPECT_EQ(target.configuration(baselines[0].config.text()).at("ALGORITHM"), "cr");
    EXPECT_EQ(target.configuration(baselines[1].config.text()).at("ALGORITHM"), "packed");
  }
}

TEST(Tridiag, CatchesAMissingLastStepAndAMissingBarrier) {
  CpuTarget target("tridiag", "n=512,batch=4");
  EXPECT_NE(target.verify(target.configuration(), Edit{"stride < Size;", "stride < Size / 2;"}), "");
  EXPECT_THAT(target.verify(target.configuration(), Edit{"first);\n  __syncthreads();", "first);"}), HasSubstr("x["));
}

TEST(Tridiag, ResidualShowsAnErrorTooSmallForTheComparison) {
  const TridiagonalSystems systems(ElementType::f32, {100, 3});
  Reals x = systems.solution();
  EXPECT_EQ(systems.check_residual(x), std::nullopt);
  x.set(150, x[150] * (1 + systems.tolerance().rtol.value_or(0) / 2));
  EXPECT_THAT(systems.check_residual(x), ::testing::Optional(HasSubstr("of system 1 has a residual")));
}

TEST(TridiagCode, HasWideAccessesAndNoBarrierWithinAWarp) {
  const auto target = gpu_target("sm_90", "tridiag");
  if (!target) GTEST_SKIP() << "no NVRTC";
  const std::string ptx =
      target->ptx(target->configuration("ALGORITHM=warp,TEAM=32,SYSTEMS=4,PACK=16,SWITCH=1,COALESCE=1"));
  EXPECT_THAT(ptx, ::testing::ContainsRegex("ld\\.global(\\.nc)?\\.v4"));
  EXPECT_THAT(ptx, HasSubstr("st.global.v4"));
  EXPECT_THAT(ptx, HasSubstr("shfl.sync"));
  EXPECT_THAT(ptx, Not(HasSubstr("bar.sync")));
  EXPECT_THAT(ptx, Not(HasSubstr(".local")));
}

}  // namespace
}  // namespace warpfit::testing
