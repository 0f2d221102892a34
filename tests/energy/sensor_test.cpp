#include "energy/sensor.hpp"

#include <filesystem>
#include <thread>

#include "core/meter_kind.hpp"
#include "device/nvml.hpp"
#include "energy/prototypes.hpp"
#include "energy/reading.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/prototypes.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/text_checks.hpp"

#ifdef WARPFIT_HAS_SENSOR_HEADERS
#include <nvml.h>
#include <rocm_smi/rocm_smi.h>
#endif

namespace warpfit::testing {
namespace {

void write_zone(const Sandbox& sandbox, const std::string& zone, const std::string& name,
                const std::string& energy_uj) {
  sandbox.write(zone + "/name", name + "\n");
  sandbox.write(zone + "/max_energy_range_uj", "9000000\n");
  sandbox.write(zone + "/energy_uj", energy_uj + "\n");
}

TEST(Rapl, AddsThePackagesAcrossAWrapAndLeavesOutTheirParts) {
  const Sandbox sandbox;
  const auto set = [&sandbox](const char* first_uj, const char* others_uj) {
    write_zone(sandbox, "intel-rapl:0", "package-0", first_uj);
    write_zone(sandbox, "intel-rapl:1", "package-1", others_uj);
    write_zone(sandbox, "intel-rapl:0:0", "core", others_uj);
    write_zone(sandbox, "intel-rapl-mmio:0", "package-0", others_uj);
  };
  set("8000000", "1000000");
  const auto sensor = open_rapl_sensor(sandbox.path(""));
  const double before = sensor->joules();
  set("500000", "3000000");
  EXPECT_DOUBLE_EQ(sensor->joules() - before, 1.5 + 2);
}

TEST(Rapl, SaysWhatIsMissing) {
  const Sandbox sandbox;
  const auto refusal = [&sandbox] { return error_of<SensorError>([&] { open_rapl_sensor(sandbox.path("")); }); };
  EXPECT_TRUE(contains(refusal(), "has no RAPL counter"));
  write_zone(sandbox, "intel-rapl:0", "package-0", "");
  EXPECT_TRUE(contains(refusal(), "energy_uj gave no value"));
  std::filesystem::remove(sandbox.path("intel-rapl:0/energy_uj"));
  EXPECT_TRUE(contains(refusal(), "energy_uj: No such file"));
}

#ifdef WARPFIT_HAS_SENSOR_HEADERS

TEST(SensorPrototypes, MatchTheVendorsHeaders) {
  EXPECT_DECLARED_AS(nvmlInit_v2, nvml::Init);
  EXPECT_DECLARED_AS(nvmlDeviceGetHandleByUUID, nvml::DeviceByName);
  EXPECT_DECLARED_AS(nvmlDeviceGetHandleByPciBusId_v2, nvml::DeviceByName);
  EXPECT_DECLARED_AS(nvmlDeviceGetHandleByIndex_v2, nvml::DeviceByIndex);
  EXPECT_DECLARED_AS(nvmlDeviceGetCount_v2, nvml::DeviceCount);
  EXPECT_DECLARED_AS(nvmlSystemGetDriverVersion, nvml::DriverVersion);
  EXPECT_DECLARED_AS(nvmlDeviceGetClockInfo, nvml::ClockInfo);
  EXPECT_DECLARED_AS(nvmlDeviceGetPowerUsage, nvml::PowerUsage);
  EXPECT_EQ(nvml::not_found, NVML_ERROR_NOT_FOUND);
  EXPECT_EQ(nvml::multiprocessor_clock, NVML_CLOCK_SM);
  EXPECT_EQ(nvml::default_compute_mode, NVML_COMPUTEMODE_DEFAULT);
  EXPECT_DECLARED_AS(nvmlDeviceGetTotalEnergyConsumption, nvml::TotalEnergy);
  EXPECT_DECLARED_AS(nvmlErrorString, nvml::ErrorString);
  EXPECT_EQ(nvml::not_supported, NVML_ERROR_NOT_SUPPORTED);
  EXPECT_DECLARED_AS(rsmi_init, amd::Init);
  EXPECT_DECLARED_AS(rsmi_status_string, amd::StatusString);
  EXPECT_DECLARED_AS(rsmi_num_monitor_devices, rocm_smi::DeviceCount);
  EXPECT_DECLARED_AS(rsmi_dev_pci_id_get, rocm_smi::PciId);
  EXPECT_DECLARED_AS(rsmi_dev_energy_count_get, rocm_smi::EnergyCount);
  EXPECT_DECLARED_AS(rsmi_dev_power_ave_get, rocm_smi::AveragePower);
}

class StandInSensor : public ::testing::Test {
 protected:
  void TearDown() override {
    unsetenv("STAND_IN_SENSOR");
    unsetenv("ROCM_PATH");
  }

  static void run_for_a_millisecond_each(std::int64_t runs) {
    std::this_thread::sleep_for(std::chrono::milliseconds(runs));
  }
  static EnergyReading read(std::unique_ptr<EnergySensor> sensor) {
    return EnergyReader(std::move(sensor)).read(run_for_a_millisecond_each);
  }
  EnergyReading read_nvidia(const char* uuid = "GPU-1") const { return read(open_nvml_sensor(library_, uuid)); }
  EnergyReading read_amd(const char* bus_id = "0001:C3:02.1") const {
    return read(open_rocm_smi_sensor(library_, bus_id));
  }
  EnergyReading read_amd_smi(const char* bus_id = "0001:C3:02.1") const {
    return read(open_amd_smi_sensor(library_, bus_id, box_.path("pci")));
  }

  Sandbox box_;
  std::vector<std::string> library_{build_path("stand_in/sensors/libnvidia-ml.so.1")};
};

// The bounds are wide enough for any load on the host, and still catch a wrong unit. The benchmark has the accuracy.
TEST_F(StandInSensor, GivesWattsAndJoules) {
  for (const EnergyReading& reading : {read_nvidia(), read_amd(), read_amd_smi()}) {
    EXPECT_NEAR(reading.watts, 300, 100);
    EXPECT_GT(reading.joules, 0.2);
    EXPECT_LT(reading.joules, 100);
  }
}

TEST_F(StandInSensor, NamesEachFault) {
  const auto nvidia = [this] { return error_of<SensorError>([this] { read_nvidia(); }); };
  const auto amd = [this] { return error_of<SensorError>([this] { read_amd(); }); };
  EXPECT_TRUE(contains(error_of<SensorError>([this] { read_nvidia("MIG-1"); }), "A MIG instance has no energy"));
  EXPECT_TRUE(contains(error_of<SensorError>([this] { read_amd("0000:04:00.0"); }), "no device at the PCI address"));
  setenv("STAND_IN_SENSOR", "absent", 1);
  EXPECT_TRUE(contains(nvidia(), "has no energy counter"));
  EXPECT_TRUE(contains(amd(), "not supported"));
  setenv("STAND_IN_SENSOR", "forbidden", 1);
  EXPECT_TRUE(contains(nvidia(), "Insufficient Permissions"));
  EXPECT_TRUE(contains(amd(), "permission denied"));
  setenv("STAND_IN_SENSOR", "stuck", 1);
  EXPECT_TRUE(contains(nvidia(), "is stuck"));
  setenv("STAND_IN_SENSOR", "misscaled", 1);
  EXPECT_TRUE(contains(amd(), "wrongly scaled"));
}

TEST_F(StandInSensor, ACounterThatPollingSpoilsGivesWayToThePowerReading) {
  setenv("STAND_IN_SENSOR", "lossy", 1);
  EnergyReader reader(open_nvml_sensor(library_, "GPU-1"));
  EXPECT_EQ(reader.read(run_for_a_millisecond_each).watts, 300);
  // The counter would now refuse, if it were read.
  setenv("STAND_IN_SENSOR", "forbidden", 1);
  const EnergyReading later = reader.read(run_for_a_millisecond_each);
  EXPECT_EQ(later.watts, 300);
  EXPECT_GE(later.joules, 0.3);
}

TEST_F(StandInSensor, TheSecondDieOfAnMi250HasNoCounter) {
  setenv("STAND_IN_SENSOR", "second_die", 1);
  EXPECT_TRUE(contains(error_of<SensorError>([this] { read_amd(); }), "both its devices on the first"));
  EXPECT_TRUE(contains(error_of<SensorError>([this] { read_amd_smi(); }), "both its devices on the first"));
}

TEST(EnergyMeter, WarnsThatTheFirstDieOfAnMi250CountsBoth) {
  const auto caveat = meter_kind(energy_meter).caveat;
  EXPECT_TRUE(contains(caveat({.name = "AMD Instinct MI250X", .arch = "gfx90a"}), "its two devices"));
  EXPECT_EQ(caveat({.name = "AMD Instinct MI210", .arch = "gfx90a"}), "");
  EXPECT_EQ(caveat({.name = "AMD Instinct MI300X", .arch = "gfx942"}), "");
}

TEST_F(StandInSensor, TheScaleIsCheckedOnAnMi300Too) {
  setenv("STAND_IN_SENSOR", "mi300 misscaled", 1);
  EXPECT_TRUE(contains(error_of<SensorError>([this] { read_amd(); }), "wrongly scaled"));
  box_.write("pci/0001:c3:02.1/hwmon/hwmon4/power1_input", "300000000\n");
  EXPECT_TRUE(contains(error_of<SensorError>([this] { read_amd_smi(); }), "wrongly scaled"));
}

TEST_F(StandInSensor, AmdSmiIsFoundUnderRocmPath) {
  std::filesystem::create_directories(box_.path("rocm/lib"));
  std::filesystem::create_symlink(library_.front(), box_.path("rocm/lib/libamd_smi.so"));
  setenv("ROCM_PATH", box_.path("rocm").c_str(), 1);
  DeviceInfo device{.identity = {.backend = "hip"}};
  device.uuid = "0001:c3:02.1";
  EXPECT_EQ(open_energy_sensor(device)->name(), "AMD SMI's energy counter");
  device.uuid = "0000:c3:02.1";
  EXPECT_TRUE(contains(error_of<SensorError>([&] { open_energy_sensor(device); }), "no device at the PCI address"));
}

#else

TEST(SensorPrototypes, MatchTheVendorsHeaders) { GTEST_SKIP() << "nvml.h or rocm_smi.h is not installed"; }

#endif

}  // namespace
}  // namespace warpfit::testing
