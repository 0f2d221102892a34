#include "program/judge.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>

#include "core/error.hpp"

namespace warpfit::program {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using Cause = Rejection::Cause;

bool has(const WinnerSet& winners, std::size_t winner) { return std::ranges::count(winners, winner) > 0; }

// It takes 100 ms, each winner saves 20, and it prints a result and its time. `spoil` changes a run.
class ScriptedProgram : public JudgedProgram {
 public:
  using Spoiler = std::function<void(const WinnerSet&, FinishedRun&)>;

  explicit ScriptedProgram(Spoiler spoil = [](const WinnerSet&, FinishedRun&) {}) : spoil_(std::move(spoil)) {}

  FinishedRun run_with(const WinnerSet& winners) override {
    FinishedRun run = run_taking(100 - 20 * static_cast<int>(winners.size()));
    spoil_(winners, run);
    runs_.push_back(winners);
    return run;
  }
  FinishedRun run_delayed(const WinnerSet& winners) override {
    FinishedRun run = run_taking(200);
    spoil_(winners, run);
    return run;
  }

  const std::vector<WinnerSet>& runs() const { return runs_; }

 private:
  static FinishedRun run_taking(int ms) {
    return {.wall_ms = static_cast<double>(ms), .lines = {"energy 1.25", "took " + std::to_string(ms) + " ms"}};
  }

  Spoiler spoil_;
  std::vector<WinnerSet> runs_;
};

void crash(FinishedRun& run) { run.failure = Outcome::failure(Status::crash, "the program ended with signal 11"); }

auto rejected(std::size_t winner, Cause cause) {
  return AllOf(Field(&Rejection::winner, winner), Field(&Rejection::cause, cause));
}

constexpr JudgeSettings unhurried{.seconds = 60};

TEST(Judge, KeepsWinnersThatOnlyChangeThePrintedTime) {
  ScriptedProgram program;
  const Judgement judgement = judge(program, 3, unhurried);
  EXPECT_THAT(judgement.kept, ElementsAre(0, 1, 2));
  EXPECT_NEAR(judgement.speedup.ratio(), 2.5, 1e-9);
  EXPECT_TRUE(judgement.speedup.is_faster());
}

TEST(Judge, BlamesTheOneWinnerThatCrashesTheProgram) {
  ScriptedProgram program([](const WinnerSet& winners, FinishedRun& run) {
    if (has(winners, 1)) crash(run);
  });
  const Judgement judgement = judge(program, 3, unhurried);
  EXPECT_THAT(judgement.kept, ElementsAre(0, 2));
  EXPECT_THAT(judgement.rejections,
              ElementsAre(AllOf(rejected(1, Cause::failure), Field(&Rejection::status, Status::crash))));
  EXPECT_NEAR(judgement.speedup.after_ms, 60, 1e-9);
}

TEST(Judge, AFaultOfTwoWinnersTogetherFallsOnTheLater) {
  ScriptedProgram program([](const WinnerSet& winners, FinishedRun& run) {
    if (has(winners, 0) && has(winners, 2)) crash(run);
  });
  EXPECT_THAT(judge(program, 3, unhurried).kept, ElementsAre(0, 1));
}

TEST(Judge, AFailureThatNeverRecursRejectsAllAndBlamesNone) {
  int substituted_runs = 0;
  ScriptedProgram program([&substituted_runs](const WinnerSet& winners, FinishedRun& run) {
    if (!winners.empty() && ++substituted_runs == 3) crash(run);
  });
  const Judgement judgement = judge(program, 2, unhurried);
  EXPECT_THAT(judgement.rejections, AllOf(SizeIs(2), Each(Field(&Rejection::cause, Cause::intermittent_failure))));
  EXPECT_THAT(program.runs().back(), IsEmpty()) << "the files that are left must be those of a right run";
}

TEST(Judge, AProgramThatFailsByItselfIsHeldAgainstNoWinner) {
  ScriptedProgram program([](const WinnerSet& /*winners*/, FinishedRun& run) { crash(run); });
  EXPECT_THROW(judge(program, 2, unhurried), JobError);
}

void change_energy_with_first(const WinnerSet& winners, FinishedRun& run) {
  if (!has(winners, 0)) return;
  run.lines.erase("energy 1.25");
  run.lines.insert("energy 1.26");
}

TEST(Judge, RejectsTheWinnerThatChangesAPrintedResult) {
  ScriptedProgram program(change_energy_with_first);
  const Judgement judgement = judge(program, 2, unhurried);
  EXPECT_THAT(judgement.kept, ElementsAre(1));
  EXPECT_THAT(judgement.rejections, ElementsAre(AllOf(rejected(0, Cause::other_output),
                                                      Field(&Rejection::reason, HasSubstr("energy 1.25")))));
}

TEST(Judge, RejectsTheWinnerThatAddsALineEvenIfItsNumbersDifferEachTime) {
  int warnings = 0;
  ScriptedProgram program([&warnings](const WinnerSet& winners, FinishedRun& run) {
    if (has(winners, 1)) run.lines.insert("warning: cell " + std::to_string(++warnings) + " is negative");
  });
  const Judgement judgement = judge(program, 3, unhurried);
  EXPECT_THAT(judgement.kept, ElementsAre(0, 2));
  EXPECT_THAT(judgement.rejections,
              ElementsAre(AllOf(rejected(1, Cause::other_output),
                                Field(&Rejection::reason, HasSubstr("also prints \"warning: cell")))));
}

TEST(Judge, RejectsTheWinnerThatRepeatsALineOfThePlainProgram) {
  ScriptedProgram program([](const WinnerSet& winners, FinishedRun& run) {
    run.lines.insert("retrying with a shorter step");
    if (has(winners, 0)) run.lines.insert("retrying with a shorter step");
  });
  EXPECT_THAT(judge(program, 2, unhurried).kept, ElementsAre(1));
}

TEST(Judge, KeepsWinnersWhoseAddedLinesAreAboutTime) {
  ScriptedProgram too_fast([](const WinnerSet& /*winners*/, FinishedRun& run) {
    if (run.wall_ms < 90) run.lines.insert("too short a run to time well");
  });
  EXPECT_THAT(judge(too_fast, 1, unhurried).kept, ElementsAre(0));

  // The winner costs a millisecond, which is enough for one more report of progress.
  ScriptedProgram ticking([](const WinnerSet& winners, FinishedRun& run) {
    run.wall_ms = std::max(run.wall_ms, 100.0) + static_cast<double>(winners.size());
    for (int ms = 0; ms < run.wall_ms; ms += 50) run.lines.insert("still working");
  });
  EXPECT_THAT(judge(ticking, 1, unhurried).kept, ElementsAre(0));
}

TEST(Judge, ATimeInAnotherNotationIsNoAddedLine) {
  // Like the times of OpenCL's events, these do not follow a delay of the host.
  int runs = 0;
  ScriptedProgram program([&runs](const WinnerSet& winners, FinishedRun& run) {
    const std::string digit = std::to_string(++runs);
    run.lines.insert(winners.empty() ? "kernel:  0.0001" + digit + " s" : "kernel: 9." + digit + "e-05 s");
  });
  EXPECT_THAT(judge(program, 1, unhurried).kept, ElementsAre(0));
}

TEST(Judge, LeavesTheResultsToTheUsersCheckIfThereIsOne) {
  ScriptedProgram program(change_energy_with_first);
  EXPECT_THAT(judge(program, 2, {.compares_output = false, .seconds = 60}).kept, ElementsAre(0, 1));
}

TEST(Judge, RejectsWinnersThatSlowTheProgram) {
  ScriptedProgram program([](const WinnerSet& winners, FinishedRun& run) {
    if (!winners.empty()) run.wall_ms = 130;
  });
  const Judgement judgement = judge(program, 1, unhurried);
  EXPECT_THAT(judgement.rejections, ElementsAre(rejected(0, Cause::slower)));
  EXPECT_EQ(judgement.speedup.ratio(), 1);
}

TEST(Judge, RunsInTurnsAndNoMoreThanItMustOnceTimeIsUp) {
  ScriptedProgram program;
  judge(program, 1, {.seconds = 0});
  const WinnerSet plain;
  const WinnerSet tuned = {0};
  EXPECT_THAT(program.runs(), ElementsAre(tuned, plain, tuned, tuned, plain, plain, tuned));
}

}  // namespace
}  // namespace warpfit::program
