// The real program with the cpu device's PTX emulator.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/e2e/tuning.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class PtxRoute : public Tuning {
 protected:
  void SetUp() override {
    if (!find_program("nvcc")) GTEST_SKIP() << "there is no CUDA toolkit";
  }
};

// Each built-in is verified against a reference that the host computes, or against its own plain kernel.
class BuiltInByBothRoutes : public PtxRoute, public ::testing::WithParamInterface<const char*> {};

TEST_P(BuiltInByBothRoutes, GivesTheRightResult) {
  for (const std::string compiler : {"host", "nvrtc"}) {
    const ProcessResult result =
        warpfit(std::string("run ") + GetParam() + " --device cpu --samples 1 --compiler " + compiler);
    EXPECT_EQ(result.exit_code, 0) << compiler << ": " << result.err;
  }
}

INSTANTIATE_TEST_SUITE_P(All, BuiltInByBothRoutes,
                         ::testing::Values("reduce", "stencil", "gemm", "syrk", "trsm", "tridiag", "hydro", "bfs",
                                           "sssp", "cc", "pagerank", "mis", "mst", "triangles"),
                         [](const auto& info) { return std::string(info.param); });

TEST_F(PtxRoute, KeepsItsTimesApartFromTheHostRoutes) {
  box_.copy_problem("scale");
  const std::string line = "scale.toml --set BLOCK=128 --set ITEMS=1,2 --size n=1000";
  EXPECT_EQ(tune(line + " --compiler nvrtc").fresh(), 2);
  EXPECT_THAT(warpfit("query scale").out, HasSubstr("emulator"));
  EXPECT_THAT(warpfit("run scale.toml --device cpu --size n=1000 --compiler nvrtc").out, HasSubstr("emulator"));
  const ProcessResult checked = warpfit("check scale.toml --device cpu --tolerance 1000000");
  EXPECT_EQ(checked.exit_code, 0) << checked.out << checked.err;

  EXPECT_EQ(tune(line + " --compiler host").fresh(), 2);
  EXPECT_THAT(warpfit("query scale --size n=1000").out, Not(HasSubstr("emulator")));
}

TEST_F(PtxRoute, GivesEachPlantedFaultTheHostRoutesVerdict) {
  box_.copy_problem("faults");
  const std::string line = "faults.toml --set FAULT=0,1,2,4,5,6,7,8,9 --strategy exhaustive --compiler ";
  const auto emulated = tune(line + "nvrtc").statuses();
  EXPECT_EQ(emulated.size(), 9U);
  EXPECT_EQ(emulated, tune(line + "host").statuses());
}

TEST_F(PtxRoute, IsSuggestedForAKernelThatReliesOnLockStep) {
  box_.write("rotate.cu", R"(
    __global__ void rotate(int* y) {
      __shared__ volatile int ring[32];
      ring[threadIdx.x] = threadIdx.x;
      __syncthreads();
      ring[threadIdx.x] = ring[(threadIdx.x + 1) % 32];
      y[threadIdx.x] = ring[threadIdx.x];
    })");
  box_.write("rotate.toml", R"(source = "rotate.cu"
    parameters.UNUSED = [1]
    buffers.y = { type = "i32", count = 32, role = "output" }
    launch = [{ kernel = "rotate", grid = [1], block = [32], args = ["y"] }])");
  const ProcessResult on_host = warpfit("tune rotate.toml --device cpu");
  EXPECT_EQ(on_host.exit_code, 1);
  EXPECT_THAT(on_host.err, HasSubstr("add --compiler nvcc"));
  const ProcessResult emulated = warpfit("tune rotate.toml --device cpu --compiler nvcc");
  EXPECT_EQ(emulated.exit_code, 0) << emulated.err;
}

TEST_F(PtxRoute, NamesTheLineOfAnOverrunInCodeThatNvccBuilt) {
  box_.copy_problem("faults");
  EXPECT_THAT(warpfit("run faults.toml --device cpu --compiler nvcc --set FAULT=6 --sanitize").err,
              HasSubstr("faults.cu:14: out-of-bounds write of 4 bytes at offset 4000 of buffer 'y'"));
}

TEST_F(PtxRoute, LetsTheStandInDriverRunWhatNvccBuilt) {
  const std::string stand_in = build_path("stand_in/cuda");
  if (!std::filesystem::exists(stand_in + "/lib/libcuda.so.1")) GTEST_SKIP() << "built without cuda";
  box_.set_environment("LD_LIBRARY_PATH", stand_in + "/lib:" + environment_variable("LD_LIBRARY_PATH").value_or(""));
  box_.set_environment("PATH", stand_in + "/bin:" + environment_variable("PATH").value_or(""));
  box_.write("k.cu", R"(
    __global__ void plain(int* y) { y[threadIdx.x] = threadIdx.x % 32; }
    __global__ void with_ptx(int* y) { asm("mov.u32 %0, %%laneid;" : "=r"(y[threadIdx.x])); })");
  box_.write("k.toml", R"(source = "k.cu"
    parameters.UNUSED = [1]
    buffers.y = { type = "i32", count = 64, role = "output" }
    launch = [{ kernel = "with_ptx", grid = [1], block = [64], args = ["y"] }]
    reference = [{ kernel = "plain", grid = [1], block = [64], args = ["y"] }])");
  const ProcessResult result = warpfit("run k.toml --device cuda --compiler nvcc");
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("Stand-in sm_86"));
}

}  // namespace
}  // namespace warpfit::testing
