// A profile answers only for what was checked, and what a store has learnt is not lost.
#include "db/maintenance.hpp"
#include "tests/db/store_fixture.hpp"

namespace warpfit::testing {
namespace {

Trial wrong(int threads) { return {block(threads), Outcome::failure(Status::wrong_result, "y[3] differs")}; }

class SafetyTest : public StoreFixture {
 protected:
  // "exact 64", or "default 32 after stale" with the objection to the first candidate.
  static std::string text_of(const Answer& answer) {
    std::string text = std::string(to_string(answer.match)) + " " + answer.config.at("BLOCK").text();
    if (!answer.passed_over.empty()) text += " after " + std::string(to_string(answer.passed_over.front().objection));
    return text;
  }

  std::string answer_at(std::int64_t n, const DeviceIdentity& device = a100()) const {
    return text_of(store_.lookup("saxpy").find({.device = device, .size = {{"n", n}}}));
  }

  std::string answer_for(const ProblemRecord& file) const {
    return text_of(Lookup(store_.read("saxpy", CurrentProblem{file})).find({.device = a100()}));
  }

  void tune_with(const Evidence& evidence) {
    tune(store_, context_of(a100()), {{32, 8}, {64, 1}, {128, 2}});
    Profile profile = profile_of(context_of(a100()), 64);
    profile.evidence = evidence;
    store_.put_profile(profile);
  }

  Store store_ = open();
};

TEST_F(SafetyTest, EvidenceSurvivesAMergeAndASnapshot) {
  const Evidence evidence{true, "it divides by zero", Reach::own_size, "wrong at \"n=7\"", {size_of(64), size_of(128)}};
  tune_with(evidence);
  merge_stores(folder / "merged.db", {path});
  write_file_atomically(folder / "snapshot.db", snapshot({store_.read("saxpy")}));
  for (const std::string& file : {path, folder / "merged.db", folder / "snapshot.db"}) {
    EXPECT_EQ(Store::open_for_reading(file).profiles("saxpy").at(0).evidence, evidence) << file;
  }
}

TEST_F(SafetyTest, TheWholeRecordOfAProblemIsKept) {
  ProblemRecord record = saxpy();
  record.values = {{"BLOCK", {32, 64.5, "a \"word\"]"}}, {"AHEAD", {true, false}}};
  record.default_rules = {{{"BLOCK", "64"}, {"when", "n > 9"}}, {{"AHEAD", "False"}}};
  record.formulas = {{"rate", "n / time_ms"}};
  record.launch_limits = {"n <= device.max_grid_y"};
  record.default_is_reference = true;
  record.patched_parameters = {"BLOCK"};
  record.substituted_parameters = {"AHEAD"};
  record.unconfirmed_launch = "a guess";
  store_.put_problem(record);
  EXPECT_EQ(store_.problems().at(0), record);
}

TEST_F(SafetyTest, AConfinedWinnerAnswersOnlyWhereItWasVerified) {
  tune_with({.reach = Reach::own_size, .other_sizes = {size_of(8192)}});
  EXPECT_EQ(answer_at(4096), "exact 64");
  EXPECT_EQ(answer_at(8192), "nearest_size 64");
  EXPECT_EQ(answer_at(2048), "default 32 after own_size_only");
  EXPECT_EQ(answer_at(4096, h100()), "portable 64");
  EXPECT_EQ(answer_at(2048, h100()), "default 32 after not_checked_here");
}

TEST_F(SafetyTest, ARunnerUpThatWasNeverCheckedElsewhereDoesNotStandInForTheWinner) {
  tune_with({.reach = Reach::nearby});
  EXPECT_EQ(answer_at(2048), "nearest_size 64");
  EXPECT_EQ(answer_at(2048, h100()), "portable 64");
  store_.put_trial(context_of(a100(), size_of(2048)), {block(64), Outcome::failure(Status::timeout, "")});
  EXPECT_EQ(answer_at(2048), "default 32 after failed_here");
}

TEST_F(SafetyTest, AWrongResultAtAnySizeConfinesAWinner) {
  tune_with({.reach = Reach::nearby});
  store_.put_trial(context_of(epyc(), size_of(64)), wrong(64));
  EXPECT_EQ(answer_at(4096), "exact 64");
  EXPECT_EQ(answer_at(2048), "default 32 after wrong_elsewhere");
  EXPECT_EQ(answer_at(2048, h100()), "default 32 after wrong_elsewhere");
}

TEST_F(SafetyTest, ACrashConfinesOnlyTheWinnersOfItsArchitecture) {
  tune_with({.reach = Reach::nearby});
  store_.put_trial(context_of(mi250(), size_of(64)), trial_of(64, 0));
  EXPECT_EQ(answer_at(2048), "nearest_size 64");
  store_.put_trial(context_of(a100(), size_of(64)), trial_of(64, 0));
  EXPECT_EQ(answer_at(2048), "default 32 after wrong_elsewhere");
}

TEST_F(SafetyTest, ALaunchPastTheDevicesLimitIsPassedOver) {
  ProblemRecord record = saxpy();
  record.launch_limits = {"ceil_div(n, BLOCK) <= device.max_grid_y"};
  store_.put_problem(record);
  for (const auto& [n, threads] : {std::pair(4096, 64), {1024, 256}}) {
    Profile profile = profile_of(context_of(a100(), size_of(n)), threads);
    profile.device_facts = {{"device.max_grid_y", 65535}};
    store_.put_profile(profile);
  }
  EXPECT_EQ(answer_at(std::int64_t{64} * 65535), "nearest_size 64");
  EXPECT_EQ(answer_at(std::int64_t{64} * 65536), "nearest_size 256 after over_limit");
}

TEST_F(SafetyTest, TheDefaultFollowsTheProblemsRulesAndConstraints) {
  ProblemRecord record = saxpy();
  record.values = {{"BLOCK", {8, 16, 32, 64}}, {"AHEAD", {true}}};
  record.default_rules = {{{"BLOCK", "64"}, {"when", "n > 10000"}}};
  store_.put_problem(record);
  EXPECT_EQ(answer_at(4096), "default 32");
  EXPECT_EQ(answer_at(16384), "default 64");
  EXPECT_EQ(answer_at(16384 + 16), "default 16");
}

TEST_F(SafetyTest, TrialsOfAnEarlierReferenceAreNoEvidence) {
  ProblemRecord record = saxpy();
  record.default_is_reference = true;
  Context context = context_of(a100());
  context.reference = block(32);
  store_.put_problem(record);
  store_.put_trials(context, {trial_of(32, 2), trial_of(64, 1), wrong(128)});
  store_.put_profile(profile_of(context, 64));

  record.defaults = block(128);
  EXPECT_EQ(answer_for(record), "default 128 after stale");
  store_.put_problem(record);
  const Lookup lookup = store_.lookup("saxpy");
  const Answer answer = lookup.find({.device = a100()});
  EXPECT_EQ(text_of(answer), "default 128 after stale");
  EXPECT_EQ(answer.failure, nullptr);
  EXPECT_EQ(sql(path, "SELECT sum(stale) FROM trials"), "3\n");
}

TEST_F(SafetyTest, TrialsThatNameNoReferenceTakeTheDefaultThatWasMeasuredBesideTheirWinner) {
  tune(store_, context_of(a100()), {{32, 2}, {64, 1}});
  ProblemRecord record = saxpy();
  record.default_is_reference = true;
  store_.put_problem(record);
  Context resumed = context_of(a100());
  resumed.reference = block(32);
  EXPECT_EQ(trials_in(store_, resumed).size(), 2);

  record.defaults = block(128);
  store_.put_problem(record);
  EXPECT_EQ(answer_at(4096), "default 128 after stale");
  EXPECT_EQ(sql(path, "SELECT sum(stale) FROM trials"), "2\n");
}

TEST_F(SafetyTest, AValueThatWasSetOnPurposeDoesNotMakeItsProfileStale) {
  ProblemRecord record = saxpy();
  record.values = {{"BLOCK", {32, 64}}};
  store_.put_problem(record);
  store_.put_profile(profile_of(context_of(a100()), 512));
  store_.put_profile(profile_of(context_of(h100()), 64));
  record.values = {{"BLOCK", {32}}};
  store_.put_problem(record);
  EXPECT_EQ(answer_at(4096), "exact 512");
  EXPECT_EQ(answer_at(4096, h100()), "default 32 after stale");
}

TEST_F(SafetyTest, AFailureOfTheMachineIsNotKept) {
  tune(store_, context_of(a100()), {{64, 1}});
  const Outcome full = Outcome::failure(Status::compile_error, "fatal error: closing unit.d: No space left on device");
  store_.put_trials(context_of(a100()), {{block(64), full}, {block(128), full}});
  EXPECT_EQ(answer_at(4096), "exact 64");
  EXPECT_EQ(sql(path, "SELECT status FROM trials"), "ok\n");
}

TEST_F(SafetyTest, AProgramsRejectionOutlivesLaterJobsAndMerges) {
  Context online = context_of(a100());
  online.timing = online_timing;
  store_.put_trial(online, wrong(64));
  Store later = open(folder / "later.db");
  tune(later, online, {{64, 1}});
  online.driver = "newer";
  tune(later, online, {{64, 1}});
  merge_stores(folder / "later.db", {path});
  merge_stores(path, {folder / "later.db"});
  tune(store_, online, {{64, 0.5}});
  for (const std::string& file : {path, folder / "later.db"}) {
    store_ = Store::open_for_reading(file);
    EXPECT_EQ(answer_at(4096), "default 32 after failed_at_own_size") << file;
  }
}

TEST_F(SafetyTest, AProgramThatTunesItselfMakesNoVerifiedProfileStale) {
  tune(store_, context_of(a100()), {{64, 1}});
  ProblemRecord program = saxpy("");
  program.program_version = "release 7";
  store_.put_problem(program);
  EXPECT_EQ(answer_at(4096), "exact 64");
}

TEST_F(SafetyTest, AMergeCountsMaxSlowdownFromTheFastestOfAllShards) {
  const auto shard = [&](const char* name, int threads, double time_ms, double energy) {
    Store store = open(folder / name);
    const Trial trial{block(threads), {.time_ms = time_ms, .metrics = {{"energy_j", energy}}}};
    store.put_problem(saxpy());
    store.put_trial(context_of(a100()), trial);
    store.put_profile(
        {.context = context_of(a100()), .objective = "min:energy_j", .best = trial, .max_slowdown = 1.05});
    return folder / name;
  };
  const std::string slow = shard("slow.db", 128, 30, 1);
  store_.put_trial(context_of(a100()), trial_of(256, 10));
  merge_stores(path, {slow});
  EXPECT_EQ(sql(path, "SELECT stale FROM profiles"), "1\n");
  merge_stores(path, {shard("fast.db", 64, 10.3, 2), slow});
  EXPECT_EQ(answer_at(4096), "exact 64");
}

TEST_F(SafetyTest, TwoFilesOfOneNameKeepTheirOwnResults) {
  const auto tuned_file = [&](const char* name, const char* source, int threads) {
    ProblemRecord record = saxpy(source);
    record.location = folder / name;
    record.values = {{"BLOCK", {32, threads}}};
    write_file_atomically(record.location, "");
    Context context = context_of(a100());
    context.fingerprint = source;
    store_.put_problem(record);
    store_.put_trial(context, trial_of(threads, 1));
    store_.put_profile(profile_of(context, threads));
    return record;
  };
  const std::vector files{tuned_file("a.toml", "v1", 64), tuned_file("b.toml", "v2", 128),
                          tuned_file("c.toml", "v2", 256)};
  const PruneReport pruned = prune_store(path, {"saxpy"}, false);
  EXPECT_EQ(pruned.trials + pruned.profiles, 0);
  EXPECT_EQ(answer_for(files[0]), "exact 64");
  EXPECT_EQ(answer_for(files[1]), "exact 128");
  EXPECT_EQ(answer_for(files[2]), "exact 256");
  EXPECT_EQ(answer_at(4096), "exact 256");
  EXPECT_EQ(notices.size(), 2);

  std::filesystem::remove(files[0].location);
  EXPECT_EQ(prune_store(path, {"saxpy"}, false).trials, 1);
}

}  // namespace
}  // namespace warpfit::testing
