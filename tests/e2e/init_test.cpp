#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/paths.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

bool lacks_libclang(const ProcessResult& init) { return init.err.find("init cannot read") != std::string::npos; }

TEST(Init, WritesAProblemThatTunesAndSaysWhatIsLeft) {
  const Sandbox box;
  box.write("my kernéls/scale.cu", "\xef\xbb\xbf" + read_file(source_path("tests/problems/scale/scale.cu")));
  std::filesystem::create_directory(box.path("problems"));
  const ProcessResult init = box.warpfit({"init", "my kernéls/scale.cu", "-o", "problems/scale.toml"});
  if (lacks_libclang(init)) GTEST_SKIP() << init.err;
  ASSERT_EQ(init.exit_code, 0) << init.err;
  EXPECT_THAT(init.out, HasSubstr("size.n: its value"));

  const ProcessResult tune = box.warpfit({"tune", "problems/scale.toml", "--device", "cpu", "--budget", "3"});
  EXPECT_EQ(tune.exit_code, 0) << tune.err;
  EXPECT_THAT(tune.out + tune.err, Not(HasSubstr("wrong_result")));
  EXPECT_THAT(tune.out, AllOf(HasSubstr("FILL IN"), HasSubstr("size.n: its value")));
}

TEST(Init, TunesAndExportsAnUneditedProgram) {
  if (!find_program("nvcc")) GTEST_SKIP() << "nvcc is not installed";
  const Sandbox box;
  box.write("include/state.h", "struct State { REAL density; int cell; };\n");
  box.write("solver.cu", R"(#include <iostream>
#include "state.h"
__global__ void clear(State* u) { u[threadIdx.x].cell = 0; }
__global__ void flux(const State* u, State* f, REAL dt, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i < n) f[i] = {dt * (u[i].density - u[i - 1].density), u[i].cell};
}
int main() {
  const int n = 1000;
  State* u = nullptr;
  cudaMalloc(&u, 2 * n * sizeof(State));
  flux<<<(n + 127) / 128, 128>>>(u, u + n, 0.5, n);
  std::cout << "done\n";
})");
  box.write(
      "build/compile_commands.json",
      R"([{"directory": ".", "file": "../solver.cu", "command": "nvcc -DREAL=double -I../include -c ../solver.cu"}])");
  const ProcessResult init = box.warpfit({"init", "solver.cu", "--kernel", "flux", "-p", "build"});
  if (lacks_libclang(init)) GTEST_SKIP() << init.err;
  ASSERT_EQ(init.exit_code, 0) << init.err;
  EXPECT_THAT(box.read("solver.toml"), Not(HasSubstr("FILL IN")));
  const ProcessResult tune = box.warpfit({"tune", "solver.toml", "--device", "cpu", "--budget", "2"});
  ASSERT_EQ(tune.exit_code, 0) << tune.err;
  ASSERT_EQ(box.warpfit({"export", "solver", "-o", "tuned.hpp"}).exit_code, 0);
  EXPECT_THAT(box.read("tuned.hpp"), HasSubstr("BLOCK"));
}

TEST(Init, ComparesAReductionByItsTotal) {
  const Sandbox box;
  box.write("k.cu", R"(__global__ void total(const float* x, float* partial, int n) {
  extern __shared__ float pot[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  pot[threadIdx.x] = i < n ? x[i] * x[i] : 0;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) pot[threadIdx.x] += pot[threadIdx.x + half];
  }
  if (threadIdx.x == 0) partial[blockIdx.x] = pot[0];
})");
  const ProcessResult init = box.warpfit({"init", "k.cu"});
  if (lacks_libclang(init)) GTEST_SKIP() << init.err;
  ASSERT_EQ(init.exit_code, 0) << init.err;
  EXPECT_THAT(box.read("k.toml"), HasSubstr(R"(combine = "sum")"));
  const ProcessResult run = box.warpfit({"run", "k.toml", "--device", "cpu", "--set", "BLOCK=64"});
  EXPECT_EQ(run.exit_code, 0) << run.out << run.err;
}

TEST(Init, TunesAConstantThatTheSourceFixes) {
  const Sandbox box;
  const std::string source = R"(#define STRIP 4
__global__ void ramp(float* y, const float* x, int n) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * STRIP;
  for (int k = 0; k < STRIP; ++k) if (first + k < n) y[first + k] = x[first + k] + 1;
})";
  box.write("k.cu", source);
  const ProcessResult init = box.warpfit({"init", "k.cu", "--parameter", "STRIP=2,4"});
  if (lacks_libclang(init)) GTEST_SKIP() << init.err;
  ASSERT_EQ(init.exit_code, 0) << init.err;
  EXPECT_THAT(box.read("k.toml"), HasSubstr("overrides = true"));
  const ProcessResult run = box.warpfit({"run", "k.toml", "--device", "cpu", "--set", "STRIP=2"});
  EXPECT_EQ(run.exit_code, 0) << run.out << run.err;
  EXPECT_EQ(box.read("k.cu"), source);
}

TEST(Init, ALaunchThatIsNotConfirmedIsSaidFirstAndIsNotExportedUntilItIsSettled) {
  const Sandbox box;
  box.write("k.cu", "__global__ void k(float* y, const float* x) { y[threadIdx.x] = x[threadIdx.x]; }");
  const ProcessResult init = box.warpfit({"init", "k.cu"});
  if (lacks_libclang(init)) GTEST_SKIP() << init.err;
  ASSERT_EQ(init.exit_code, 0) << init.err;
  EXPECT_THAT(init.err, AllOf(StartsWith("warpfit: warning: the launch could not be confirmed"),
                              HasSubstr("only one block"), HasSubstr("warpfit capture")));
  const std::vector<std::string> tune = {"tune", "k.toml", "--device", "cpu", "--budget", "1"};
  EXPECT_THAT(box.warpfit(tune).out, HasSubstr("not confirmed"));
  EXPECT_NE(box.warpfit({"export", "k", "-o", "tuned.hpp"}).exit_code, 0);

  std::string text = box.read("k.toml");
  box.write("k.toml", text.insert(text.find("\nunconfirmed_launch") + 1, "# "));
  EXPECT_THAT(box.warpfit(tune).out, Not(HasSubstr("not confirmed")));
  EXPECT_EQ(box.warpfit({"export", "k", "-o", "tuned.hpp"}).exit_code, 0);
}

TEST(Init, DoesNotConfirmAGuessedBlockThatTheResultsDependOn) {
  const Sandbox box;
  const std::string kernel = R"(__global__ void k(float* y, const float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + blockIdx.x;
})";
  box.write("k.cu", kernel);
  const ProcessResult guessed = box.warpfit({"init", "k.cu"});
  if (lacks_libclang(guessed)) GTEST_SKIP() << guessed.err;
  EXPECT_THAT(guessed.err, HasSubstr("could not be confirmed: its results change with the block"));
  EXPECT_THAT(box.warpfit({"init", "k.cu", "--force", "--parameter", "BLOCK=128"}).err,
              HasSubstr("its results change with the block"));

  box.write("k.cl", R"(__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void k(global float* y, global const float* x, int n) {
  if (get_global_id(0) < n) y[get_global_id(0)] = x[get_global_id(0)] + get_group_id(0);
})");
  const ProcessResult given = box.warpfit({"init", "k.cl", "--force"});
  if (given.err.find("unavailable") != std::string::npos) GTEST_SKIP() << given.err;
  EXPECT_EQ(given.exit_code, 0) << given.err;
  EXPECT_THAT(given.err, Not(HasSubstr("could not be confirmed")));
}

TEST(Init, RunsAKernelThatReliesOnLockStepAsPtx) {
  if (!find_program("nvcc")) GTEST_SKIP() << "nvcc is not installed";
  const Sandbox box;
  box.write("k.cu", R"(__global__ void k(float* y, const float* x, int n) {
  volatile __shared__ float lanes[1024];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  lanes[threadIdx.x] = 0;
  __syncthreads();
  lanes[threadIdx.x] = i < n ? x[i] : 0;
  if (i < n) y[i] = lanes[threadIdx.x ^ 1];
})");
  const ProcessResult init = box.warpfit({"init", "k.cu"});
  if (lacks_libclang(init)) GTEST_SKIP() << init.err;
  EXPECT_THAT(init.err, Not(HasSubstr("could not be confirmed")));
  EXPECT_THAT(box.read("k.toml"), HasSubstr(R"(compiler = "nvcc")"));
}

TEST(Init, SaysWhyItCannotDraftAndWritesNothing) {
  Sandbox box;
  const auto refusal = [&box](const std::string& source) {
    box.write("k.cu", source);
    ProcessResult init = box.warpfit({"init", "k.cu"});
    EXPECT_NE(init.exit_code, 0);
    EXPECT_FALSE(std::filesystem::exists(box.path("k.toml")));
    return init;
  };
  const std::string kernel = "__global__ void k(float* y) { y[blockIdx.x] = 1; }";
  const ProcessResult stopped = refusal("#error choose a storage order\n" + kernel);
  if (lacks_libclang(stopped)) GTEST_SKIP() << stopped.err;
  EXPECT_THAT(stopped.err, HasSubstr("k.cu:1: #error choose a storage order"));
  EXPECT_THAT(refusal("__global__ void k(const int* a) {}").err, HasSubstr("no result to verify"));
  EXPECT_THAT(refusal("//" + std::string(4 << 20, 'x')).err, HasSubstr("over 4 MiB"));
  box.set_environment("WARPFIT_LIBCLANG", box.path("none.so"));
  EXPECT_THAT(refusal(kernel + "\n").err, HasSubstr("WARPFIT_LIBCLANG"));
}

TEST(Init, ReplacesAFileOnlyWhenForcedAndNeverTheKernel) {
  const Sandbox box;
  box.copy_problem("scale");
  const std::string mine = box.read("scale.toml");
  const ProcessResult refused = box.warpfit({"init", "scale.cu"});
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.err, HasSubstr("--force"));
  EXPECT_EQ(box.read("scale.toml"), mine);
  EXPECT_EQ(box.warpfit({"init", "scale.cu", "--force", "-o", "./scale.cu"}).exit_code, 2);

  const ProcessResult forced = box.warpfit({"init", "scale.cu", "--force"});
  if (lacks_libclang(forced)) GTEST_SKIP() << forced.err;
  EXPECT_EQ(forced.exit_code, 0);
  EXPECT_EQ(box.read("scale.toml"), box.warpfit({"init", "scale.cu", "-o", "-"}).out);
}

}  // namespace
}  // namespace warpfit::testing
