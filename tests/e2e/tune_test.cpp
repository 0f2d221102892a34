#include <algorithm>
#include <csignal>
#include <filesystem>

#include "tests/e2e/tuning.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::testing {
namespace {

class Tune : public Tuning {
 protected:
  // A problem of one kernel `k(float* y, float* x, int n)` over 256 elements, in which `i` is the thread's.
  void write_problem(const std::string& parameters, const std::string& body,
                     const std::string& y = "role = 'output'") const {
    box_.write(
        "k.cu",
        "__global__ void k(float* y, float* x, int n) {\n  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n" +
            body + "\n}\n");
    box_.write("k.toml", "source = 'k.cu'\n[parameters]\n" + parameters +
                             "\n[buffers]\nx = { type = 'f32', count = 256 }\ny = { type = 'f32', count = 256, " + y +
                             " }\n[[launch]]\nkernel = 'k'\ngrid = [4]\nblock = [64]\nargs = ['y', 'x', 'i32(256)']\n");
  }

  // Runs `before` ahead of each compile of a variant, with its source in $source.
  void wrap_compiler(const std::string& before) {
    const std::string find_source = "source=$(for word; do case $word in *.cpp|*.cu) cat \"$word\";; esac; done)\n";
    box_.set_environment("WARPFIT_CXX", write_script("cxx", find_source + "case $source in *__global__*) " + before +
                                                                ";; esac\nexec c++ \"$@\""));
  }
};

TEST_F(Tune, GivesEveryPlantedFaultItsVerdictAndResumesPastThem) {
  box_.copy_problem("faults");
  const Tuned tuned = tune("faults.toml");
  EXPECT_EQ(tuned.process.exit_code, 0) << tuned.process.err;
  const std::vector<std::string> verdicts =
      words("ok compile_error crash timeout wrong_result wrong_result wrong_result wrong_result wrong_result ok");
  for (std::size_t fault = 0; fault < verdicts.size(); ++fault)
    EXPECT_EQ(tuned.statuses()["FAULT=" + std::to_string(fault)], verdicts[fault]) << fault;
  EXPECT_TRUE(contains(tuned.process.err, "signal 11"));
  EXPECT_TRUE(contains(tuned.process.err, "warpfit run faults.toml --device cpu --set FAULT=2"));
  EXPECT_TRUE(eventually([this] { return processes_alive() == 0; }));
  EXPECT_EQ(tune("faults.toml").fresh(), 0);

  const ProcessResult again = warpfit("run faults.toml --device cpu --set FAULT=6");
  EXPECT_EQ(again.exit_code, 1);
  EXPECT_TRUE(contains(again.err, "y[1000] was written"));
}

TEST_F(Tune, GroupsCompileErrorsAndStillExports) {
  write_problem("P = 'range(6)'", "static_assert(P % 3 != 2, \"one in three\"); y[i] = x[i];");
  const ProcessResult result = warpfit("tune k.toml --device cpu");
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_TRUE(contains(result.out, "2 compile_error"));
  EXPECT_TRUE(contains(result.out, "one in three"));
  EXPECT_TRUE(contains(warpfit("export k --as ini").out, "P=0"));
}

TEST_F(Tune, ShowsTheDiagnosticWhenNothingCompiles) {
  write_problem("P = [0, 1]", "static_assert(P < 0, \"never\");");
  const Tuned tuned = tune("k.toml");
  EXPECT_EQ(tuned.process.exit_code, 1);
  EXPECT_TRUE(contains(tuned.process.err, "k.cu:3"));
  EXPECT_TRUE(contains(tuned.process.err, "never"));
}

TEST_F(Tune, AReferenceThatCrashesSaysHowToFindTheLine) {
  write_problem("P = [1, 2]", "y[i] = x[i + (1LL << 44) * P];");
  const ProcessResult result = warpfit("tune k.toml --device cpu");
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_TRUE(contains(result.err, "nothing can be verified"));
  EXPECT_TRUE(contains(result.err, "warpfit run --sanitize"));
}

TEST_F(Tune, VariantsCannotCompleteEachOthersOutput) {
  for (const char* factor : {"0.0f", "1e-9f"}) {
    write_problem("P = [0, 1, 2, 3]",
                  std::string("if (P == 0 || (P < 3 && i % 2 == P - 1)) y[i] = x[i] * ") + factor + ";");
    for (const char* order : {"1,2,3,0", "3,2,1,0"}) {
      const Tuned tuned = tune(std::string("k.toml --strategy exhaustive --retry-failed --set P=") + order);
      EXPECT_EQ(std::ranges::count(tuned.trials, "wrong_result", &Tuned::Trial::status), 3) << tuned.process.err;
      EXPECT_EQ(tuned.best, "P=0");
    }
  }
}

TEST_F(Tune, RepeatsLeaveInPlaceAndAccumulatingBuffersRight) {
  write_problem(
      "P = [0, 1, 2]",
      "if (i > 0) y[i] += 2 * x[i]; atomicAdd(y, x[i] * x[i]); if (P == 1) x[i] = 0; if (P == 2) __syncthreads();",
      "role = 'inout', fill = 'i'");
  for (const std::string samples : {"1", "50"}) {
    const Tuned tuned = tune("k.toml --strategy exhaustive --samples " + samples + " --db " + samples + ".db");
    EXPECT_EQ(tuned.statuses(),
              (std::map<std::string, std::string>{{"P=0", "ok"}, {"P=1", "wrong_result"}, {"P=2", "ok"}}));
    EXPECT_TRUE(contains(tuned.process.err, "an input was changed"));
  }
}

TEST_F(Tune, ReusesTrialsUntilTheSourceOrAHeaderChanges) {
  box_.write("factor.h", "2\n");
  write_problem("P = [1, 2]\nQ = [1]", "y[i] = x[i] * (P * Q > 0) *\n#include \"factor.h\"\n;");
  EXPECT_EQ(tune("k.toml").fresh(), 2);
  edit("k.toml", "P = [1, 2]\nQ = [1]", "Q = [1]\nP = [1, 3, 2]");
  EXPECT_EQ(tune("k.toml").fresh(), 1);
  EXPECT_EQ(warpfit("check --tolerance 100000").exit_code, 0);
  box_.write("factor.h", "3\n");
  const ProcessResult check = warpfit("check");
  EXPECT_EQ(check.exit_code, 1);
  EXPECT_TRUE(contains(check.out, "have changed since it was tuned"));
  EXPECT_EQ(tune("k.toml").fresh(), 3);
}

TEST_F(Tune, AnotherDefaultJudgesWrongResultsAgain) {
  write_problem("P = [1, 2]", "y[i] = x[i] * P;");
  EXPECT_EQ(tune("k.toml").statuses()["P=2"], "wrong_result");
  edit("k.toml", "[1, 2]", "{ values = [1, 2], default = 2 }");
  const Tuned tuned = tune("k.toml");
  EXPECT_EQ(tuned.best, "P=2") << tuned.process.err;
  EXPECT_EQ(tuned.statuses()["P=1"], "wrong_result");
}

TEST_F(Tune, AnotherDefaultJudgesWrongResultsAgainAtEverySize) {
  write_problem("P = [1, 2]", "y[i] = x[i] * P;");
  edit("k.toml", "[parameters]", "[size]\nn = 1\n[parameters]");
  for (const char* size : {"1", "2"}) EXPECT_EQ(tune(std::string("k.toml --size n=") + size).best, "P=1");
  edit("k.toml", "[1, 2]", "{ values = [1, 2], default = 2 }");
  for (const char* size : {"1", "2"}) EXPECT_EQ(tune(std::string("k.toml --size n=") + size).best, "P=2");
}

TEST_F(Tune, IdenticalVariantsClaimNoSpeedUpAndLaunchParametersNoCompile) {
  write_problem("UNUSED = 'range(100)'\nBLOCKS = [4, 2]", "y[i] = x[i];");
  edit("k.toml", "grid = [4]\nblock = [64]", "grid = ['BLOCKS']\nblock = ['256 // BLOCKS']");
  wrap_compiler("echo >> " + box_.path("compiles"));
  const Tuned tuned = tune("k.toml --strategy exhaustive --set BLOCKS=4");
  EXPECT_EQ(tuned.trials.size(), 100U);
  EXPECT_EQ(tuned.best, "BLOCKS=4,UNUSED=0");
  EXPECT_FALSE(tuned.significant);
  EXPECT_TRUE(contains(tuned.process.err, "warning: the parameter 'UNUSED'"));
  EXPECT_EQ(tune("k.toml --set BLOCKS=2 --set UNUSED=0").fresh(), 1);
  EXPECT_EQ(lines_in("compiles"), 1);
}

// Each compile waits until eight have begun, so the run ends only if they are parallel. Unless the compiler is named,
// the default is built first, to choose one.
TEST_F(Tune, CompilesInParallel) {
  write_problem("P = 'range(8)'", "y[i] = x[i] * (P >= 0);");
  const std::string begun = box_.path("begun");
  wrap_compiler("echo >> " + begun + "; while [ $(wc -l < " + begun + ") -lt 8 ]; do sleep 0.1; done");
  EXPECT_EQ(std::ranges::count(tune("k.toml --jobs 8 --compiler host").trials, "ok", &Tuned::Trial::status), 8);
}

TEST_F(Tune, EndsACompileThatHangsAndGoesOn) {
  write_problem("P = [0, 424242, 2]", "y[i] = x[i] * (P >= 0);");
  wrap_compiler("case $source in *424242*) cd " + box_.path(".") + "; sleep 600;; esac");
  // From the cache, the others need no compiler and cannot run into the short timeout.
  ASSERT_EQ(warpfit("tune k.toml --device cpu --set P=0,2 --compile-only").exit_code, 0);
  EXPECT_EQ(tune("k.toml --compile-timeout 1s").statuses(),
            (std::map<std::string, std::string>{{"P=0", "ok"}, {"P=424242", "timeout"}, {"P=2", "ok"}}));
  EXPECT_TRUE(eventually([this] { return processes_alive() == 0; }));
}

TEST_F(Tune, NeverCompilesWhatCannotLaunch) {
  write_problem("P = [64, 2048]", "y[i] = x[i] * (P > 0);");
  edit("k.toml", "block = [64]", "block = ['P']");
  wrap_compiler("echo >> " + box_.path("compiles"));
  EXPECT_EQ(tune("k.toml").statuses()["P=2048"], "too_large");
  EXPECT_EQ(lines_in("compiles"), 1);
}

TEST_F(Tune, ChecksArgumentsAgainstTheSignature) {
  write_problem("P = [0]", "y[i] = x[i] + P;");
  edit("k.toml", "i32(256)", "f32(256)");
  const Tuned tuned = tune("k.toml");
  EXPECT_EQ(tuned.process.exit_code, 2);
  EXPECT_TRUE(contains(tuned.process.err, "k.toml:11: argument 3 of k is an integer of 4 bytes"));
}

TEST_F(Tune, RunsTemplatesConstantsSharedMemoryStructsAndFiles) {
  box_.write("é dir/two.bin", std::string("\0\0\0\0\0\0\0\x40", 8));
  box_.write("é dir/k.cu", R"(
struct Shift { char unused; real by; };
__constant__ real factor[1];
template <int N> __global__ void first(real* t, const real* x) {
  extern __shared__ real tile[];
  tile[threadIdx.x] = x[blockIdx.x * N + threadIdx.x];
  __syncthreads();
  t[blockIdx.x * N + N - 1 - threadIdx.x] = tile[N - 1 - threadIdx.x] * factor[0];
}
__global__ void second(real* y, const real* t, Shift shift) { y[threadIdx.x] = t[threadIdx.x] + shift.by * SIGN; }
__global__ void plain(real* y) { y[threadIdx.x] = 2.0 * threadIdx.x - 0.5; }
)");
  box_.write("é dir/k.toml", R"toml(
source = "k.cu"
options = ["-DSIGN=-1"]
size = { precision = "f64" }
parameters = { B = [32, 64] }
defines = { real = "'double' if precision == 'f64' else 'float'" }
[buffers]
x = { type = "precision", count = 128, fill = "i" }
c = { type = "precision", file = "two.bin", symbol = "factor" }
t = { type = "precision", count = "128 + B", role = "scratch" }
y = { type = "precision", count = 128, role = "output" }
[[launch]]
kernel = "first<B>"
grid = ["128 // B"]
block = ["B"]
shared = "8 * B"
args = ["t", "x"]
[[launch]]
kernel = "second"
grid = [1]
block = [128]
args = ["y", "t", ["i8(0)", "precision(0.5)"]]
[[reference]]
kernel = "plain"
grid = [1]
block = [128]
args = ["y"]
)toml");
  const Tuned tuned = parse_tuned(
      box_.warpfit({"tune", "é dir/k.toml", "--device", "CPU", "--strategy", "Exhaustive", "--format", "json"}));
  EXPECT_EQ(tuned.statuses(), (std::map<std::string, std::string>{{"B=32", "ok"}, {"B=64", "ok"}}))
      << tuned.process.err;
}

class Stopped : public Tune, public ::testing::WithParamInterface<int> {};

TEST_P(Stopped, LosesOnlyTheTrialInFlightAndLeavesNoProcess) {
  write_problem("P = [0, 1, 2]", "y[i] = x[i]; while (P == 2 && *static_cast<volatile float*>(x) < 9) {}");
  const std::unique_ptr<Child> tuner = start_tune("k.toml --strategy exhaustive --jobs 1 --timeout 1h");
  ASSERT_TRUE(eventually([this] { return stored_trials() == 2; }));
  tuner->signal(GetParam());
  EXPECT_EQ(tuner->wait().code, GetParam() == SIGTERM ? 0 : 128 + GetParam());
  EXPECT_TRUE(eventually([this] { return processes_alive() == 0; }));
  EXPECT_EQ(warpfit("query k --format csv").out.find("P=0") != std::string::npos, GetParam() == SIGTERM);

  const Tuned resumed = tune("k.toml --strategy exhaustive --set P=0,1");
  EXPECT_EQ(resumed.trials.size(), 2U);
  EXPECT_EQ(resumed.fresh(), 0);
}

INSTANTIATE_TEST_SUITE_P(BySignal, Stopped, ::testing::Values(SIGINT, SIGKILL, SIGTERM));

TEST_F(Tune, ATimeLimitEndsTheSearchAndKeepsWhatWasFound) {
  write_problem("P = [0, 1]", "y[i] = x[i]; while (P == 1 && *static_cast<volatile float*>(x) < 9) {}");
  const Tuned tuned = tune("k.toml --time-limit 1s --timeout 1h");
  EXPECT_EQ(tuned.best, "P=0") << tuned.process.err;
  EXPECT_EQ(tuned.trials.size(), 1U);
}

TEST_F(Tune, ASecondTunerOnTheDeviceSaysSoAndWaits) {
  write_problem("P = [0, 1]", "y[i] = x[i]; while (P == 1 && *static_cast<volatile float*>(x) < 9) {}");
  const std::unique_ptr<Child> first = start_tune("k.toml --timeout 1h");
  ASSERT_TRUE(eventually([this] {
    return !box_.run({"sh", "-c", "ls warpfit-*.lock && flock -w 1 warpfit-*.lock true || ! ls warpfit-*.lock"}).ok() &&
           stored_trials() == 1;
  }));
  const std::unique_ptr<Child> second =
      start({"sh", "-c", "exec \"$0\" run k.toml --device cpu --set P=0 2> said", build_path("warpfit")});
  EXPECT_TRUE(eventually([this] { return lines_in("said") > 0; }));
  EXPECT_TRUE(contains(box_.read("said"), "another warpfit is timing on cpu"));
  first->signal(SIGINT);
  EXPECT_EQ(second->wait().code, 0);
}

TEST_F(Tune, RefusesMistakesInOptionsBeforeItMakesAStore) {
  box_.copy_problem("scale");
  for (const auto& [options, message] :
       std::map<std::string, std::string>{{"--set BLOKC=32", "did you mean 'BLOCK'?"},
                                          {"--size N=5", "did you mean 'n'?"},
                                          {"--objective max:GBs", "did you mean 'GB/s'?"},
                                          {"--device cdua", "did you mean 'cuda'?"},
                                          {"--budget 0", "at least 1"},
                                          {"--time-limit 1,5s", "such as 90s"}}) {
    const Tuned tuned = tune("scale.toml " + options);
    EXPECT_EQ(tuned.process.exit_code, 2);
    EXPECT_TRUE(contains(tuned.process.err, message));
  }
  EXPECT_FALSE(std::filesystem::exists(box_.path("warpfit.db")));
}

}  // namespace
}  // namespace warpfit::testing
