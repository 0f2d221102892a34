// Seeded samples of every space, at awkward sizes, as the PTX that NVRTC makes for a GPU.
#include <gmock/gmock.h>

#include <array>

#include "tests/variants/harness.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

// Large tiles take seconds to compile. WARPFIT_TEST_SAMPLES reaches them in the tests that draw from a whole space.
Settings small_tiles(Settings more) {
  more.insert(more.end(), {"BLOCK_M=64", "BLOCK_N=64", "BLOCK_K=8,16"});
  return more;
}

TEST(RealPtx, Gemm) {
  expect_samples_right_as_ptx("gemm", "m=131,n=67,k=137,beta=1", 2);
  expect_samples_right_as_ptx("gemm", "m=68,n=70,k=36,transa=t,transb=t,precision=f64", 1);
}

TEST(RealPtx, GemmWithAsynchronousCopies) {
  expect_samples_right_as_ptx("gemm", "m=132,n=69,k=75", 2, small_tiles({"ASYNC=1"}));
}

TEST(RealPtx, GemmWithEachTensorInstruction) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"m8n8k4", "m=67,n=65,k=37,transb=t"},
      {"m16n8k4", "m=70,n=66,k=38,transa=t,transb=t,beta=2"},
      {"m16n8k8", "m=130,n=67,k=150,alpha=-1,beta=1"},
      {"m16n8k16", "m=65,n=66,k=51,transa=t"}};
  for (const auto& [shape, size] : cases) {
    expect_samples_right_as_ptx("gemm", size + ",precision=f64", 1, small_tiles({"MMA=" + shape}));
  }
}

TEST(RealPtx, GemmOnABatch) {
  expect_samples_right_as_ptx("gemm", "m=8,n=12,k=16,batch=35", 1, {"MATRICES=2,8"});
  expect_samples_right_as_ptx("gemm", "m=9,n=7,k=5,transa=t,beta=1,batch=19,precision=f64", 1, {"MATRICES=4,16"});
}

TEST(RealPtx, Syrk) {
  expect_samples_right_as_ptx("syrk", "n=131,k=133,uplo=upper,beta=1", 1, small_tiles({}));
  expect_samples_right_as_ptx("syrk", "n=130,k=34,trans=t,precision=f64", 1, small_tiles({"MMA=m8n8k4,m16n8k8"}));
}

TEST(RealPtx, Trsm) {
  expect_samples_right_as_ptx("trsm", "m=259,n=13,uplo=upper,alpha=2", 1, small_tiles({"LEAF=128,256"}));
  expect_samples_right_as_ptx("trsm", "m=19,n=131,side=right,precision=f64", 1,
                              small_tiles({"LEAF=32,64", "MMA=m16n8k4,m16n8k16"}));
}

TEST(RealPtx, Tridiag) {
  expect_samples_right_as_ptx("tridiag", "n=509,batch=7", 2);
  expect_samples_right_as_ptx("tridiag", "n=132,batch=9,precision=f64", 1, {"ALGORITHM=warp"});
}

TEST(RealPtx, StencilAndReduce) {
  expect_samples_right_as_ptx("stencil", "nx=68,ny=17,nz=7", 2);
  expect_samples_right_as_ptx("reduce", "n=20011", 2);
}

TEST(RealPtx, Hydro) { expect_samples_right_as_ptx("hydro", "n=8", 2); }

TEST(RealPtx, GraphsWithAndWithoutTheGridBarrier) {
  for (const char* problem : {"bfs", "sssp", "cc", "pagerank"}) {
    expect_samples_right_as_ptx(problem, "nodes=77,degree=20", 1, {"loop_on_device=0"});
    expect_samples_right_as_ptx(problem, "nodes=77,degree=20", 1, {"loop_on_device=1", "share_grid=64"});
  }
}

TEST(RealPtx, TheDefaultsOfAnH100) {
  const std::vector<std::array<std::string, 3>> cases = {{"gemm", "precision=f32", "m=261,n=133,k=150,beta=1"},
                                                         {"gemm", "precision=f64", "m=260,n=134,k=150"},
                                                         {"trsm", "precision=f64", "m=291,n=35"},
                                                         {"tridiag", "n=512", "batch=5"}};
  for (const auto& [problem, kind, small_size] : cases) {
    const auto gpu = gpu_target("sm_90", problem, kind);
    if (!gpu) GTEST_SKIP() << "no NVRTC";
    CpuTarget target(problem, kind + "," + small_size, {.compiler = "nvrtc", .units = 2});
    Configuration config = gpu->instance().defaults;
    // Three stages of FP64 tiles are more shared memory than the cpu device has.
    if (kind == "precision=f64") config.set("STAGES", 2);
    EXPECT_EQ(target.verify(config), "") << problem << " " << kind;
  }
}

TEST(RealPtx, ShowsFaultsInWhatOnlyAGpuCompiles) {
  if (!gpu_target("sm_90", "reduce")) GTEST_SKIP() << "no NVRTC";
  CpuTarget target("gemm", "m=40,n=40,k=40,precision=f64", {.compiler = "nvrtc"});
  const Configuration config = target.configuration("BLOCK_M=64,BLOCK_N=64,WARP_M=32,THREAD_M=4,ASYNC=1,MMA=m16n8k4");
  EXPECT_EQ(target.verify(config), "");
  EXPECT_THAT(target.verify(config, Edit{"{%4, %5}, {%6}", "{%5, %4}, {%6}"}), HasSubstr("C[0] is"));
  EXPECT_THAT(target.verify(config, Edit{"\"n\"(Pending)", "\"n\"(Pending + 1)"}), HasSubstr("C["));
}

}  // namespace
}  // namespace warpfit::testing
