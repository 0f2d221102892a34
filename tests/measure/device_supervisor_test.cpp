#include "measure/device_supervisor.hpp"

#include "tests/measure/worker_fixture.hpp"
#include "tests/support/text_checks.hpp"

namespace warpfit::testing {
namespace {

class Supervising : public WithScriptedWorker {
 protected:
  static Variant scripted(const std::string& config) { return {.config = NamedValues::parse(config)}; }

  DeviceSupervisor make_supervisor(std::optional<double> timeout_s = 3600) const {
    return {{.instance = {.device = scripted_device_info()}},
            {.timeout_s = timeout_s, .notice = [](const std::string&) {}, .worker = worker_}};
  }
  Outcome trial(const std::string& config) { return supervisor_.trial(scripted(config), {}, {}, {}); }
  Value process() { return trial("name=probe,ms=9").metrics.at("process"); }

  DeviceSupervisor supervisor_ = make_supervisor();
};

TEST_F(Supervising, ACrashCostsOneTrialAndOneWorker) {
  const Value first = process();
  EXPECT_EQ(process(), first);
  const Outcome crashed = trial("name=a,ms=1,crash_from=1");
  EXPECT_EQ(crashed.status, Status::crash);
  EXPECT_TRUE(contains(crashed.message, "signal 6"));
  EXPECT_FALSE(process() == first);
}

TEST_F(Supervising, ARunThatNeverEndsIsATimeout) {
  DeviceSupervisor impatient = make_supervisor(0.05);
  EXPECT_EQ(impatient.trial(scripted("name=a,ms=1,hang_from=1"), {}, {}, {}).status, Status::timeout);
}

TEST_F(Supervising, ARunGetsTenTimesTheUsualTimeUnlessTheUserSaysOtherwise) {
  EXPECT_EQ(run_timeout_s(std::nullopt, 1), 10);
  EXPECT_EQ(run_timeout_s(std::nullopt, 1100), 11);
  EXPECT_EQ(run_timeout_s(0.5, 1100), 0.5);
}

TEST_F(Supervising, ALongSilenceIsToldOfOnce) {
  int times_told = 0;
  const Timeouts limits{.other_s = 0.5, .on_long_silence = [&](double) { ++times_told; }, .long_silence_s = 0.05};
  EXPECT_THROW(Worker(worker_).call<ProcessReply>(ProcessRequest{.arguments = {"sleep", "600"}}, limits), WorkerLost);
  EXPECT_EQ(times_told, 1);
}

TEST_F(Supervising, AWrongResultKeepsTheWorkerUnlessItSpoiltTheData) {
  const Value first = process();
  EXPECT_EQ(trial("name=a,ms=1,wrong_from=1").status, Status::wrong_result);
  EXPECT_EQ(process(), first);
  EXPECT_EQ(trial("name=b,ms=1,spoils_from=1").status, Status::wrong_result);
  EXPECT_FALSE(process() == first);
}

TEST_F(Supervising, AWriteOutOfBoundsCostsTheWorker) {
  const Value first = process();
  EXPECT_TRUE(trial("name=a,ms=1,wrong_from=1,overruns=1").wrote_out_of_bounds);
  EXPECT_FALSE(process() == first);
}

TEST_F(Supervising, AVariantThatDamagesItsWorkerIsACrashAndDoesNotEndTheRun) {
  const Value first = process();
  EXPECT_EQ(trial("name=a,ms=1,damages_from=1").status, Status::crash);
  EXPECT_FALSE(process() == first);
}

TEST_F(Supervising, NoFinalistIsJudgedInAWorkerInWhichAnotherWroteOutOfBounds) {
  const std::vector<Variant> variants = {scripted("name=a,ms=1"), scripted("name=b,ms=1,spoils_from=1,overruns=1"),
                                         scripted("name=c,ms=2")};
  const Comparison comparison = supervisor_.compare(variants, {.least_rounds = 6, .most_rounds = 6}, {}, {});
  EXPECT_TRUE(comparison.variants[1].outcome.wrote_out_of_bounds);
  EXPECT_TRUE(comparison.variants[0].outcome.ok() && comparison.variants[2].outcome.ok());
  EXPECT_EQ(comparison.variants[2].rounds, 6);
}

TEST_F(Supervising, AStopInMidTrialKeepsTheWorker) {
  const Value first = process();
  const std::stop_source stop;
  stop.request_stop();
  // So many samples would take hours, were the trial not cancelled between two of them.
  const SamplingGoal endless{.samples = 1'000'000};
  EXPECT_THROW(supervisor_.trial(scripted("name=a,ms=1"), endless, {}, stop.get_token()), JobError);
  EXPECT_EQ(process(), first);
}

TEST_F(Supervising, TheDriftReferenceSurvivesItsWorker) {
  EXPECT_FALSE(trial("name=best,ms=1").throttled);
  trial("name=a,ms=1,crash_from=1");
  // The new worker has never seen the device at its full speed.
  const Outcome late = trial("name=b,ms=1,slows_device=2");
  EXPECT_TRUE(late.throttled);
  EXPECT_NEAR(late.drift, 2, 1e-9);
}

TEST_F(Supervising, AFinalistThatCrashesIsLeftOutAndTheOthersAreCompared) {
  const std::vector<Variant> variants = {scripted("name=a,ms=1"), scripted("name=b,ms=1,crash_from=4"),
                                         scripted("name=c,ms=2")};
  const Comparison comparison = supervisor_.compare(variants, {.least_rounds = 6, .most_rounds = 6}, {}, {});
  EXPECT_EQ(comparison.variants[0].rounds, 6);
  EXPECT_EQ(comparison.variants[1].outcome.status, Status::crash);
  EXPECT_NEAR(comparison.variants[2].outcome.time_ms, 2, 1e-9);
}

}  // namespace
}  // namespace warpfit::testing
