// What a lookup does about configurations that failed, or that were never run.
#include "db/maintenance.hpp"
#include "tests/db/store_fixture.hpp"

namespace warpfit::testing {
namespace {

class FailureTest : public StoreFixture {
 protected:
  // "exact 64", or "none". Stale profiles may answer, so that these tests see where failures stop them.
  std::string answer_at(std::int64_t n, const DeviceIdentity& device = a100(), const ProfileFilter& filter = {}) const {
    const Lookup lookup = store_.lookup("saxpy");
    const Answer found = lookup.find({.device = device, .size = {{"n", n}}, .filter = filter, .allow_stale = true});
    if (found.failure != nullptr) return "none";
    return std::string(to_string(found.match)) + " " + found.config.at("BLOCK").text() +
           (found.is_stale() ? " stale" : "");
  }

  Store store_ = open();
};

TEST_F(FailureTest, TheNearestSizeDoesNotAnswerWhereItFailed) {
  tune(store_, context_of(a100()), {{64, 1}, {128, 2}});
  store_.put_trial(context_of(a100(), size_of(1024)), {block(64), Outcome::failure(Status::timeout, "")});
  EXPECT_EQ(answer_at(1024), "portable 128");
  EXPECT_EQ(answer_at(2048), "nearest_size 64");
  EXPECT_EQ(answer_at(1024, {.arch = "sm_80"}), "portable 128");
  EXPECT_EQ(answer_at(1024, {"NVIDIA A30", "sm_80", 56}), "same_architecture 64");
}

TEST_F(FailureTest, AProfileOfAnotherObjectiveFallsWithItsConfiguration) {
  tune(store_, context_of(a100()), {{64, 1}, {128, 2}});
  Profile by_rate = profile_of(context_of(a100()), 64);
  by_rate.objective = "max:rate";
  store_.put_profile(by_rate);
  tune(store_, context_of(a100()), {{64, 0}, {128, 2}});
  EXPECT_EQ(answer_at(4096, a100(), {.objective = "max:rate"}), "default 32");
  EXPECT_EQ(answer_at(8192, a100(), {.objective = "max:rate"}), "default 32");
  EXPECT_EQ(sql(path, "SELECT objective FROM profiles"), "time\n");
}

TEST_F(FailureTest, NothingAnswersWhereEvenTheDefaultFailed) {
  store_.put_problem(saxpy());
  store_.put_trial(context_of(a100()), trial_of(32, 0));
  EXPECT_EQ(answer_at(4096), "none");
  EXPECT_EQ(answer_at(4096, h100()), "default 32");
  store_.put_problem(saxpy("mended"));
  EXPECT_EQ(answer_at(4096), "default 32");
}

TEST_F(FailureTest, AFailureInAnotherModeCountsUntilTheConfigurationIsConfirmedAgain) {
  Context with_nvcc = context_of(a100());
  with_nvcc.compiler = "nvcc 13.0";
  tune(store_, context_of(a100()), {{64, 1}});
  tune(store_, with_nvcc, {{64, 1}});
  store_.put_trial(with_nvcc, trial_of(64, 0));
  EXPECT_EQ(answer_at(4096), "default 32");

  store_.put_profile(profile_of(context_of(a100()), 64));
  EXPECT_EQ(answer_at(4096), "exact 64");
  EXPECT_EQ(answer_at(4096, a100(), {.compiler = "nvcc"}), "default 32");
}

TEST_F(FailureTest, AnImportedFailureYieldsOnlyToAProfileThatWasVerifiedThere) {
  tune(store_, context_of(a100()), {{64, 1}});
  for (const std::int64_t n : {4096, 1024}) {
    Context imported = context_of({a100().name}, size_of(n));
    imported.origin = Origin::imported;
    store_.put_trial(imported, trial_of(64, 0));
  }
  EXPECT_EQ(answer_at(4096), "exact 64");
  EXPECT_EQ(answer_at(1024), "default 32");
}

TEST_F(FailureTest, NeitherPruningNorASnapshotForgetsWhereAStaleProfileIsWrong) {
  tune(store_, context_of(a100()), {{64, 1}});
  store_.put_trial(context_of(a100(), size_of(1024)), trial_of(64, 0));
  store_.put_problem(saxpy("v2"));
  EXPECT_EQ(prune_store(path, {"saxpy"}, false).trials, 1);
  write_file_atomically(folder / "snapshot.db", snapshot({store_.lookup("saxpy").stored()}));
  for (const std::string& file : {path, folder / "snapshot.db"}) {
    store_ = Store::open_for_reading(file);
    EXPECT_EQ(answer_at(1024), "default 32");
    EXPECT_EQ(answer_at(2048), "default 32");
    EXPECT_EQ(answer_at(4096), "exact 64 stale");
  }
}

TEST_F(FailureTest, AnAddedParameterMakesOtherSizesStaleAndTheirTrialsGiveWay) {
  tune(store_, context_of(a100()), {{64, 1}});
  tune(store_, context_of(a100(), size_of(1024)), {{64, 1}});
  ProblemRecord grown = saxpy();
  grown.defaults.set("UNROLL", 1);
  store_.put_problem(grown);
  const Trial winner{block(128).with({{"UNROLL", 2}}), {.time_ms = 2}};
  store_.put_trial(context_of(a100()), winner);
  store_.put_profile({.context = context_of(a100()), .best = winner});

  EXPECT_EQ(answer_at(4096), "exact 128");
  EXPECT_EQ(answer_at(1024), "exact 64 stale");
  EXPECT_EQ(answer_at(4096, h100()), "portable 128");
  EXPECT_FALSE(store_.lookup("saxpy").find({.device = a100(), .size = size_of(1024), .allow_stale = true}).was_run);
  EXPECT_EQ(sql(path, "SELECT stale FROM profiles ORDER BY json_extract(size, '$.n')"), "1\n0\n");
}

TEST_F(FailureTest, AProfileWithARemovedParameterIsStaleAndFallsWithWhatIsLeftOfIt) {
  tune(store_, context_of(a100()), {{64, 1}});
  ProblemRecord shrunk = saxpy();
  shrunk.defaults = {{"BLOCK", 32}};
  store_.put_problem(shrunk);
  store_.put_trial(context_of(a100(), size_of(1024)), {{{"BLOCK", 64}}, Outcome::failure(Status::wrong_result, "")});
  EXPECT_EQ(answer_at(4096), "exact 64 stale");
  EXPECT_EQ(answer_at(1024), "default 32");
}

TEST_F(FailureTest, NewDataMakesOnlyItsOwnSizeStale) {
  const auto tune_with_data = [&](const DeviceIdentity& device, std::int64_t n, const std::string& data) {
    Context context = context_of(device, size_of(n));
    context.fingerprint = "v1+" + data;
    store_.put_trial(context, trial_of(64, 1));
    store_.put_profile(profile_of(context, 64));
  };
  store_.put_problem(saxpy());
  tune_with_data(a100(), 1024, "small");
  tune_with_data(a100(), 4096, "large");
  tune_with_data(h100(), 4096, "larger");
  EXPECT_EQ(answer_at(1024), "exact 64");
  EXPECT_EQ(answer_at(4096), "exact 64 stale");
  EXPECT_EQ(answer_at(4096, h100()), "exact 64");
  EXPECT_EQ(sql(path, "SELECT sum(stale) FROM profiles UNION ALL SELECT sum(stale) FROM trials"), "1\n1\n");
  EXPECT_EQ(prune_store(path, {"saxpy"}, true).trials, 1);
}

}  // namespace
}  // namespace warpfit::testing
