#include "measure/measurer.hpp"

#include <gtest/gtest.h>

#include <filesystem>

#include "core/statistics.hpp"
#include "measure/compile_cache.hpp"
#include "system/files.hpp"
#include "tests/measure/scripted_device.hpp"

namespace warpfit::testing {
namespace {

Variant variant(const char* config) { return {.config = NamedValues::parse(config)}; }

class Measuring : public ::testing::Test {
 protected:
  // Each sample is the next of `joules`.
  struct ScriptedMeter : Meter {
    explicit ScriptedMeter(std::vector<double>& given) : joules(given) {}
    Sample sample(const RunBatch& /*run*/) override {
      const double next = joules.at(0);
      joules.erase(joules.begin());
      return {{"energy_j", next}};
    }
    std::vector<double>& joules;
  };

  Measurer measurer(bool cold = false) {
    const MeasurerSettings settings{
        .cold = cold,
        .open = [this](const std::string&, const DeviceInfo&) { return std::make_unique<ScriptedMeter>(joules_); },
        .pause =
            [this](double) {
              if (++pauses_ == recovers_at_pause_) script_.slowdown = 1;
            }};
    return {device_, workload_, {}, settings, heartbeat_};
  }

  std::vector<double> joules_;
  int pauses_ = 0;
  int recovers_at_pause_ = 0;
  Script script_;
  ScriptedDevice device_{script_};
  ScriptedWorkload workload_{script_};
  Heartbeat heartbeat_;
};

TEST_F(Measuring, AVariantFarBehindGetsTwoRunsAndACloseOneAllOfThem) {
  script_.noise = 0.01;
  for (const double best_ms : {0.002, 1.0}) {
    script_.runs.clear();
    const Outcome slow = measurer().trial({.config = {{"name", "slow"}, {"ms", 100 * best_ms}}}, {.best_ms = best_ms});
    EXPECT_TRUE(slow.cut_short);
    EXPECT_LE(script_.runs_of("slow"), 2);
    const Outcome close =
        measurer().trial({.config = {{"name", "close"}, {"ms", 1.03 * best_ms}}}, {.best_ms = best_ms});
    EXPECT_FALSE(close.cut_short);
    EXPECT_GE(close.samples_ms.size(), 7U);
  }
}

TEST_F(Measuring, AShortNoisyKernelStopsWithAnInterval) {
  script_.noise = 0.15;
  const Outcome outcome = measurer().trial(variant("name=a,ms=0.02"), {});
  EXPECT_EQ(outcome.samples_ms.size(), 30U);
  EXPECT_LT(median_interval(outcome.samples_ms).low, 0.02);
  EXPECT_GT(median_interval(outcome.samples_ms).high, 0.02);
}

TEST_F(Measuring, AWrongVariantIsNeverTimed) {
  EXPECT_EQ(measurer().trial(variant("name=a,ms=1,wrong_from=1"), {}).status, Status::wrong_result);
  EXPECT_EQ(script_.runs_of("a"), 1);
}

TEST_F(Measuring, ARefusedLaunchLeavesTheGateOpen) {
  Measurer same = measurer();
  EXPECT_EQ(same.trial(variant("name=a,ms=1,refused_from=2"), {}).status, Status::too_large);
  EXPECT_TRUE(same.trial(variant("name=b,ms=1"), {}).ok());
}

TEST_F(Measuring, ColdFlushesBeforeEachSampleAndOutsideItsTime) {
  EXPECT_NEAR(measurer(false).trial(variant("name=a,ms=1"), {.samples = 50}).time_ms, 1, 1e-9);
  EXPECT_EQ(script_.flushes, 0);
  EXPECT_NEAR(measurer(true).trial(variant("name=a,ms=1"), {.samples = 50}).time_ms, 1, 1e-9);
  EXPECT_EQ(script_.flushes, 50);
}

TEST_F(Measuring, AThrottledDeviceStillGivesResults) {
  script_.clock_fraction = 0.55;
  const Outcome outcome = measurer().trial(variant("name=a,ms=1"), {});
  EXPECT_TRUE(outcome.ok());
  EXPECT_TRUE(outcome.throttled);
}

TEST_F(Measuring, SamplesFromASlowedGpuAreTakenAgainOnceItHasRecovered) {
  Measurer same = measurer();
  const Outcome early = same.trial(variant("name=early,ms=0.5"), {});
  script_.slowdown = 2;
  recovers_at_pause_ = 3;
  const Outcome late = same.trial(variant("name=late,ms=0.45"), {.best_ms = early.time_ms});
  EXPECT_EQ(pauses_, 3);
  EXPECT_FALSE(late.throttled);
  EXPECT_FALSE(late.cut_short);
  for (const double ms : late.samples_ms) EXPECT_NEAR(ms, 0.45, 1e-9);
}

TEST_F(Measuring, AGpuThatStaysSlowIsWaitedForOnceAndItsTimesAreReportedAsMeasured) {
  Measurer same = measurer();
  const SamplingGoal goal{.best_ms = same.trial(variant("name=early,ms=0.5"), {}).time_ms};
  script_.slowdown = 2;
  const Outcome late = same.trial(variant("name=late,ms=0.45"), goal);
  EXPECT_TRUE(late.throttled);
  EXPECT_FALSE(late.cut_short);
  EXPECT_NEAR(late.time_ms, 0.9, 1e-9);
  EXPECT_NEAR(late.drift, 2, 1e-9);
  const int pauses = pauses_;
  EXPECT_TRUE(same.trial(variant("name=later,ms=0.45"), goal).throttled);
  EXPECT_EQ(pauses_, pauses);
  script_.slowdown = 1;
  EXPECT_FALSE(same.trial(variant("name=last,ms=0.45"), goal).throttled);
}

TEST_F(Measuring, OnTheHostDriftIsMeasuredBesideCloseVariantsAndChangesNoTime) {
  device_.pose_as_host();
  Measurer same = measurer();
  const SamplingGoal goal{.best_ms = same.trial(variant("name=first,ms=2"), {}).time_ms};
  script_.slowdown = 1.6;
  const auto reference_runs = script_.runs_of("first");
  EXPECT_TRUE(same.trial(variant("name=hopeless,ms=4.5"), goal).cut_short);
  EXPECT_EQ(script_.runs_of("first"), reference_runs);
  const Outcome unlucky = same.trial(variant("name=unlucky,ms=1.9"), goal);
  EXPECT_FALSE(unlucky.cut_short);
  EXPECT_NEAR(unlucky.time_ms, 1.6 * 1.9, 1e-9);
  EXPECT_NEAR(unlucky.drift, 1.6, 1e-9);
  EXPECT_EQ(pauses_, 0);
}

TEST_F(Measuring, AMeterGivesOneSampleFarBehindThreeNearTheBestAndNoneUnasked) {
  const SamplingGoal goal{.metered = MeteredGoal{{energy_meter}, Objective::parse("min:energy_j"), 10}};
  joules_ = {12, 10.2, 9, 10.1};
  EXPECT_EQ(measurer().trial(variant("name=a,ms=1"), {}).metrics.find("energy_j"), nullptr);
  EXPECT_TRUE(measurer().trial(variant("name=a,ms=1"), goal).cut_short);
  EXPECT_EQ(measurer().trial(variant("name=b,ms=1"), goal).metrics.at("energy_j"), Value(10.1));
  EXPECT_TRUE(joules_.empty());
}

TEST_F(Measuring, TheShortlistRoundVerifiesOnlyWhatThisWorkerHasNot) {
  Measurer same = measurer();
  same.trial(variant("name=a,ms=1"), {});
  script_.checks = 0;
  same.compare({variant("name=a,ms=1"), variant("name=b,ms=1")}, {.most_rounds = 6, .verify_again = false});
  EXPECT_EQ(script_.checks, 1);
}

TEST_F(Measuring, ALibraryThatIsMissingOrWrongIsReportedAndTheOthersAreTimed) {
  const ComparisonRules rules{.most_rounds = 6, .verify_again = false, .with_rivals = true};
  EXPECT_EQ(measurer().compare({variant("name=alone,ms=1")}, rules).variants.at(0).rounds, 0);
  for (const char* rival : {"name=missing,ms=1,refused_from=1", "name=wrong,ms=1,wrong_from=1", "name=fine,ms=2"})
    script_.rivals.push_back(NamedValues::parse(rival));
  const Comparison comparison = measurer().compare({variant("name=a,ms=1")}, rules);
  EXPECT_EQ(comparison.variants.at(0).rounds, 6);
  EXPECT_EQ(comparison.rivals.at(0).outcome.message, "out of resources");
  EXPECT_EQ(comparison.rivals.at(1).outcome.status, Status::wrong_result);
  EXPECT_NEAR(comparison.rivals.at(2).outcome.time_ms, 2, 1e-9);
}

TEST_F(Measuring, AComparisonTakesTurnsAndCatchesAVariantThatGoesWrongLater) {
  const Comparison comparison =
      measurer().compare({variant("name=a,ms=1"), variant("name=b,ms=1,wrong_from=3")}, {10, 10});
  EXPECT_EQ(comparison.variants[0].outcome.samples_ms.size(), 10U);
  EXPECT_EQ(comparison.variants[1].outcome.status, Status::wrong_result);
  for (std::size_t run = 0; run < script_.runs.size(); run += 2) EXPECT_NE(script_.runs[run], script_.runs[run + 1]);
}

TEST(CompileCache, IgnoresADamagedEntry) {
  const TemporaryFolder folder;
  CompileCache cache(folder.path(), 1 << 20);
  cache.put("key", {.binary = {.image = "code"}});
  EXPECT_EQ(cache.find("key").value_or(CompileResult()).binary.image, "code");
  std::string entry = read_file(folder / "key");
  entry[entry.rfind("code")] = 'm';
  write_file_atomically(folder / "key", entry);
  EXPECT_FALSE(cache.find("key"));
}

TEST(CompileCache, StaysUnderItsLimit) {
  const TemporaryFolder folder;
  CompileCache cache(folder.path(), 100'000);
  for (int entry = 0; entry < 100; ++entry)
    cache.put(std::to_string(entry), {.binary = {.image = std::string(4000, 'x')}});
  std::uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) bytes += file.file_size();
  EXPECT_LE(bytes, 100'000U);
  EXPECT_GE(bytes, 50'000U);
  EXPECT_TRUE(cache.find("99"));
}

}  // namespace
}  // namespace warpfit::testing
