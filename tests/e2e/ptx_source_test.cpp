// Problems whose source is PTX, and options that must reach the compiler as the user's build gives them.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "core/text.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

class NvidiaToolchain : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!find_program("nvcc")) GTEST_SKIP() << "there is no CUDA toolkit";
  }

  ProcessResult warpfit(const std::string& line) const { return box_.warpfit(split(line, ' ')); }

  nlohmann::json inspect(const std::string& options) const {
    const ProcessResult result = warpfit("inspect k.toml --arch sm_90 --jobs 1 --format json" + options);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return nlohmann::json::parse(result.out);
  }

  static std::size_t distinct_codes(const nlohmann::json& rows) {
    std::set<std::string> codes;
    for (const auto& row : rows) codes.insert(row["code"].dump());
    return codes.size();
  }

  Sandbox box_;
};

class PtxSource : public NvidiaToolchain {
 protected:
  void write_problem(const std::string& parameters) const {
    box_.write("k.cu", R"(struct Step { const float* x; int shift; };
      __constant__ int offset;
      __global__ void wrap(float* y, Step step, int n) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = step.x[(i + step.shift) % n] + offset;
      })");
    ASSERT_TRUE(box_.run({"nvcc", "-arch=compute_80", "-ptx", "k.cu"}).ok());
    box_.write("k.toml", R"toml(source = "k.ptx"
[buffers]
x = { type = "f32", count = 100, fill = "i" }
y = { type = "f32", count = 100, role = "output" }
offset = { type = "i32", count = 1, fill = "3", symbol = "offset" }
[[launch]]
kernel = "wrap"
grid = ["ceil_div(100, BLOCK)"]
block = ["BLOCK"]
args = ["y", { at0 = "x", at8 = "i32(7)" }, "i32(100)"]
[parameters]
BLOCK = [32, 128]
)toml" + parameters);
  }
};

TEST_F(PtxSource, RunsOnTheCpuDeviceWithItsBoundsAndConstantArguments) {
  write_problem(R"(MIN_BLOCKS = { values = [0, 16], launch_bounds = true }
CONSTANT = { values = [0, 1], fixes = ["arg2.at8", "arg3"] })");
  for (const std::string config : {"BLOCK=32", "BLOCK=128 --set MIN_BLOCKS=16 --set CONSTANT=1"}) {
    const ProcessResult result = warpfit("run k.toml --device cpu --samples 1 --set " + config);
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
  }
  const std::string listing =
      warpfit("inspect k.toml --arch sm_90 --show ptx --set BLOCK=128 --set MIN_BLOCKS=16 --set CONSTANT=1").out;
  EXPECT_THAT(listing, HasSubstr(".maxntid 128, 1, 1 .minnctapersm 16"));
  EXPECT_THAT(listing, HasSubstr(", 0x64;"));
  const nlohmann::json rows = inspect(" --set BLOCK=128 --budget 4");
  for (const auto& row : rows) EXPECT_EQ(row["status"], "ok") << row;
  EXPECT_EQ(distinct_codes(rows), 4U);
}

TEST_F(PtxSource, SaysWhereAndWithWhatItCannotBeBuilt) {
  write_problem("");
  EXPECT_THAT(warpfit("run k.toml --device opencl").err, HasSubstr("is PTX, which runs on cuda or cpu"));
  EXPECT_THAT(warpfit("run k.toml --device cpu --compiler host").err, HasSubstr("only nvcc"));
}

// NVRTC 13.0 keeps -restrict for the rest of its process.
TEST_F(NvidiaToolchain, AVariantsCodeDoesNotDependOnWhatWasCompiledBeforeIt) {
  box_.write("k.cu", "__global__ void k(float* y, const float* x) { y[0] = x[0] * SCALE; y[32] = x[0]; }\n");
  box_.write("k.toml", R"(source = "k.cu"
options = ["{OPTION}"]
parameters = { SCALE = [2, 3], OPTION = ["-restrict", "-DNONE"] }
buffers = { x = { type = "f32", count = 1 }, y = { type = "f32", count = 64, role = "output" } }
launch = [{ kernel = "k", grid = [1], block = [1], args = ["y", "x"] }]
)");
  EXPECT_EQ(distinct_codes(inspect(" --budget 4")), 4U);
}

TEST_F(NvidiaToolchain, NvrtcTakesABuildsOptionsAndADebugBuildIsWarnedOf) {
  box_.write("k.cu", "__global__ void k(long* y) { y[0] = (__int128(y[1]) * y[2]) >> (A + B); }\n");
  box_.write("k.toml", R"(source = "k.cu"
options = ["-t4", "-DA=1,B=63", "-G", "-Xptxas", "-dlcm=cg,-v"]
parameters = { BLOCK = [1] }
buffers = { y = { type = "i64", count = 3, role = "inout" } }
launch = [{ kernel = "k", grid = [1], block = ["BLOCK"], args = ["y"] }]
)");
  const ProcessResult result = warpfit("inspect k.toml --arch sm_90 --compiler nvrtc --format json");
  EXPECT_EQ(nlohmann::json::parse(result.out).at(0)["status"], "ok") << result.out;
  EXPECT_THAT(result.err, HasSubstr("debug build"));
}

}  // namespace
}  // namespace warpfit::testing
