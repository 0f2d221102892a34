// Which of several stores' profiles stands after a merge.
#include <algorithm>

#include "db/maintenance.hpp"
#include "tests/db/store_fixture.hpp"

namespace warpfit::testing {
namespace {

class MergeTest : public StoreFixture {
 protected:
  std::string tuned(const std::string& name, const std::map<int, double>& times_ms) {
    Store store = open(folder / name);
    tune(store, context_of(a100()), times_ms);
    return folder / name;
  }

  static int winner_in(const std::string& file) {
    const Lookup lookup = Store::open_for_reading(file).lookup("saxpy");
    const Answer answer = lookup.find({.device = a100()});
    return answer.match == MatchKind::exact ? static_cast<int>(answer.config.at("BLOCK").as_int()) : 0;
  }

  // One file at a time, so that nothing can be settled with all of them in view.
  void expect_in_every_order(std::vector<std::string> files, int winner) const {
    std::ranges::sort(files);
    do {
      const std::string merged = folder / "merged.db";
      for (const std::string& file : files) merge_stores(merged, {file});
      EXPECT_EQ(winner_in(merged), winner);
      for (const MergeReport& again : merge_stores(merged, files)) EXPECT_EQ(again.trials + again.profiles, 0);
      std::filesystem::remove(merged);
    } while (std::ranges::next_permutation(files).found);
  }
};

TEST_F(MergeTest, AConfirmationOnTheMergedStoreOutlivesTheShardsFasterTime) {
  const std::vector shards{tuned("a.db", {{32, 20}, {64, 12}}), tuned("b.db", {{32, 40}, {128, 20}})};
  merge_stores(path, shards);
  EXPECT_EQ(winner_in(path), 64);
  open().put_profile(profile_of(context_of(a100()), 128, 20));
  merge_stores(path, shards);
  EXPECT_EQ(winner_in(path), 128);
  expect_in_every_order({shards[0], shards[1], path}, 128);
}

TEST_F(MergeTest, TheRunnerUpStandsWhenAThirdStoreFindsTheWinnerWrong) {
  const std::vector shards{tuned("a.db", {{64, 1}}), tuned("b.db", {{128, 2}})};
  open(folder / "c.db").put_trial(context_of(a100()), trial_of(64, 0));
  expect_in_every_order({shards[0], shards[1], folder / "c.db"}, 128);
}

TEST_F(MergeTest, TheRunnerUpStandsWhenTheWinnerIsTimedAgainAndIsSlower) {
  expect_in_every_order({tuned("a.db", {{64, 1}}), tuned("b.db", {{128, 2}}), tuned("c.db", {{64, 3}})}, 128);
}

TEST_F(MergeTest, AMergedStoreDoesNotClaimToHaveBeatenTrialsThatOnlyCameWithTheMerge) {
  const std::string best = tuned("a.db", {{64, 1}});
  open(folder / "only-trials.db").put_trial(context_of(a100()), trial_of(64, 1));
  merge_stores(path, {tuned("b.db", {{128, 2}}), folder / "only-trials.db"});
  expect_in_every_order({best, path}, 64);
}

TEST_F(MergeTest, AWorkingCopyHasTheFilesResultsAndNeverWritesToIt) {
  EXPECT_TRUE(Store::working_copy(path, "saxpy").problems().empty());
  EXPECT_EQ(file_count(), 0);
  const std::string before = read_file(tuned("warpfit.db", {{64, 1}, {128, 2}}));
  Store copy = Store::working_copy(path, "saxpy");
  copy.put_trial(context_of(a100()), trial_of(256, 3));
  EXPECT_EQ(trials_in(copy, context_of(a100())).size(), 3);
  EXPECT_EQ(copy.lookup("saxpy").find({.device = a100()}).config, block(64));
  EXPECT_TRUE(read_file(path) == before);
}

TEST_F(MergeTest, AStoreThatDoesNotWaitFailsWhileItIsLockedAndWorksAfterwards) {
  Store store = Store::open_without_waiting(path);
  db::open_writer(path)->write([&] { expect_error<JobError>([&] { store.put_problem(saxpy()); }, "locked"); });
  store.put_problem(saxpy());
  EXPECT_EQ(store.problems().size(), 1);
}

}  // namespace
}  // namespace warpfit::testing
