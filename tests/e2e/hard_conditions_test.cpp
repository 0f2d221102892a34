// Tuning where the surroundings, or the problem's own default, are at fault.
#include <algorithm>
#include <csignal>
#include <filesystem>

#include "tests/e2e/tuning.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::testing {
namespace {

class HardConditions : public Tuning {
 protected:
  void write_program(const std::string& values, const std::string& script) const {
    box_.write("p.toml", "[parameters]\nA = " + values + "\n[command]\nrun = ['sh', '-c', '" + script +
                             "']\ntime = 't=([0-9]+)'\nmetrics = { memory = 'm=([0-9]+)' }\n");
  }

  // `line` is for the shell, in which $W is the program.
  ProcessResult shell(const std::string& line) const {
    return box_.run({"sh", "-c", "W=$0; " + line, build_path("warpfit")});
  }

  void write_kernel(const std::string& value) const {
    box_.write("k.cu",
               "__global__ void k(float* y, const float* x) { const int i = threadIdx.x; y[i] = " + value + "; }\n");
    box_.write("k.toml",
               "source = 'k.cu'\n[parameters]\nV = [0, 1, 2]\n[buffers]\nx = { type = 'f32', count = 64 }\n"
               "y = { type = 'f32', count = 64, role = 'output' }\n"
               "[[launch]]\nkernel = 'k'\ngrid = ['1 + V']\nblock = [64]\nargs = ['y', 'x']\n");
  }
};

TEST_F(HardConditions, AFullClosedOrUnreadStandardErrorDoesNotEndTheRun) {
  write_program("[2, 1]", "echo t={A} m=1");
  for (const char* ending : {"--db a.db 2>/dev/full", "--db b.db 2>&-"}) {
    const ProcessResult result = shell(std::string("$W tune p.toml --device cpu --samples 1 ") + ending);
    EXPECT_EQ(result.exit_code, 0) << ending;
    EXPECT_TRUE(contains(result.out, "best       A=1"));
  }
  shell("$W tune p.toml --device cpu --samples 1 2>&1 >summary | true");
  EXPECT_TRUE(contains(box_.read("summary"), "best       A=1"));
}

TEST_F(HardConditions, AFileSizeLimitIsReportedAndIsNoSignal) {
  write_program("[1]", "echo t={A} m=1");
  const ProcessResult result = shell("ulimit -f 8; TMPDIR=$PWD $W tune p.toml --device cpu");
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_TRUE(contains(result.err, "error: "));
}

TEST_F(HardConditions, TheNextRunRemovesTheFoldersOfAKilledOne) {
  write_program("[1]", "[ -e started ] || (touch started; sleep 600); echo t={A} m=1");
  std::filesystem::create_directory(box_.path("tmp"));
  box_.set_environment("TMPDIR", box_.path("tmp"));
  const std::unique_ptr<Child> tuner = start_tune("p.toml");
  ASSERT_TRUE(eventually([this] { return std::filesystem::exists(box_.path("started")); }));
  tuner->signal(SIGKILL);
  tuner->wait();
  ASSERT_TRUE(eventually([this] { return processes_alive() == 0; }));
  EXPECT_EQ(tune("p.toml --samples 1").process.exit_code, 0);
  EXPECT_TRUE(std::filesystem::is_empty(box_.path("tmp")));
}

TEST_F(HardConditions, MillionsOfOutputLinesFitInLittleMemory) {
  write_program("[1]", "yes | head -c 34000000; echo t={A} m=1");
  const std::string print_peak_mb =
      "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
      "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)";
  const ProcessResult result = box_.run(
      {"python3", "-c", print_peak_mb, build_path("warpfit"), "run", "p.toml", "--device", "cpu", "--samples", "1"});
  ASSERT_TRUE(result.ok()) << result.err;
  EXPECT_LT(std::stoi(result.out), 100);
}

TEST_F(HardConditions, AnEarlySigtermDoesNotSayThatNothingWorks) {
  write_program("[1]", "touch started; sleep 600 # {A}");
  const std::unique_ptr<Child> tuner =
      start({"sh", "-c", "exec \"$0\" tune p.toml --device cpu > said 2>&1", build_path("warpfit")});
  ASSERT_TRUE(eventually([this] { return std::filesystem::exists(box_.path("started")); }));
  tuner->signal(SIGTERM);
  EXPECT_EQ(tuner->wait().code, 1);
  EXPECT_TRUE(contains(box_.read("said"), "told to finish before"));
  EXPECT_FALSE(contains(box_.read("said"), "no configuration"));
}

TEST_F(HardConditions, VariantsThatAgreeWithEachOtherCastDoubtOnTheDefault) {
  write_kernel("x[i] * (V == 0 ? 3 : 2)");
  EXPECT_TRUE(contains(tune("k.toml --samples 1").process.err, "the default may be the wrong one"));
}

TEST_F(HardConditions, VariantsThatAllDisagreeCastNone) {
  write_kernel("x[i] * (V + 1)");
  const Tuned tuned = tune("k.toml --samples 1");
  EXPECT_EQ(std::ranges::count(tuned.trials, "wrong_result", &Tuned::Trial::status), 2);
  EXPECT_FALSE(contains(tuned.process.err, "may be the wrong one"));
}

class Tradeoff : public HardConditions {};

TEST_F(Tradeoff, TheWinnerIsTheBestByTheObjectiveAmongThoseNearTheFastest) {
  write_program("[150, 100, 104, 106]", "echo t={A} m=$((200 - {A}))");
  const std::string line = "p.toml --samples 1 --objective min:memory --max-slowdown ";
  EXPECT_EQ(tune(line + "1.05").best, "A=104");
  EXPECT_EQ(tune(line + "1").best, "A=100");
  EXPECT_TRUE(contains(warpfit("tune --device cpu " + line + "1.1").out, "1.06x the time of the fastest"));
  for (const char* mistake : {"0.95", "5%", "nan"}) EXPECT_EQ(tune(line + mistake).process.exit_code, 2) << mistake;
  EXPECT_TRUE(contains(tune("p.toml --max-slowdown 1.05").process.err, "an objective other than time"));
}

}  // namespace
}  // namespace warpfit::testing
