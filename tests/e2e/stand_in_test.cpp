// The real program on the stand-in drivers of tests/stand_in. No GPU takes part, and the times are the stand-in's own.
#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/support/paths.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

class StandIn : public ::testing::Test {
 protected:
  void SetUp() override { use("cuda", "libcuda.so.1"); }

  void use(const std::string& backend, const std::string& library) {
    const std::string folder = build_path("stand_in/" + backend + "/lib");
    if (!std::filesystem::exists(folder + "/" + library)) GTEST_SKIP() << "built without " << backend;
    sandbox.set_environment("LD_LIBRARY_PATH", folder + ":" + environment_variable("LD_LIBRARY_PATH").value_or(""));
    sandbox.set_environment("ROCM_PATH", build_path("stand_in/hip"));
  }

  // `variant` reaches the kernel as an argument, so one binary serves them all. More threads take the stand-in longer.
  void write_problem(int variants, int trap_at = -1, const std::string& constraint = "True") const {
    sandbox.write("twice.cu", R"(__global__ void twice(float* y, const float* x, int id, int trap_at) {
      if (id == trap_at) __trap();
      if (blockIdx.x == 0) y[threadIdx.x] = 2 * x[threadIdx.x];
    })");
    sandbox.write("twice.toml", "source = 'twice.cu'\nconstraints = ['" + constraint + "']\n[size]\ncount = " +
                                    std::to_string(variants) + "\ntrap_at = " + std::to_string(trap_at) +
                                    "\n[parameters]\nvariant = 'range(1, " + std::to_string(variants + 1) + R"toml()'
[buffers]
x = { type = "f32", count = 64, fill = "random" }
y = { type = "f32", count = 64, role = "output" }
[[launch]]
kernel = "twice"
grid = ["1 + count - variant"]
block = [64]
args = ["y", "x", "i32(variant)", "i32(trap_at)"]
)toml");
  }

  ProcessResult run_tune(std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"tune", "twice.toml", "--strategy", "exhaustive", "--format", "json"});
    return sandbox.warpfit(options);
  }

  json tune(const std::vector<std::string>& options = {}) const {
    const ProcessResult result = run_tune(options);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    EXPECT_THAT(result.err, ::testing::Not(HasSubstr("protocol violation")));
    return json::parse(result.out);
  }

  static std::map<std::string, int> count_statuses(const json& trials) {
    std::map<std::string, int> counts;
    for (const json& trial : trials) ++counts[trial["status"]];
    return counts;
  }

  Sandbox sandbox;
};

using Counts = std::map<std::string, int>;

TEST_F(StandIn, OnlyTheVariantThatPoisonsItsContextIsBlamed) {
  write_problem(100, 40);
  const json result = tune()[0];
  EXPECT_EQ(result["device"], "Stand-in sm_86");
  EXPECT_EQ(count_statuses(result["trials"]), (Counts{{"crash", 1}, {"ok", 99}}));
  EXPECT_EQ(result["failures"][0]["config"]["variant"], 40);
  EXPECT_THAT(result["failures"][0]["message"].get<std::string>(), HasSubstr("CUDA_ERROR_LAUNCH_FAILED"));
  EXPECT_EQ(result["best"]["config"]["variant"], 100);
}

TEST_F(StandIn, ADeviceThatStaysDeadStopsTheRunAndNothingIsBlamed) {
  write_problem(100, 40);
  sandbox.set_environment("STAND_IN_DEAD_FILE", sandbox.path("dead"));
  const ProcessResult stopped = run_tune();
  EXPECT_EQ(stopped.exit_code, 1) << stopped.err;
  const json stored = json::parse(sandbox.warpfit({"query", "--trials", "--format", "json"}).out);
  EXPECT_EQ(count_statuses(stored), (Counts{{"ok", 39}}));

  sandbox.set_environment("STAND_IN_DEAD_FILE", "");
  const json resumed = tune()[0]["trials"];
  EXPECT_EQ(count_statuses(resumed), (Counts{{"crash", 1}, {"ok", 99}}));
  EXPECT_EQ(std::ranges::count_if(resumed, [](const json& trial) { return trial["reused"].get<bool>(); }), 39);
}

TEST_F(StandIn, DifferentDevicesAreTunedApartEachWithinItsOwnSharedMemory) {
  write_problem(8, -1, "variant * 16384 <= device.max_shared_bytes");
  sandbox.set_environment("STAND_IN_DEVICES", "sm_75,sm_86");
  const json results = tune({"--device", "all"});
  ASSERT_EQ(results.size(), 2U);
  EXPECT_EQ(results[0]["device"], "Stand-in sm_75");
  EXPECT_EQ(count_statuses(results[0]["trials"]), (Counts{{"ok", 4}}));
  EXPECT_EQ(count_statuses(results[1]["trials"]), (Counts{{"ok", 6}}));
}

TEST_F(StandIn, IdenticalDevicesShareOneSearch) {
  write_problem(40);
  sandbox.set_environment("STAND_IN_DEVICES", "sm_86,sm_86");
  sandbox.set_environment("STAND_IN_TRACE", sandbox.path("trace"));
  const json results = tune({"--device", "all"});
  ASSERT_EQ(results.size(), 1U);
  EXPECT_EQ(count_statuses(results[0]["trials"]), (Counts{{"ok", 40}}));
  EXPECT_THAT(sandbox.read("trace"), ::testing::AllOf(HasSubstr("0 twice"), HasSubstr("1 twice")));
}

TEST_F(StandIn, ADeviceWellUnderItsPeakClockGivesResultsThatAreFlagged) {
  write_problem(3);
  EXPECT_EQ(tune({"--db", "full-speed.db"})[0]["best"]["throttled"], false);
  sandbox.set_environment("STAND_IN_CLOCK", "0.55");
  const json result = tune()[0];
  EXPECT_EQ(count_statuses(result["trials"]), (Counts{{"ok", 3}}));
  EXPECT_EQ(result["best"]["throttled"], true);
  EXPECT_EQ(result["trials"][0]["throttled"], true);
}

TEST_F(StandIn, ColdAndWarmTimesAreMeasuredAndStoredApart) {
  write_problem(1);
  const json cold = tune()[0];
  const json warm = tune({"--timing", "warm"})[0];
  EXPECT_EQ(cold["timing"], "cold");
  EXPECT_EQ(warm["trials"][0]["reused"], false);
  // The stand-in's model: 10 us and 1 ns for each of 64 threads, and twice that after a flush.
  EXPECT_NEAR(warm["best"]["time_ms"].get<double>(), 0.010064, 1e-6);
  EXPECT_NEAR(cold["best"]["time_ms"].get<double>(), 0.020128, 1e-6);
  std::multiset<std::string> modes;
  for (const json& profile : json::parse(sandbox.warpfit({"query", "--format", "json"}).out))
    modes.insert(profile["timing"].get<std::string>());
  EXPECT_EQ(modes, (std::multiset<std::string>{"cold", "warm"}));
}

TEST_F(StandIn, GpuCheckRunsFromItsBundleAndSaysThatThisIsNoGpu) {
  ASSERT_EQ(
      sandbox.run({source_path("scripts/gpu-check"), "--build", build_path(""), "--bundle", "a bundle"}).exit_code, 0);
  const ProcessResult result = sandbox.run({sandbox.path("a bundle/gpu-check"), "smoke", "verification", "reduce",
                                            "--small", "--budget", "2", "--device", "cuda"});
  EXPECT_THAT(result.out, HasSubstr("NOT A GPU"));
  EXPECT_THAT(result.out,
              ::testing::ContainsRegex("\nsmoke +ok .*\nverification +ok .*\nreduce +not tuned .* 2 trials"));
  EXPECT_THAT(sandbox.read("gpu-check-logs/table.md"), ::testing::ContainsRegex("NOT A GPU.*\\| `reduce` \\|"));
  EXPECT_THAT(sandbox.run({"tar", "tzf", "gpu-check-logs.tar.gz"}).out, HasSubstr("gpu-check-logs/smoke.log"));
  EXPECT_EQ(result.exit_code, 0) << result.err;

  // No file of the checkout is in the bundle's reach, and it must bring its own libclang.
  sandbox.set_environment("WARPFIT_LIBCLANG", "/absent");
  if (const std::string runtime = build_path("stand_in/cudart/lib"); std::filesystem::exists(runtime)) {
    // The stand-in runtime reads a program's PTX, and cannot unpack it.
    const ProcessResult program = sandbox.run(
        {"env", "LD_LIBRARY_PATH=" + runtime + ":" + build_path("stand_in/cuda/lib"), "STAND_IN_DEVICES=sm_80",
         "PATH=" + build_path("stand_in/cuda/bin") + ":" + environment_variable("PATH").value_or(""),
         "NVCC_APPEND_FLAGS=--compress-mode=none", sandbox.path("a bundle/gpu-check"), "program", "--small"});
    EXPECT_THAT(program.out, ::testing::ContainsRegex("\nprogram +ok .* the same results")) << program.err;
  }

  std::filesystem::remove(sandbox.path("a bundle/bin/conformance_tests"));
  const ProcessResult broken =
      sandbox.run({sandbox.path("a bundle/gpu-check"), "conformance", "verification", "--small"});
  EXPECT_THAT(broken.out, ::testing::ContainsRegex("\nconformance +FAILED .*\nverification +ok"));
  EXPECT_EQ(broken.exit_code, 1);

  sandbox.set_environment("STAND_IN_INIT_ERROR", "100");
  const ProcessResult none = sandbox.run({sandbox.path("a bundle/gpu-check"), "--device", "cuda"});
  EXPECT_EQ(none.exit_code, 3);
  EXPECT_THAT(none.err, HasSubstr("sees no GPU"));
}

class HipStandIn : public StandIn {
  void SetUp() override { use("hip", "libamdhip64.so.7"); }
};

TEST_F(HipStandIn, TunesACudaSourceAndRecoversFromAFault) {
  write_problem(5, 3);
  const json result = tune({"--device", "hip"})[0];
  EXPECT_EQ(result["device"], "Stand-in gfx90a");
  EXPECT_EQ(count_statuses(result["trials"]), (Counts{{"crash", 1}, {"ok", 4}}));
  EXPECT_EQ(result["best"]["config"]["variant"], 5);
}

}  // namespace
}  // namespace warpfit::testing
