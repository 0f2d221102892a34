// Energy through the real program, on the stand-in driver and a stand-in sensor. No real sensor is read.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/e2e/tuning.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::testing {
namespace {

class Energy : public Tuning {
 protected:
  void SetUp() override {
    const std::string driver = build_path("stand_in/cuda/lib");
    const std::string sensors = build_path("stand_in/sensors");
    if (!std::filesystem::exists(driver + "/libcuda.so.1") || !std::filesystem::exists(sensors + "/libnvidia-ml.so.1"))
      GTEST_SKIP() << "built without CUDA or the sensors' headers";
    box_.set_environment("LD_LIBRARY_PATH",
                         sensors + ":" + driver + ":" + environment_variable("LD_LIBRARY_PATH").value_or(""));
    box_.write("fill.cu", "__global__ void fill(float* y) { if (blockIdx.x == 0) y[threadIdx.x] = 1; }");
    box_.write("fill.toml",
               "source = 'fill.cu'\n[parameters]\nBLOCKS = [400, 1, 800]\n"
               "[buffers]\ny = {type = 'f32', count = 64, role = 'output'}\n"
               "[[launch]]\nkernel = 'fill'\ngrid = ['BLOCKS']\nblock = [64]\nargs = ['y']\n");
  }

  ProcessResult tune_fill(const std::string& options = "") const {
    return warpfit("tune fill.toml --device cuda --jobs 1 --format json" + options);
  }
};

TEST_F(Energy, TuningForTimeMeasuresTheWinnerAndTheDefaultAlone) {
  const ProcessResult result = tune_fill();
  ASSERT_EQ(result.exit_code, 0) << result.err;
  const auto tuned = nlohmann::json::parse(result.out).at(0);
  for (const char* which : {"best", "default"}) {
    const auto& metrics = tuned.at(which).at("metrics");
    EXPECT_NEAR(metrics.at("power_w").get<double>(), 300, 100);
    const auto& interval = tuned.at(which).at("metric_intervals").at("energy_j");
    EXPECT_GT(interval.at(0), 0);
    EXPECT_LE(interval.at(0), metrics.at("energy_j"));
    EXPECT_GE(interval.at(1), metrics.at("energy_j"));
  }
  EXPECT_FALSE(contains(warpfit("query fill --trials --format json").out, "energy_j"));
}

TEST_F(Energy, CanBeTheObjective) {
  const ProcessResult result = tune_fill(" --objective min:energy_j");
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_TRUE(contains(warpfit("export fill --objective min:energy_j --as ini").out, "BLOCKS=1\n"));
  const auto front = nlohmann::json::parse(warpfit("query fill --front time,min:energy_j --format json").out);
  EXPECT_EQ(front.at(0).at("config").at("BLOCKS"), 1);
}

TEST_F(Energy, AFaultySensorIsNamedAndBlamesNoVariant) {
  for (const auto& [state, cause] : {std::pair("stuck", "is stuck"), std::pair("forbidden", "Permissions"),
                                     std::pair("absent", "no energy counter")}) {
    box_.set_environment("STAND_IN_SENSOR", state);
    const ProcessResult refused = tune_fill(" --objective min:energy_j");
    EXPECT_EQ(refused.exit_code, 1);
    EXPECT_TRUE(contains(refused.err, cause));
    EXPECT_EQ(stored_trials(), 0);
  }
  box_.set_environment("STAND_IN_SENSOR", "stuck");
  const ProcessResult timed = tune_fill();
  EXPECT_EQ(timed.exit_code, 0) << timed.err;
  EXPECT_TRUE(contains(timed.err, "is stuck"));
  EXPECT_FALSE(contains(timed.out, "\"energy_j\""));
}

}  // namespace
}  // namespace warpfit::testing
