#include <gmock/gmock.h>

#include "core/error.hpp"
#include "tests/variants/harness.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

TEST(Gemm, IsRightAtAwkwardSizes) {
  for (const char* size : {"m=1,n=1,k=1", "m=131,n=67,k=37", "m=129,n=127,k=33,precision=f64", "m=260,n=132,k=100"}) {
    expect_samples_right("gemm", size, 1);
  }
}

TEST(Gemm, TakesTransposesScalarsAndLeadingDimensions) {
  for (const char* size : {"m=70,n=45,k=52,transa=t,alpha=-0.5,beta=2,lda=56,ldb=53,ldc=72",
                           "m=67,n=130,k=19,transb=t,beta=1,lda=68,ldb=132,ldc=68,precision=f64",
                           "m=33,n=36,k=96,transa=t,transb=t,alpha=1e-9,ldc=35"}) {
    expect_samples_right("gemm", size, 1);
  }
}

TEST(Gemm, SplitsPadsAndTransposesOperands) {
  expect_samples_right("gemm", "m=37,n=41,k=301,beta=-1", 1, {"SPLIT_K=4,8", "PAD=0"});
  expect_samples_right("gemm", "m=37,n=41,k=301,transa=t", 1, {"PAD=1", "TRANSPOSE=0"});
  expect_samples_right("gemm", "m=37,n=41,k=301", 1, {"PAD=0", "TRANSPOSE=1"});
}

TEST(Gemm, IsRightWithMatrixInstructionsForEveryTranspose) {
  for (const char* size : {"m=67,n=35,k=22,ldb=24", "m=34,n=70,k=19,transa=t,transb=t,beta=2,alpha=-1"}) {
    expect_samples_right("gemm", std::string(size) + ",precision=f64", 1,
                         {"MMA=m8n8k4,m16n8k8,m16n16k4", "BLOCK_M=64", "BLOCK_N=32,64", "BLOCK_K=8,16"});
  }
}

TEST(Gemm, SplitsOnlyTheTilesOfTheLastWave) {
  const std::string tile = "BLOCK_M=32,BLOCK_N=32,WARP_M=16,THREAD_M=4,THREAD_N=4,TAIL_WAVES=";
  // Nine tiles are two waves of four and one more, whose four slices fill a wave.
  CpuTarget target("gemm", "m=90,n=70,k=301,beta=-1", {.units = 4});
  const auto blocks = [&](const char* waves) {
    return target.workload().plan(target.configuration(tile + waves)).launches.front().shape.grid[0];
  };
  EXPECT_EQ(blocks("0"), 9);
  EXPECT_EQ(blocks("1"), 8 + 4);
  EXPECT_EQ(blocks("2"), 8 + 8);
  for (const char* waves : {"1", "2"}) EXPECT_EQ(target.verify(target.configuration(tile + waves)), "");

  const CpuTarget full("gemm", "m=90,n=70,k=301", {.units = 3});
  EXPECT_EQ(full.workload().plan(full.configuration(tile + "4")).launches.size(), 1);
}

TEST(Gemm, MultipliesABatchOfSmallMatrices) {
  for (const char* size :
       {"m=16,n=16,k=16,batch=21", "m=1,n=1,k=1,batch=300", "m=12,n=10,k=6,transb=t,ldc=14,beta=1,batch=9",
        "m=7,n=5,k=12,transa=t,lda=14,ldb=13,alpha=2,beta=-1,batch=37,precision=f64"}) {
    expect_samples_right("gemm", size, 1, {"MATRICES=1,2,8,16"});
  }
}

TEST(Gemm, MultipliesABatchInTiles) {
  expect_samples_right("gemm", "m=45,n=37,k=140,ldc=48,beta=1,batch=3", 1, {"MATRICES=0", "BLOCK_M=32", "SPLIT_K=1,2"});
}

TEST(Gemm, AgreesWithTheHostsBlasOnWhereABatchsMatricesLie) {
  if (!has_openblas()) GTEST_SKIP() << "no OpenBLAS";
  CpuTarget target("gemm", "m=6,n=5,k=4,transa=t,lda=7,ldb=5,ldc=8,beta=1,batch=11");
  EXPECT_NE(target.configuration().at("MATRICES"), Value(0));
  EXPECT_EQ(target.verify(*target.fixture().rivals().front().runner), "");
  EXPECT_THAT(target.verify(target.configuration(), Edit{"team * OperandB::size", "0"}), HasSubstr("C[40] is"));
}

TEST(Gemm, CountsTheCopiesOfPaddingAmongItsLaunches) {
  const CpuTarget target("gemm", "m=65,n=65,k=65");
  EXPECT_EQ(target.workload().plan(target.configuration()).launches.size(), 1);
  EXPECT_EQ(target.workload().plan(target.configuration("PAD=1")).launches.front().kernel, "repack");
}

TEST(Gemm, KeepsLaunchChoicesOutOfTheCode) {
  const CpuTarget target("gemm", "m=300,n=16,k=8");
  const Plan one = target.workload().plan(target.configuration("GROUP=1"));
  const Plan other = target.workload().plan(target.configuration("GROUP=8"));
  EXPECT_EQ(one.programs.front().defines, other.programs.front().defines);
  EXPECT_NE(one.details, other.details);
}

TEST(Gemm, PipelinesOperandsFromTheHost) {
  expect_samples_right("gemm", "m=45,n=270,k=31,operands=host,ldc=47", 1, {"PANELS=4,8", "HOST_PERCENT=0"});
  expect_samples_right("gemm", "m=45,n=270,k=31,operands=host,transb=t,beta=3", 1, {"PANELS=2", "HOST_PERCENT=0"});
}

TEST(Gemm, SharesColumnsWithTheHostsBlas) {
  CpuTarget target("gemm", "m=45,n=470,k=31,operands=host,beta=0.5");
  if (!has_openblas()) GTEST_SKIP() << "no OpenBLAS";
  EXPECT_EQ(target.workload().clock(), Clock::host);
  EXPECT_EQ(target.verify(target.configuration("PANELS=2,HOST_PERCENT=35")), "");
  EXPECT_EQ(target.verify(*target.fixture().rivals().front().runner), "");
}

TEST(Gemm, CatchesPlantedFaults) {
  CpuTarget target("gemm", "m=40,n=40,k=40,ldc=44");
  EXPECT_THAT(target.verify(target.configuration(), Edit{"tiles > 0", "tiles > 1"}), HasSubstr("C[0] is"));
  EXPECT_THAT(target.verify(target.configuration(), Edit{"+ 1, update_.rows)", "+ 1, update_.rows + 1)"}),
              HasSubstr("C[40] is"));
  EXPECT_THAT(target.verify(target.configuration("ASYNC=1"), Edit{"<ahead - 1>", "<ahead>"}), HasSubstr("C["));

  CpuTarget on_host("gemm", "m=40,n=40,k=40,ldc=44,operands=host");
  EXPECT_THAT(on_host.verify(on_host.configuration(), Edit{"tiles > 0", "tiles > 1"}), HasSubstr("C[0] is"));
}

TEST(Gemm, CatchesSinglePrecisionInsideDouble) {
  CpuTarget target("gemm", "m=40,n=40,k=400,precision=f64");
  EXPECT_THAT(target.verify(target.configuration(), Edit{"alpha) * product", "alpha) * float(product)"}),
              HasSubstr("C["));
}

TEST(Gemm, RefusesSizesThatMakeNoSense) {
  const auto refused = [](const char* size, const char* message) {
    EXPECT_THAT([&] { CpuTarget("gemm", size); }, ThrowsMessage<InputError>(HasSubstr(message))) << size;
  };
  refused("m=0", "size m must be a whole number from 1");
  refused("k=2.5", "size k must be a whole number");
  refused("precision=f16", "'f32' or 'f64'");
  refused("transa=c", "'n' or 't'");
  refused("m=100,lda=99", "less than the 100 rows");
  refused("alpha=1e300", "size alpha");
  refused("batch=0", "size batch must be a whole number from 1");
  refused("batch=2,operands=host", "only with operands=device");
  refused("m=200000000,n=200000000,batch=200000000", "GiB of data");
  refused("m=10000000,n=10000000", "GiB of data");
}

TEST(Gemm, RefusesValuesThatItsKernelCannotTake) {
  const CpuTarget target("gemm", "m=8,n=8,k=8");
  for (const std::string change : {"BLOCK_M=96", "BLOCK_N=0", "BLOCK_K=0", "SPLIT_K=0", "PANELS=-1"}) {
    EXPECT_THAT([&] { target.workload().plan(target.configuration().with(NamedValues::parse(change))); },
                ThrowsMessage<InputError>(HasSubstr(change.substr(0, change.find('=')) + " must be")));
  }
}

TEST(GemmCode, StaysInRegistersOnSm90) {
  expect_samples_build("sm_90", "gemm", "", 2);
  expect_samples_build("sm_90", "gemm", "m=1001,n=1001,k=1001,transa=t", 1);
}

TEST(GemmCode, StaysInRegistersOnSm80) { expect_samples_build("sm_80", "gemm", "precision=f64,transb=t", 2); }

TEST(GemmCode, BuildsForGfx90a) {
  expect_samples_build("gfx90a", "gemm", "m=1001,n=1000,k=1000", 1, {}, false);
  expect_samples_build("gfx90a", "gemm", "m=9,n=9,k=9,batch=1000", 1, {"MATRICES=8"});
}

TEST(GemmCode, HasWideLoadsAndAsynchronousCopies) {
  const auto target = gpu_target("sm_80", "gemm");
  if (!target) GTEST_SKIP() << "no NVRTC";
  const std::string small = "BLOCK_M=64,BLOCK_N=64,WARP_M=32,THREAD_M=4,THREAD_N=4";
  const std::string plain = target->ptx(target->configuration(small + ",ASYNC=0,STAGES=2"));
  EXPECT_THAT(plain, ::testing::ContainsRegex("ld\\.global(\\.nc)?\\.v4"));
  EXPECT_THAT(plain, HasSubstr("ld.shared.v4"));
  EXPECT_THAT(plain, HasSubstr("st.global.v4"));
  EXPECT_THAT(plain, Not(HasSubstr("cp.async")));
  const std::string asynchronous = target->ptx(target->configuration(small + ",ASYNC=1,STAGES=3"));
  EXPECT_THAT(asynchronous, HasSubstr("cp.async.cg.shared.global"));
  EXPECT_THAT(asynchronous, HasSubstr("cp.async.wait_group 1"));
}

}  // namespace
}  // namespace warpfit::testing
