#include "capture/program_run.hpp"

#include <gtest/gtest.h>

#include <csignal>

#include "core/error.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::capture {
namespace {

ProgramRun shell_run(const std::string& script, const testing::Sandbox& box) {
  return {.command = {"sh", "-c", script}, .output = ProgramRun::Output::to_file, .output_file = box.path("output")};
}

TEST(ProgramRun, TheProgramGetsItsInputAndKeepsItsStatus) {
  const testing::Sandbox box;
  ProgramRun run = shell_run("cat; echo complaint >&2; exit 7", box);
  run.input_file = box.write("input", "typed\n");
  run.timeout_s = 600;
  const ProgramEnd end = run_plain(run);
  EXPECT_EQ(box.read("output"), "typed\ncomplaint\n");
  EXPECT_EQ(end.exit.code, 7);
  EXPECT_FALSE(end.timed_out || end.was_interrupted);
  EXPECT_THROW(run_plain({{box.path("missing")}}), InputError);
}

TEST(ProgramRun, AProgramThatOutlastsItsLimitIsEndedWithWhatItStarted) {
  const testing::Sandbox box;
  ProgramRun run = shell_run("flock " + box.path("lock") + " sleep 600; echo finished", box);
  run.timeout_s = 0.5;
  const ProgramEnd end = run_plain(run);
  EXPECT_TRUE(end.timed_out);
  EXPECT_EQ(end.exit.signal, SIGTERM);
  EXPECT_TRUE(box.run({"flock", "--timeout", "60", box.path("lock"), "true"}).ok());
}

TEST(ProgramRun, ASignalThatWeGetReachesTheProgramAndIsReported) {
  const testing::Sandbox box;
  const ProgramEnd end = run_plain(shell_run("kill -TERM $PPID; exec sleep 600", box));
  EXPECT_TRUE(end.was_interrupted);
  EXPECT_EQ(end.exit.signal, SIGTERM);
  EXPECT_FALSE(run_plain(shell_run("true", box)).was_interrupted);
}

}  // namespace
}  // namespace warpfit::capture
