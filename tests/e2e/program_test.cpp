#include <algorithm>
#include <csignal>
#include <filesystem>

#include "core/text.hpp"
#include "tests/e2e/tuning.hpp"
#include "tests/support/mpi.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::testing {
namespace {

class WholeProgram : public Tuning {
 protected:
  void write_problem(const std::string& parameters, const std::string& command) const {
    box_.write("p.toml",
               "[parameters]\n" + parameters + "\n[command]\ntime = 'Took ([0-9.]+)'\nunit = 's'\n" + command + "\n");
  }
};

TEST_F(WholeProgram, TakesTimeAndMetricsFromItsOutput) {
  write_script("sim", "echo Took $1; echo $SPARE MB");
  write_problem("A = [3, 1, 2]\nB = [7, 5]",
                "run = ['./sim', '{A}']\nenv = { SPARE = '{B}' }\nmetrics = { memory = '([0-9]+) MB' }");
  const Tuned tuned = tune("p.toml --samples 1 --set B=7");
  EXPECT_EQ(tuned.best, "A=1,B=7") << tuned.process.err;
  EXPECT_EQ(tuned.best_ms, 1000);
  EXPECT_TRUE(tuned.significant);
  EXPECT_EQ(tune("p.toml --samples 1 --set A=3 --objective min:memory").best, "A=3,B=5");
}

TEST_F(WholeProgram, ProgressShowsWhatDiffersFromTheDefaultInEightyColumns) {
  std::string parameters = "A = [2, 1]\n";
  for (int i = 0; i < 12; ++i) parameters += "A_LONG_NAME_" + std::to_string(i) + " = [1]\n";
  write_problem(parameters, "run = ['echo', 'Took {A}']");
  box_.set_environment("COLUMNS", "80");
  const ProcessResult result = warpfit("tune p.toml --device cpu --samples 1");
  EXPECT_TRUE(contains(result.err, "2000 ms with the default\n"));
  EXPECT_TRUE(contains(result.err, "1000 ms with A=1\n"));
  for (const std::string& line : split(result.err + result.out + warpfit("query").out, '\n'))
    EXPECT_LE(line.size(), 80U) << line;
}

TEST_F(WholeProgram, PassesValuesAsArgumentsAndNeverThroughAShell) {
  write_script("sim", "printf '%s\\n' \"$1\" >> seen; echo Took 1");
  write_problem("A = ['a b; touch hacked $(touch hacked)']", "run = ['./sim', '--name={A}']");
  EXPECT_EQ(tune("p.toml").process.exit_code, 0);
  EXPECT_TRUE(box_.read("seen").starts_with("--name=a b; touch hacked $(touch hacked)\n"));
  EXPECT_FALSE(std::filesystem::exists(box_.path("hacked")));
}

TEST_F(WholeProgram, TellsFailuresApartAndEndsAWholeGroup) {
  write_script(
      "sim",
      "echo $1 > result; case $1 in 1) exit 3;; 2) sleep 600 & timeout 600 sleep 600;; 3) exit 0;; esac; echo Took 1");
  write_problem("A = 'range(5)'", "run = ['./sim', '{A}']\ncheck = ['grep', '-qv', '4', 'result']");
  EXPECT_EQ(
      tune("p.toml --samples 1 --timeout 3s").statuses(),
      (std::map<std::string, std::string>{
          {"A=0", "ok"}, {"A=1", "crash"}, {"A=2", "timeout"}, {"A=3", "wrong_result"}, {"A=4", "wrong_result"}}));
  EXPECT_TRUE(eventually([this] { return processes_alive() == 0; }));
}

TEST_F(WholeProgram, BuildsOnceForEachBuildConfiguration) {
  write_script("make",
               "echo >> builds; [ $3 != 9 ] || { echo 'error: no nines' >&2; exit 1; }\nprintf '#!/bin/sh\\necho Took "
               "%s.$1\\n' $3 > $2; chmod +x $2");
  write_problem("RUN = [3, 2, 1]\nBUILD = [2, 9, 1]",
                "build = ['./make', '-o', 'sim', '{BUILD}']\nrun = ['./sim', '{RUN}']");
  const Tuned tuned = tune("p.toml --samples 1");
  EXPECT_EQ(tuned.best, "BUILD=1,RUN=1") << tuned.process.err;
  EXPECT_EQ(std::ranges::count(tuned.trials, "compile_error", &Tuned::Trial::status), 3);
  EXPECT_EQ(lines_in("builds"), 3);
  EXPECT_EQ(tune("p.toml").fresh(), 0);
}

TEST_F(WholeProgram, GoesStaleWithItsProgramOrItsInputs) {
  write_script("sim", "echo Took $(cat outside)");
  box_.write("outside", "1");
  box_.write("blast.ini", "steps=1");
  write_problem("A = [1]", "run = ['nice', '-n', '1', './sim', '{A}']\ninputs = ['blast.ini']");
  EXPECT_EQ(tune("p.toml").fresh(), 1);
  EXPECT_EQ(tune("p.toml").fresh(), 0);
  box_.write("blast.ini", "steps=2");
  EXPECT_EQ(tune("p.toml").fresh(), 1);
  write_script("sim", "echo Took $(cat outside) again");
  EXPECT_EQ(tune("p.toml").fresh(), 1);

  EXPECT_EQ(warpfit("check").exit_code, 0);
  for (const auto& [time, status] : {std::pair("2", "slower"), {"nothing", "wrong"}}) {
    box_.write("outside", time);
    const ProcessResult check = warpfit("check p");
    EXPECT_EQ(check.exit_code, 1);
    EXPECT_TRUE(contains(check.out, status));
  }
}

TEST_F(WholeProgram, GoesStaleWithAHeaderOfItsBuild) {
  box_.write("main.c", "#include <stdio.h>\n#include <cost.h>\nint main(void) { printf(\"Took %d\", COST); }\n");
  box_.write("include/cost.h", "#include \"inner.h\"\n");
  box_.write("include/inner.h", "#define COST A\n");
  write_problem("A = [1, 2]", "build = ['cc', '-DA={A}', '-Iinclude', 'main.c', '-o', 'sim']\nrun = ['./sim']");
  EXPECT_EQ(tune("p.toml --samples 1").best, "A=1");
  box_.write("include/inner.h", "#define COST (3 - A)\n");
  EXPECT_EQ(tune("p.toml --samples 1").best, "A=2");
}

TEST_F(WholeProgram, GoesStaleWithItsOwnSharedLibrary) {
  const auto build_library = [this](const std::string& cost) {
    box_.write("cost.c", "int cost(void) { return " + cost + "; }\n");
    ASSERT_TRUE(box_.run({"cc", "-shared", "-fPIC", "cost.c", "-o", "libcost.so"}).ok());
  };
  build_library("1");
  box_.write("main.c", "#include <stdio.h>\nint cost(void);\nint main(void) { printf(\"Took %d\", cost()); }\n");
  ASSERT_TRUE(box_.run({"cc", "main.c", "-L.", "-lcost", "-Wl,-rpath,$ORIGIN", "-o", "sim"}).ok());
  write_problem("A = [1]", "run = ['./sim', '{A}']");
  EXPECT_EQ(tune("p.toml --samples 1").fresh(), 1);
  EXPECT_EQ(tune("p.toml --samples 1").fresh(), 0);
  build_library("2");
  EXPECT_EQ(tune("p.toml --samples 1").best_ms, 2000);
}

TEST_F(WholeProgram, ABuildThatChangesNothingIsCaught) {
  write_script("lazy", "[ -e sim ] || { printf '#!/bin/sh\\necho Took %s\\n' $1 > sim; chmod +x sim; }");
  write_problem("A = [2, 1]", "build = ['./lazy', '{A}']\nrun = ['./sim']");
  const Tuned refused = tune("p.toml --samples 1");
  EXPECT_EQ(refused.process.exit_code, 1);
  EXPECT_TRUE(contains(refused.process.err, "left every file unchanged"));

  write_script("lazy", "printf '#!/bin/sh\\necho Took 1\\n' > sim");
  EXPECT_TRUE(contains(tune("p.toml --samples 1").process.err, "identical program"));
}

TEST_F(WholeProgram, ACheckNeverPassesOnAnEarlierRunsFile) {
  write_script("sim", "echo >> log; [ $1 = 1 ] || echo right > result; echo Took $1");
  write_script("verify", "grep -q right result");
  write_problem("A = [3, 1, 2]", "run = ['./sim', '{A}']\ncheck = ['./verify']");
  EXPECT_EQ(tune("p.toml --samples 1 --budget 1").best, "A=3");
  // The search is resumed, so the file is from another warpfit's run.
  const Tuned tuned = tune("p.toml --samples 1 --strategy exhaustive");
  EXPECT_EQ(tuned.statuses().at("A=1"), "wrong_result");
  EXPECT_EQ(tuned.best, "A=2");
}

TEST_F(WholeProgram, ACheckMayCompareWithTheDefaultsFile) {
  write_script("sim", "[ $1 = 1 ] || echo right > result.$1; echo Took $1");
  box_.write("result.1", "right\n");
  write_problem("A = [3, 1, 2]", "run = ['./sim', '{A}']\ncheck = ['cmp', 'result.{A}', 'result.3']");
  const Tuned tuned = tune("p.toml --samples 1");
  EXPECT_EQ(tuned.statuses().at("A=1"), "wrong_result");
  EXPECT_EQ(tuned.best, "A=2");
}

TEST_F(WholeProgram, NoVariantIsJudgedByARunThatPaidForACompile) {
  write_script("sim", "[ -e cached.$1 ] && echo Took $((10 - $1)) || echo Took $((100 * $1)); touch cached.$1");
  box_.write("cached.1", "");
  write_problem("A = 'range(1, 9)'", "run = ['./sim', '{A}']");
  EXPECT_EQ(tune("p.toml --samples 1 --strategy exhaustive").best, "A=8");
}

TEST_F(WholeProgram, BlamesNoConfigurationWhenItsSurroundingsBreak) {
  write_script("sim", "[ -e module ] || exit 127; echo Took $((9 - $1))");
  write_problem("A = 'range(4)'", "run = ['./sim', '{A}']");
  EXPECT_EQ(tune("p.toml --budget 1").process.exit_code, 1);
  box_.write("module", "");
  EXPECT_EQ(tune("p.toml --budget 3 --strategy exhaustive").best, "A=2");

  std::filesystem::remove(box_.path("module"));
  for (const std::string budget : {"3", "4"}) {
    EXPECT_TRUE(contains(tune("p.toml --budget " + budget).process.err, "no configuration is recorded as failed"));
  }
  box_.write("module", "");
  const Tuned mended = tune("p.toml");
  EXPECT_EQ(mended.fresh(), 1);
  EXPECT_EQ(std::ranges::count(mended.trials, "ok", &Tuned::Trial::status), 4);
}

TEST_F(WholeProgram, ALongerTimeoutTriesATimeoutAgain) {
  write_script("sim", "[ $1 = 0 ] || [ -e quick ] || sleep 600; echo Took 1");
  write_problem("A = [0, 1]", "run = ['./sim', '{A}']");
  EXPECT_EQ(tune("p.toml --timeout 2s").statuses()["A=1"], "timeout");
  box_.write("quick", "");
  EXPECT_EQ(tune("p.toml --timeout 2s").fresh(), 0);
  EXPECT_EQ(tune("p.toml --timeout 60s").statuses()["A=1"], "ok");
}

TEST_F(WholeProgram, TerminationDuringConfirmationStoresTheBestSoFar) {
  write_script("sim", "echo >> runs; [ $(wc -l < runs) -le 4 ] || sleep 600; echo Took $1");
  write_problem("A = [2, 1]", "run = ['./sim', '{A}']");
  const std::unique_ptr<Child> tuner = start_tune("p.toml --samples 1 --timeout 1h");
  ASSERT_TRUE(eventually([this] { return lines_in("runs") == 5; }));
  tuner->signal(SIGTERM);
  tuner->wait();
  EXPECT_TRUE(contains(warpfit("query --format csv").out, "A=1"));
}

TEST_F(WholeProgram, TheExampleTunes) {
  std::filesystem::copy(source_path("examples/program"), box_.path("."));
  const Tuned tuned = tune("blast.toml --budget 3 --samples 1 --set GRIDDIM=8 --size cells=16");
  EXPECT_EQ(std::ranges::count(tuned.trials, "ok", &Tuned::Trial::status), 3) << tuned.process.err;
}

// Real Open MPI ranks, on loopback and shared memory alone.
class Cluster : public WholeProgram {
 protected:
  void SetUp() override {
    if (!find_program("ompi_info") || !std::filesystem::exists(build_path("warpfit-mpi.so")))
      GTEST_SKIP() << "no Open MPI";
    use_loopback_mpi(box_);
  }

  static std::vector<std::string> mpirun(const std::string& line) {
    std::vector<std::string> command =
        words("mpirun --oversubscribe -n 3 warpfit tune --device cpu --format json " + line);
    command[4] = build_path("warpfit");
    return command;
  }
};

TEST_F(Cluster, ACrashingVariantCostsOneTrial) {
  box_.copy_problem("faults");
  const Tuned tuned = parse_tuned(box_.run(mpirun("faults.toml --set FAULT=0,1,2,4,9 --jobs 1")));
  EXPECT_EQ(tuned.process.exit_code, 0) << tuned.process.err;
  EXPECT_EQ(tuned.statuses(), (std::map<std::string, std::string>{{"FAULT=0", "ok"},
                                                                  {"FAULT=1", "compile_error"},
                                                                  {"FAULT=2", "crash"},
                                                                  {"FAULT=4", "wrong_result"},
                                                                  {"FAULT=9", "ok"}}));
  EXPECT_EQ(tune("faults.toml --set FAULT=0,1,2,4,9").fresh(), 0);
}

// One trial ends only when the last has run, which ranks in lock step would never reach.
TEST_F(Cluster, NoRankWaitsForAnother) {
  write_script("sim", "touch ran$1; while [ $1 = 1 ] && [ ! -e ran6 ]; do sleep 0.05; done; echo Took $((9 - $1))");
  write_problem("A = 'range(7)'", "run = ['./sim', '{A}']");
  const Tuned tuned = parse_tuned(box_.run(mpirun("p.toml --strategy exhaustive --samples 1 --timeout 200s")));
  EXPECT_EQ(std::ranges::count(tuned.trials, "ok", &Tuned::Trial::status), 7) << tuned.process.err;
  EXPECT_EQ(tuned.best, "A=6");
}

TEST_F(Cluster, AJobThatIsEndedKeepsItsBestAndResumes) {
  write_script("sim", "[ $1 -lt 3 ] || [ -e resumed ] || sleep 600; echo Took $((9 - $1))");
  write_problem("A = 'range(5)'", "run = ['./sim', '{A}']");
  const std::string line = "p.toml --strategy exhaustive --samples 1 --timeout 1h";
  box_.set_environment("OMPI_MCA_odls_base_sigkill_timeout", "3");
  const std::unique_ptr<Child> job = start(mpirun(line));
  ASSERT_TRUE(eventually([this] { return stored_trials() == 3; }));
  job->signal(SIGTERM);
  job->wait();
  EXPECT_TRUE(eventually([this] { return processes_alive() == 0; }));
  EXPECT_TRUE(contains(warpfit("query --format csv").out, "A=2"));

  box_.write("resumed", "");
  const Tuned resumed = parse_tuned(box_.run(mpirun(line)));
  EXPECT_EQ(resumed.fresh(), 2) << resumed.process.err;
  EXPECT_EQ(resumed.best, "A=4");
}

TEST_F(Cluster, AMistakeIsReportedOnceAndEndsEveryRank) {
  const ProcessResult result = box_.run(mpirun("missing.toml"));
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_TRUE(contains(result.err, "missing.toml: cannot be read"));
  EXPECT_EQ(result.err.find("missing.toml: "), result.err.rfind("missing.toml: "));
}

}  // namespace
}  // namespace warpfit::testing
