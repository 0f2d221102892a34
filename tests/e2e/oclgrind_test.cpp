// The OpenCL back end on Oclgrind, a simulator that checks every call and every access. It reports on standard error
// and carries on, so these tests read that.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/paths.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// Every refused call but a failed build, which the suite asks for, and every fault in a kernel.
constexpr const char* oclgrind_report =
    "Error: +CL_([^B]|B[^U])|OCLGRIND|Invalid (read|write)|data race|divergence|naligned";

class Oclgrind : public ::testing::Test {
 protected:
  void SetUp() override {
    const std::filesystem::path program = find_program("oclgrind").value_or("/");
    const std::string driver = program.parent_path().parent_path() / "lib/oclgrind/liboclgrind-rt-icd.so";
    if (!std::filesystem::exists(driver)) GTEST_SKIP() << "no Oclgrind";
    sandbox.write("drivers/oclgrind.icd", driver + "\n");
    sandbox.set_environment("OCL_ICD_VENDORS", sandbox.path("drivers"));
    sandbox.set_environment("OCLGRIND_CHECK_API", "1");
    sandbox.set_environment("OCLGRIND_DATA_RACES", "1");
    if (sandbox.warpfit({"devices"}).out.find("Oclgrind") == std::string::npos) GTEST_SKIP() << "built without OpenCL";
  }

  // `run` passes on what its worker prints.
  ProcessResult run(const std::string& problem, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"run", problem, "--device", "opencl", "--samples", "1"});
    return sandbox.warpfit(options);
  }

  Sandbox sandbox;
};

TEST_F(Oclgrind, HasNothingToReportOnTheConformanceSuite) {
  // Oclgrind cannot be called from several threads, and it reports a wild write instead of failing on it.
  const ProcessResult result = sandbox.run(
      {build_path("tests/conformance/conformance_tests"), "--gtest_filter=*/opencl:-*ManyHostThreads*:*WildWrite*"});
  EXPECT_EQ(result.exit_code, 0) << result.out;
  EXPECT_THAT(result.out, HasSubstr("[       OK ]"));
  EXPECT_THAT(result.err, Not(ContainsRegex(oclgrind_report)));
}

TEST_F(Oclgrind, HasNothingToReportOnAVerifiedAndTimedRun) {
  const ProcessResult result =
      run(source_path("examples/opencl/transpose.toml"), {"--size", "rows=20,columns=35", "--timing", "cold"});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.err, Not(ContainsRegex(oclgrind_report)));
}

TEST_F(Oclgrind, ItsReportsReachTheUser) {
  sandbox.write("k.cl", "__kernel void k(__global int* x) { *x = get_global_id(0); }\n");
  const std::string problem = sandbox.write("k.toml", R"(source = "k.cl"
parameters = { BLOCK = [2] }
buffers = { x = { type = "i32", count = 1, role = "output" } }
launch = [{ kernel = "k", grid = [1], block = ["BLOCK"], args = ["x"] }]
)");
  EXPECT_THAT(run(problem).err, ContainsRegex(oclgrind_report));
}

}  // namespace
}  // namespace warpfit::testing
