// `tune -- PROGRAM` and `run -- PROGRAM` on an OpenCL program, and on a CUDA program with the stand-in runtime.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;

// `heavy` is a hundred times slower in the program's own work-groups than in any other.
std::string kernels_adding(const std::string& amount) {
  return R"(
    __kernel void heavy(__global int* values, int cells, int step) {
      if (get_local_size(0) == 4) for (volatile int wait = 0; wait < 20000; ++wait) {}
      const int i = get_global_id(0);
      if (i < cells) values[i] += )" +
         amount + R"(;
    }
    __kernel void light(__global int* values, int cells, int step) {
      const int i = get_global_id(0);
      if (i < cells) values[i] += 2;
    })";
}

// Other work-groups give another result, but only at a step that is neither the first nor a late one.
const char* const wrong_at_second_step = "1 + (step == 1 && get_local_size(0) != 4)";

class WholeProgram : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(build_path("tests/program/stepper"))) GTEST_SKIP() << "built without OpenCL";
    std::filesystem::create_symlink(build_path("tests/program/stepper"), box_.path("stepper"));
    box_.write("kernels.cl", kernels_adding("1"));
    if (shell("echo 8 | ./stepper").exit_code == 77) GTEST_SKIP() << "no OpenCL device";
  }

  // `warpfit` in the line is the program under test.
  ProcessResult shell(const std::string& line) const {
    return box_.run({"bash", "-c", "PATH=" + shell_quote(build_path("")) + ":$PATH; " + line});
  }

  json tune(const std::string& options = "", const std::string& input = "1000") const {
    const ProcessResult result =
        shell("echo " + input + " | warpfit tune --budget 3 --format json " + options + " -- ./stepper");
    EXPECT_EQ(result.exit_code, 0) << result.err;
    EXPECT_THAT(result.err, HasSubstr("checksum"));
    return json::parse(result.out);
  }

  // Returns what warpfit said.
  std::string run_with_same_output(const std::string& cells_and_steps = "1000") const {
    const std::string input = "echo " + cells_and_steps + " | ";
    const ProcessResult result = shell(input + "warpfit run -- ./stepper");
    EXPECT_EQ(result.exit_code, 0) << result.err;
    EXPECT_EQ(result.out, shell(input + "./stepper").out);
    return result.err;
  }

  Sandbox box_;
};

TEST_F(WholeProgram, IsTunedAndThenRunsWithItsWinners) {
  const json summary = tune();
  const json& heavy = summary["kernels"][0];
  EXPECT_EQ(heavy["kernel"], "heavy");
  EXPECT_EQ(heavy["substituted"], true);
  EXPECT_EQ(heavy["failed_trials"], 0);
  EXPECT_TRUE(heavy["reason"].is_null());
  EXPECT_NE(heavy["config"]["BLOCK"], 4);
  EXPECT_THAT(summary["kernels"][1]["reason"].get<std::string>(), HasSubstr("--top"));
  EXPECT_LT(summary["speedup_interval"][0], summary["speedup"]);
  EXPECT_THAT(run_with_same_output(), HasSubstr("replaced 9 of 18 launches"));

  EXPECT_EQ(shell("echo 1000 | warpfit run -- ./stepper 5").exit_code, 5);
  box_.write("input", "1000");
  EXPECT_EQ(shell("exec warpfit run -- ./stepper abort < input").signal, SIGABRT);
  EXPECT_THAT(shell("warpfit report -o -").out, HasSubstr(R"("replaced_launches":9)"));
}

TEST_F(WholeProgram, RunsUnchangedWhereverItsWinnersWereNotVerified) {
  tune();
  EXPECT_THAT(run_with_same_output("999"), HasSubstr("replaced 0 of 18"));

  box_.write("kernels.cl", kernels_adding("3"));
  EXPECT_THAT(run_with_same_output(), Not(HasSubstr("replaced 9")));
  box_.write("kernels.cl", kernels_adding("1"));
  ASSERT_THAT(run_with_same_output(), HasSubstr("replaced 9"));

  // No file may grow, as on a full disk.
  const ProcessResult no_room = shell("echo 1000 | (ulimit -f 0; warpfit run --dir stepper.warpfit -- echo ran)");
  EXPECT_EQ(no_room.out, "ran\n");
  EXPECT_THAT(no_room.err, HasSubstr("runs unchanged"));

  box_.write("warpfit.db", "This is not a store, and is long enough to be taken for a damaged one.");
  EXPECT_THAT(run_with_same_output(), HasSubstr("runs unchanged"));
  std::filesystem::remove(box_.path("warpfit.db"));
  EXPECT_THAT(run_with_same_output(), HasSubstr("runs unchanged"));
}

TEST_F(WholeProgram, OtherInputAddsASizeAndKeepsTheFirst) {
  tune("", "1000");
  tune("", "1500");
  EXPECT_THAT(run_with_same_output("1500"), HasSubstr("replaced 9"));
  EXPECT_THAT(run_with_same_output("1000"), HasSubstr("replaced 9"));
}

TEST_F(WholeProgram, AWinnerThatChangesItsOutputIsHeldBack) {
  box_.write("kernels.cl", kernels_adding(wrong_at_second_step));
  const json heavy = tune()["kernels"][0];
  EXPECT_EQ(heavy["substituted"], false);
  EXPECT_THAT(heavy["reason"].get<std::string>(), HasSubstr("no longer prints \"checksum"));
  EXPECT_THAT(run_with_same_output(), HasSubstr("held back"));
}

TEST_F(WholeProgram, AWinnerThatOnlyAddsALineIsHeldBack) {
  box_.write("kernels.cl", kernels_adding(R"(1; if (i == 0 && step == 1 && get_local_size(0) != 4) printf("lost\n"))"));
  EXPECT_THAT(tune()["kernels"][0]["reason"].get<std::string>(), HasSubstr("also prints \"lost\""));
  EXPECT_THAT(run_with_same_output(), HasSubstr("held back"));
}

TEST_F(WholeProgram, AWinnerThatWasStoredBeforeTuneWasStoppedIsNotUsed) {
  box_.write("kernels.cl", kernels_adding(wrong_at_second_step));
  // It is stopped when it turns to the second kernel.
  box_.write("stop.sh", R"(echo 1000 | warpfit tune --top 2 --budget 3 -- ./stepper > /dev/null 2> said &
                           grep -q -m 1 'tuning light' < said && kill -KILL $!
                           wait $!)");
  ASSERT_NE(shell("mkfifo said && . ./stop.sh").exit_code, 0);
  ASSERT_THAT(shell("warpfit query heavy").out, HasSubstr("BLOCK"));
  EXPECT_THAT(run_with_same_output(), HasSubstr("runs unchanged"));
}

TEST_F(WholeProgram, AWinnerOfAProblemThatWasTunedAsAFileIsUsedForTheIntegersThatWereCaptured) {
  box_.write("kernels.cl", kernels_adding(wrong_at_second_step));
  for (const std::string cells : {"1000", "1500"})
    ASSERT_TRUE(shell("echo " + cells + " | warpfit capture --kernel heavy -o stepper.warpfit -- ./stepper").ok());
  ASSERT_TRUE(shell("warpfit tune stepper.warpfit/heavy.toml --budget 3").ok());
  const std::string said = run_with_same_output();
  EXPECT_THAT(said, HasSubstr("replaced 1 of 18"));
  EXPECT_THAT(said, HasSubstr("on the captured launches alone"));

  // The second size is as if captured again, with other results than the winner gave there.
  ASSERT_THAT(run_with_same_output("1500"), HasSubstr("replaced 1 of 18"));
  const std::string expected = "stepper.warpfit/heavy.data/1500/values.expected.bin";
  box_.write(expected, std::string(box_.read(expected).size(), '\0'));
  std::filesystem::remove_all(box_.path("stepper.warpfit/.winners"));
  EXPECT_THAT(run_with_same_output("1500"), HasSubstr("replaced 0 of 18"));
}

TEST_F(WholeProgram, AnIntegerThatSteersTheKernelMustBeOneThatTheProgramWasJudgedWith) {
  box_.write("kernels.cl", kernels_adding("1 + (step >= 12 && get_local_size(0) != 4)"));
  tune();
  EXPECT_THAT(run_with_same_output("1000 20"), HasSubstr("replaced 9 of 40"));
  tune("", "1000 12");
  EXPECT_THAT(run_with_same_output("1000 20"), HasSubstr("replaced 12 of 40"));
}

TEST_F(WholeProgram, AStepThatIsOnlyComputedWithMayGoBeyondThoseThatWereTuned) {
  box_.write("kernels.cl", kernels_adding("3 * step + 1"));
  tune();
  EXPECT_THAT(run_with_same_output("1000 20"), HasSubstr("replaced 20 of 40"));
}

TEST_F(WholeProgram, AWinnerThatFailsTheCheckIsWithdrawnFromTheStore) {
  box_.write("kernels.cl", kernels_adding(wrong_at_second_step));
  const json heavy = tune("--check 'grep -q 526500'")["kernels"][0];
  EXPECT_THAT(heavy["reason"].get<std::string>(), HasSubstr("withdrawn"));
  EXPECT_THAT(run_with_same_output(), HasSubstr("runs unchanged"));
  EXPECT_THAT(shell("warpfit query heavy --status wrong_result").out, HasSubstr("--check"));
}

TEST_F(WholeProgram, OneThatFailsByItselfIsRefusedBeforeAnySearch) {
  const ProcessResult fails = shell("echo 8 | warpfit tune -- ./stepper 3");
  EXPECT_EQ(fails.exit_code, 1);
  EXPECT_THAT(fails.err, HasSubstr("exit status 3"));
  EXPECT_THAT(shell("echo 8 | warpfit tune --check false -- ./stepper").err, HasSubstr("before anything was tuned"));
  EXPECT_THAT(shell("echo 8 | warpfit tune --kernel heavi -- ./stepper").err, HasSubstr("'heavy'"));
  EXPECT_FALSE(std::filesystem::exists(box_.path("warpfit.db")));
  EXPECT_FALSE(std::filesystem::exists(box_.path("stepper.warpfit")));
}

TEST(WholeCudaProgram, IsTunedAndSubstitutedOnTheStandInRuntime) {
  const std::string runtime = build_path("stand_in/cudart/lib");
  if (!std::filesystem::exists(runtime + "/libcudart.so.13") || !find_program("nvcc")) GTEST_SKIP() << "no CUDA 13";
  Sandbox box;
  box.set_environment("LD_LIBRARY_PATH", runtime);
  const std::string source = source_path("tests/program/programs/stepper.cu");
  const ProcessResult built = box.run({"nvcc", "-arch=compute_80", "--compress-mode=none", "--no-device-link",
                                       "-cudart", "shared", source, "-o", "stepper"});
  ASSERT_EQ(built.exit_code, 0) << built.err;

  const ProcessResult tuned = box.warpfit({"tune", "--source", source, "--budget", "4", "--", "./stepper"});
  ASSERT_EQ(tuned.exit_code, 0) << tuned.err;
  const ProcessResult run = box.warpfit({"run", "--", "./stepper"});
  EXPECT_EQ(run.out, "the last is 8991\n");
  EXPECT_THAT(run.err, HasSubstr("replaced 9 of 9")) << tuned.out << tuned.err;
}

TEST(WholeProgramOptions, AProgramsOwnOptionsAreLeftToIt) {
  const ProcessResult result = Sandbox().warpfit({"run", "--", "echo", "--db", "--", "--help"});
  EXPECT_EQ(result.out, "--db -- --help\n");
  EXPECT_EQ(result.exit_code, 0);
}

TEST(WholeProgramOptions, MistakesAreNamed) {
  const Sandbox box;
  EXPECT_THAT(box.warpfit({"tune", "--"}).err, HasSubstr("must follow --"));
  EXPECT_THAT(box.warpfit({"tune", "gemm", "--", "true"}).err, HasSubstr("not both"));
  EXPECT_THAT(box.warpfit({"tune", "gemm", "--top", "3"}).err, HasSubstr("go with a program"));
  EXPECT_THAT(box.warpfit({"run", "--", "./absent"}).err, HasSubstr("cannot run ./absent"));
}

}  // namespace
}  // namespace warpfit::testing
