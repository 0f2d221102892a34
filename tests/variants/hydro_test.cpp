#include <gmock/gmock.h>

#include "tests/variants/harness.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

TEST(Hydro, SamplesGiveTheUnaggregatedResult) { expect_samples_right("hydro", "", 6); }

TEST(Hydro, StaysInRegistersOnSm80) { expect_samples_build("sm_80", "hydro", "", 1); }
TEST(Hydro, StaysInRegistersOnSm90) { expect_samples_build("sm_90", "hydro", "", 2); }
TEST(Hydro, StaysInRegistersOnGfx90a) { expect_samples_build("gfx90a", "hydro", "", 1); }

TEST(Hydro, CountsTheLaunchesThatMergingSaves) {
  CpuTarget target("hydro", "n=16");
  ASSERT_EQ(target.verify(target.configuration()), "");
  EXPECT_EQ(target.counters(), NamedValues::parse("launches=72,launches_saved=0"));
  ASSERT_EQ(target.verify(target.configuration("max_kernels_fused=64")), "");
  EXPECT_EQ(target.counters(), NamedValues::parse("launches=9,launches_saved=63"));
}

TEST(Hydro, OnlyTheSubGridIsCompiledInYetEveryOtherChoiceIsMeasured) {
  const CpuTarget target("hydro", "n=16");
  const auto plan = [&](const std::string& changes) {
    return target.workload().plan(target.configuration("max_kernels_fused=2" + changes));
  };
  const Plan base = plan("");
  for (const char* change : {",executors_per_gpu=2", ",launch_policy=idle", ",host_threads=1"}) {
    EXPECT_NE(plan(change).details, base.details) << change;
    EXPECT_EQ(&target.build(plan(change).programs.at(0)), &target.build(base.programs.at(0))) << change;
  }
  EXPECT_EQ(&target.build(plan(",flux_block=64").programs.at(0)), &target.build(base.programs.at(0)));
}

TEST(Hydro, ComparesEachRemedyAlone) {
  const CpuTarget target("hydro", "n=16");
  const auto alone =
      target.workload().baselines(target.configuration("max_kernels_fused=2,launch_policy=idle,host_threads=1"));
  ASSERT_EQ(alone.size(), 3U);
  EXPECT_EQ(alone[0].config, target.configuration("subgrid=16"));
  EXPECT_EQ(alone[1].config, target.configuration("executors_per_gpu=4"));
  EXPECT_EQ(alone[2].config, target.configuration("max_kernels_fused=2,launch_policy=idle"));
}

TEST(Hydro, CatchesAKernelThatMixesUpSlicesOrLosesMass) {
  CpuTarget target("hydro", "n=16");
  const Configuration merged = target.configuration("max_kernels_fused=4");
  EXPECT_THAT(target.verify(merged, Edit{"= scratch[blockIdx.z].fluxes", "= scratch[0].fluxes"}),
              HasSubstr("expected"));
  EXPECT_THAT(target.verify(merged, Edit{"dt_over_dx * inflow", "dt_over_dx * (inflow - 1e-6)"}),
              HasSubstr("the mean of field[0]"));
}

}  // namespace
}  // namespace warpfit::testing
