#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/paths.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

TEST(Init, WritesAProblemThatTunesAndSaysWhatIsLeft) {
  const Sandbox box;
  box.write("my kernéls/scale.cu", "\xef\xbb\xbf" + read_file(source_path("tests/problems/scale/scale.cu")));
  std::filesystem::create_directory(box.path("problems"));
  const ProcessResult init = box.warpfit({"init", "my kernéls/scale.cu", "-o", "problems/scale.toml"});
  if (init.err.find("only an outline") != std::string::npos) GTEST_SKIP() << init.err;
  ASSERT_EQ(init.exit_code, 0) << init.err;
  EXPECT_THAT(init.out, HasSubstr("problems/scale.toml:6: n: its value"));

  const ProcessResult tune =
      box.warpfit({"tune", "problems/scale.toml", "--device", "cpu", "--size", "n=999", "--budget", "3"});
  EXPECT_EQ(tune.exit_code, 0) << tune.err;
  EXPECT_THAT(tune.out + tune.err, ::testing::Not(HasSubstr("wrong_result")));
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
  if (init.err.find("only an outline") != std::string::npos) GTEST_SKIP() << init.err;
  ASSERT_EQ(init.exit_code, 0) << init.err;
  EXPECT_THAT(box.read("solver.toml"), ::testing::Not(HasSubstr("FILL IN")));
  const ProcessResult tune = box.warpfit({"tune", "solver.toml", "--device", "cpu", "--budget", "2"});
  ASSERT_EQ(tune.exit_code, 0) << tune.err;
  ASSERT_EQ(box.warpfit({"export", "solver", "-o", "tuned.hpp"}).exit_code, 0);
  EXPECT_THAT(box.read("tuned.hpp"), HasSubstr("BLOCK"));
}

TEST(Init, DraftsAnOutlineWithoutLibclang) {
  Sandbox box;
  box.set_environment("WARPFIT_LIBCLANG", box.path("none.so"));
  box.write("k.cu", "__global__ void twice(float* y, const float* x, int n) {}");
  const ProcessResult init = box.warpfit({"init", "k.cu", "--kernel", "twice", "--parameter", "THREADS=32,64"});
  ASSERT_EQ(init.exit_code, 0) << init.err;
  EXPECT_THAT(init.err, HasSubstr("only an outline"));
  EXPECT_THAT(box.warpfit({"space", "k.toml", "--format", "json"}).out, HasSubstr("\"valid\": 2"));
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

  EXPECT_EQ(box.warpfit({"init", "scale.cu", "--force"}).exit_code, 0);
  EXPECT_EQ(box.read("scale.toml"), box.warpfit({"init", "scale.cu", "-o", "-"}).out);
}

}  // namespace
}  // namespace warpfit::testing
