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

  ProcessResult tune_program_for_energy(const std::string& joules, const std::string& command_table) const {
    box_.write("program.toml", "[parameters]\nJOULES = " + joules + "\n[command]\n" + command_table);
    return warpfit("tune program.toml --device cuda --objective min:energy_j --format json");
  }
};

TEST_F(Energy, TuningForTimeReadsNoSensorUnasked) {
  box_.set_environment("STAND_IN_SENSOR", "mig");
  const ProcessResult result = tune_fill();
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_FALSE(contains(result.out + result.err, "energy"));
}

TEST_F(Energy, AMetricThatNeedsItImpliesIt) {
  box_.write("fill.toml", box_.read("fill.toml") + "[metrics]\nedp = 'energy_j * time_ms'\n");
  const ProcessResult result = tune_fill(" --set BLOCKS=400");
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_GT(nlohmann::json::parse(result.out).at(0).at("best").at("metrics").at("edp"), 0);
}

TEST_F(Energy, TheOptionMeasuresTheWinnerAndTheDefaultAlone) {
  const ProcessResult result = tune_fill(" --energy");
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
  const ProcessResult timed = tune_fill(" --energy");
  EXPECT_EQ(timed.exit_code, 0) << timed.err;
  EXPECT_TRUE(contains(timed.err, "is stuck"));
  EXPECT_FALSE(contains(timed.out, "\"energy_j\""));
}

TEST_F(Energy, AWholeProgramIsMeasuredByTheDevicesSensor) {
  const std::string command = "run = ['sleep', '0.01']\n";
  box_.set_environment("STAND_IN_SENSOR", "stuck");
  const ProcessResult refused = tune_program_for_energy("[7]", command);
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_TRUE(contains(refused.err, "is stuck"));
  EXPECT_EQ(stored_trials(), 0);

  box_.set_environment("STAND_IN_SENSOR", "");
  const ProcessResult result = tune_program_for_energy("[7]", command);
  ASSERT_EQ(result.exit_code, 0) << result.err;
  const auto metrics = nlohmann::json::parse(result.out).at(0).at("best").at("metrics");
  EXPECT_NEAR(metrics.at("power_w").get<double>(), 300, 100);
  // A run lasts at least 10 ms, however busy the machine is.
  EXPECT_GT(metrics.at("energy_j").get<double>(), 2);
}

TEST_F(Energy, AProgramThatPrintsItsOwnEnergyNeedsNoSensor) {
  box_.set_environment("STAND_IN_SENSOR", "absent");
  const ProcessResult result =
      tune_program_for_energy("[7, 2]", "run = ['echo', 'used {JOULES}']\nmetrics = {energy_j = 'used (.*)'}\n");
  ASSERT_EQ(result.exit_code, 0) << result.err;
  const auto best = nlohmann::json::parse(result.out).at(0).at("best");
  EXPECT_EQ(best.at("config").at("JOULES"), 2);
  EXPECT_EQ(best.at("metrics").at("energy_j"), 2);
}

}  // namespace
}  // namespace warpfit::testing
