#include "program/verdicts.hpp"

#include <gmock/gmock.h>

#include "system/files.hpp"

namespace warpfit::program {
namespace {

using Kind = Verdict::Kind;

std::vector<capture::RangeGuard> steps_between(std::int64_t lowest, std::int64_t highest) {
  return {{.argument = 2, .bytes = 4, .range = {.lowest = lowest, .highest = highest, .stride = 1}}};
}

class ProgramVerdicts : public ::testing::Test {
 protected:
  // What a later command would find.
  Verdict saved_on(const Replacement& replacement) const {
    verdicts_.save();
    return Verdicts(folder_, "a.db").on(replacement);
  }

  TemporaryFolder scratch_;
  ProgramFolder folder_{scratch_.path(), {"program"}};
  Verdicts verdicts_{folder_, "a.db"};
  SeenLaunch launch_{.code = "code", .shape = "shape"};
  Replacement winner_{.launch = launch_, .key = "one"};
  Replacement later_winner_{.launch = launch_, .key = "another"};
};

TEST_F(ProgramVerdicts, WhatASearchStoresMustPassWhileAnEarlierPassStands) {
  verdicts_.await(launch_);
  EXPECT_EQ(saved_on(winner_).kind, Kind::held_back);
  verdicts_.pass(winner_, {});
  verdicts_.await(launch_);
  EXPECT_EQ(saved_on(winner_).kind, Kind::passed);
  EXPECT_EQ(saved_on(later_winner_).kind, Kind::held_back);
}

TEST_F(ProgramVerdicts, ASearchIntoAnotherStoreDoesNotVouchForThisOnesWinner) {
  verdicts_.await(launch_);
  verdicts_.save();
  Verdicts other(folder_, "b.db");
  other.pass(later_winner_, {});
  other.await_only({});
  other.save();
  EXPECT_EQ(Verdicts(folder_, "a.db").on(winner_).kind, Kind::held_back);
}

TEST_F(ProgramVerdicts, AfterASearchThatFoundNothingTheUserMayTuneTheFile) {
  verdicts_.await(launch_);
  verdicts_.await_only({});
  EXPECT_EQ(saved_on(winner_).kind, Kind::tuned_as_file);
}

TEST_F(ProgramVerdicts, ALaunchThatWentWrongIsHeldBackWhicheverWinnerWouldServeIt) {
  verdicts_.pass(winner_, {});
  verdicts_.reject(launch_, "it crashed");
  verdicts_.await_only({});
  EXPECT_EQ(saved_on(winner_).reason, "it crashed");
  EXPECT_EQ(saved_on(later_winner_).reason, "it crashed");
  verdicts_.leave_untried(winner_);
  EXPECT_EQ(saved_on(winner_).kind, Kind::held_back);
}

TEST_F(ProgramVerdicts, IntegersAddUpForOneWinnerAndDoNotPassToTheNext) {
  verdicts_.pass(winner_, steps_between(0, 20));
  verdicts_.pass(winner_, steps_between(-1, 8));
  EXPECT_EQ(saved_on(winner_).integers, steps_between(-1, 20));
  verdicts_.pass(later_winner_, steps_between(0, 8));
  EXPECT_EQ(saved_on(later_winner_).integers, steps_between(0, 8));
}

TEST_F(ProgramVerdicts, ADamagedListIsRefused) {
  for (const char* text : {"[1", "[]", R"({"awaited": [], "passed": {"a": {"winner": 1}}})"}) {
    write_file_atomically(scratch_ / "judged.json", text);
    EXPECT_THROW(Verdicts(folder_, "a.db"), InputError) << text;
  }
}

}  // namespace
}  // namespace warpfit::program
