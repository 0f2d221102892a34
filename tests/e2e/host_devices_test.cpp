// The two ways to run kernels on the host's processor, through the real program.
#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/support/paths.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class OpenCl : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto devices = nlohmann::json::parse(sandbox.warpfit({"devices", "--format", "json"}).out);
    if (devices.dump().find("\"opencl:0\"") == std::string::npos) GTEST_SKIP() << "no OpenCL device";
  }

  nlohmann::json tune(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"tune", "--strategy", "exhaustive", "--format", "json"});
    const ProcessResult result = sandbox.warpfit(arguments);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return nlohmann::json::parse(result.out).at(0);
  }

  Sandbox sandbox;
};

TEST_F(OpenCl, GivesEachPlantedFaultItsVerdict) {
  sandbox.copy_problem("opencl_faults");
  const nlohmann::json report = tune({"faults.toml", "--device", "opencl", "--timeout", "3s"});
  std::vector<std::string> verdicts(11);
  for (const auto& trial : report["trials"]) verdicts.at(trial["config"]["FAULT"]) = trial["status"];
  EXPECT_THAT(verdicts, ElementsAre("ok", "compile_error", "crash", "timeout", "wrong_result", "wrong_result",
                                    "wrong_result", "wrong_result", "wrong_result", "too_large", "ok"));
}

TEST_F(OpenCl, TunesTheExampleWithoutBeingToldTheDevice) {
  const nlohmann::json report = tune({source_path("examples/opencl/transpose.toml"), "--size", "rows=100,columns=70",
                                      "--set", "TILE=16", "--set", "ROWS=4"});
  ASSERT_EQ(report["trials"].size(), 2U);
  for (const auto& trial : report["trials"]) EXPECT_EQ(trial["status"], "ok");
}

TEST_F(OpenCl, FindsHeadersInAFolderWithSpaces) {
  sandbox.write("my kernels/value.h", "#define VALUE 3\n");
  sandbox.write("my kernels/k.cl", "#include \"value.h\"\n__kernel void k(__global int* x) { *x = VALUE * N; }\n");
  const std::string problem = sandbox.write("my kernels/k.toml", R"(source = "k.cl"
parameters = { N = [2] }
buffers = { x = { type = "i32", count = 1, role = "output" } }
launch = [{ kernel = "k", grid = [1], block = [1], args = ["x"] }]
)");
  EXPECT_EQ(tune({problem})["trials"][0]["status"], "ok");
}

TEST_F(OpenCl, AParameterThatOnlyShapesTheLaunchIsNotCompiledFor) {
  sandbox.set_environment("WARPFIT_CACHE", sandbox.path("binaries"));
  sandbox.write("k.cl", "__kernel void k(__global int* x) { x[get_global_id(0)] = 7; }\n");
  const std::string problem = sandbox.write("k.toml", R"(source = "k.cl"
parameters = { BLOCK = [2, 4, 8] }
buffers = { x = { type = "i32", count = 8, role = "output" } }
launch = [{ kernel = "k", grid = ["8 // BLOCK"], block = ["BLOCK"], args = ["x"] }]
)");
  tune({problem, "--jobs", "1"});
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(sandbox.path("binaries/compiled"))), 1);
}

TEST_F(OpenCl, AVariantThatCallsAnUnknownFunctionFailsAloneAtItsLine) {
  sandbox.write("roots.h", "double root(double x) { return sqrt(x) + length((float4)(0)); }\n");
  sandbox.write("k.cl", R"(#include "roots.h"
#define TO(type) convert_##type
__kernel void k(__global int* x) {
#if WAY == 0
  *x = 9;
#elif WAY == 1
  *x = TO(int)(root(81.0 + get_global_id(0)));
#else
  *x = no_such_function(9);
#endif
}
)");
  const std::string problem = sandbox.write("k.toml", R"(source = "k.cl"
parameters = { WAY = [0, 1, 2] }
buffers = { x = { type = "i32", count = 1, role = "output" } }
launch = [{ kernel = "k", grid = [1], block = [1], args = ["x"] }]
)");
  std::vector<std::string> verdicts(3);
  const nlohmann::json report = tune({problem});
  for (const auto& trial : report["trials"]) verdicts.at(trial["config"]["WAY"]) = trial["status"];
  EXPECT_THAT(verdicts, ElementsAre("ok", "ok", "compile_error"));
  const ProcessResult broken = sandbox.warpfit({"run", problem, "--set", "WAY=2"});
  EXPECT_THAT(broken.out + broken.err, HasSubstr("k.cl:9"));
}

TEST(Sanitize, NamesTheLineOfAnOverrunThatAGuardBandWouldAbsorb) {
  const Sandbox sandbox;
  sandbox.copy_problem("faults");
  const ProcessResult result =
      sandbox.warpfit({"run", "faults.toml", "--device", "cpu", "--set", "FAULT=6", "--sanitize"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out + result.err,
              HasSubstr("faults.cu:14: out-of-bounds write of 4 bytes at offset 4000 of buffer 'y'"));
}

TEST(Sanitize, PassesAVariantThatIsRight) {
  const Sandbox sandbox;
  sandbox.copy_problem("scale");
  const ProcessResult result =
      sandbox.warpfit({"run", "scale.toml", "--device", "cpu", "--set", "BLOCK=64", "--sanitize"});
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
}

}  // namespace
}  // namespace warpfit::testing
