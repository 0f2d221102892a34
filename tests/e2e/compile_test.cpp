// The user's own source through the real program: which compiler builds it, whether its parameters take effect, and
// which files its results depend on.
#include <gmock/gmock.h>

#include "tests/e2e/tuning.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class OwnSource : public Tuning {
 protected:
  // The kernel `k` writes VALUE, which `prologue` provides.
  void write_kernel(const std::string& prologue, const std::string& keys = "", const std::string& kernel = "k") const {
    box_.write("k.cu", prologue + "\n__global__ void k(int* x) { *x = VALUE; }\n");
    write_problem_for("k.cu", keys, kernel);
  }

  void write_problem_for(const std::string& source, const std::string& keys, const std::string& kernel = "k") const {
    box_.write("k.toml",
               "source = '" + source + "'\n" + keys +
                   "\nparameters = { V = [1, 2] }\nbuffers = { x = { type = 'i32', count = 1, role = 'output' } }\n"
                   "launch = [{ kernel = '" +
                   kernel + "', grid = [1], block = [1], args = ['x'] }]\n");
  }

  bool has_nvidia_compilers() const {
    return find_program("nvcc") && warpfit("devices").out.find("nvrtc") != std::string::npos;
  }

  bool is_stale() const {
    return warpfit("query k.toml --format json").out.find("\"stale\": true") != std::string::npos;
  }
};

TEST_F(OwnSource, AWholeProgramIsTunedWithNvccAndEveryCommandAgrees) {
  if (!has_nvidia_compilers()) GTEST_SKIP() << "no nvcc";
  box_.copy_problem("whole_program");
  const std::string line = "solver.toml --set ITEMS=2 --size n=100 --size n=200 --jobs 1";
  const Tuned first = tune(line);
  ASSERT_EQ(first.process.exit_code, 0) << first.process.err;
  const std::string& notices = first.process.err;
  EXPECT_THAT(notices, HasSubstr("using nvcc"));
  EXPECT_EQ(notices.find("using nvcc"), notices.rfind("using nvcc"));
  EXPECT_THAT(first.statuses(), ::testing::Each(::testing::Pair(::testing::_, "ok")));
  EXPECT_THAT(warpfit("query solver.toml --size n=100 --format json").out, HasSubstr("\"compiler\": \"nvcc "));
  EXPECT_EQ(tune("solver.toml --set ITEMS=2 --size n=100 --compiler nvcc").fresh(), 0);
  const ProcessResult checked = warpfit("check solver.toml --size n=100 --tolerance 100000");
  EXPECT_EQ(checked.exit_code, 0) << checked.out << checked.err;
}

TEST_F(OwnSource, WhereNoCompilerWorksTheErrorIsTheRealOne) {
  if (!has_nvidia_compilers()) GTEST_SKIP() << "no nvcc";
  write_kernel("#include <unistd.h>\n#define VALUE misspelt");
  const ProcessResult result = warpfit("inspect k.toml --arch sm_90");
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.err, HasSubstr("k.cu(3): error: identifier \"misspelt\""));
  EXPECT_THAT(result.err, Not(HasSubstr("unistd")));
}

TEST_F(OwnSource, TheFilesCompilerIsUsedUnlessTheCommandNamesAnother) {
  if (!has_nvidia_compilers()) GTEST_SKIP() << "no nvcc";
  write_kernel("#define VALUE 1", "compiler = 'nvcc'");
  EXPECT_THAT(warpfit("inspect k.toml --arch sm_90").err, HasSubstr("with nvcc"));
  EXPECT_THAT(warpfit("inspect k.toml --arch sm_90 --compiler nvrtc").err, HasSubstr("with nvrtc"));
  write_kernel("#define VALUE 1", "compiler = 'nvc'");
  EXPECT_THAT(warpfit("inspect k.toml --arch sm_90").err, HasSubstr("did you mean 'nvcc'"));
}

TEST_F(OwnSource, AManagedVariableCanBeSet) {
  if (!has_nvidia_compilers()) GTEST_SKIP() << "no nvcc";
  write_kernel("__device__ __managed__ int gain;\n#define VALUE (gain == 3 ? 0 : V)",
               "variables = { gain = 'i32(3)' }");
  for (const std::string compiler : {"nvrtc", "nvcc"})
    EXPECT_EQ(tune("k.toml --compiler " + compiler).statuses()["V=2"], "ok") << compiler;
}

TEST_F(OwnSource, FlagsFromTheEnvironmentMakeAnotherCompiler) {
  if (!has_nvidia_compilers()) GTEST_SKIP() << "no nvcc";
  write_kernel("#ifndef VALUE\n#define VALUE (0 * V)\n#endif");
  EXPECT_EQ(tune("k.toml --compiler nvcc").statuses()["V=2"], "ok");
  box_.set_environment("NVCC_APPEND_FLAGS", "-DVALUE=V");
  EXPECT_EQ(tune("k.toml --compiler nvcc").statuses()["V=2"], "wrong_result");
}

TEST_F(OwnSource, HostCodeOnAmdGoesToHipcc) {
  if (!find_program("hipcc") || warpfit("devices").out.find("hiprtc") == std::string::npos) GTEST_SKIP() << "no hipcc";
  write_kernel("#include <iostream>\n#define VALUE V\nvoid f(int* p) { hipFree(p); cudaFree(p); std::cout << p; }");
  const ProcessResult result = warpfit("inspect k.toml --arch gfx90a");
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("using hipcc"));
}

TEST_F(OwnSource, AnUndefinedFunctionIsNamed) {
  write_kernel("__device__ int elsewhere(float);\n#define VALUE elsewhere(V)");
  EXPECT_THAT(warpfit("run k.toml --device cpu --compiler host").err, HasSubstr("elsewhere(float)"));
  if (!has_nvidia_compilers()) return;
  for (const std::string target : {"inspect k.toml --arch sm_90", "run k.toml --device cpu"})
    EXPECT_THAT(warpfit(target + " --compiler nvrtc").err, HasSubstr("undefined symbol elsewhere(float)"));
}

TEST_F(OwnSource, ARedefinedParameterIsRefusedAtItsLine) {
  // The value is the default's own, so no compiler would warn of it.
  box_.write("outer.h", "#include \"sub/inner.h\"\n");
  box_.write("sub/inner.h", "\n#if !defined(V) || 1\n#define V 1\n#endif\n");
  for (const auto& [prologue, place] : {std::pair{"#define V 1", "k.cu:1: "},
                                        {"#include \"outer.h\"", "inner.h:3: "},
                                        {"#undef V\n#ifndef V\n#define V 1\n#endif", "k.cu:1: "}}) {
    write_kernel(prologue + std::string("\n#define VALUE V"));
    const ProcessResult result = warpfit("tune k.toml --device cpu --compiler host");
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.err, HasSubstr(place));
    EXPECT_THAT(result.err, HasSubstr("#ifndef V"));
  }
  EXPECT_EQ(stored_trials(), 0);
}

TEST_F(OwnSource, ADefinitionThatTheCompilerSkipsIsNoRedefinition) {
  write_kernel("#ifndef V\n#define V 3\n#endif\n#if V < 1\n#define V 4\n#endif\nconst int VALUE = V;\n#undef V");
  const ProcessResult result = warpfit("run k.toml --device cpu --samples 1");
  EXPECT_EQ(result.exit_code, 0) << result.err;
}

TEST_F(OwnSource, AParameterMayShareItsNameWithTheKernelsTemplateParameter) {
  write_kernel("#define VALUE V\ntemplate <class T,\n int V = 7>", "", "k<int, V>");
  // The variants write different values, which shows that each was given its own.
  EXPECT_THAT(tune("k.toml").statuses(),
              ::testing::ElementsAre(::testing::Pair("V=1", "ok"), ::testing::Pair("V=2", "wrong_result")));
}

TEST_F(OwnSource, AnyOtherClashNamesTheParameter) {
  box_.write("lib.h", "\nstruct Cell { int V; };\n");
  write_kernel("#include \"lib.h\"\n#define VALUE V");
  EXPECT_THAT(warpfit("run k.toml --device cpu --compiler host").err, HasSubstr("lib.h:2: error: the parameter V "));
  box_.write("lib.h", "struct Cell;\n#include <sys/time.h>\n");
  write_kernel("#include \"lib.h\"\n#define VALUE tz_dsttime", "defines = { tz_dsttime = '1' }");
  EXPECT_THAT(warpfit("run k.toml --device cpu --compiler host").err, HasSubstr("error: the define tz_dsttime "));
  write_kernel("const int VALUE = V + misspelt;");
  EXPECT_THAT(warpfit("run k.toml --device cpu --compiler host").err, Not(HasSubstr("the parameter")));
}

struct HeaderRoute {
  const char* name;
  const char* include;
  const char* keys = "";
};

class HeaderRoutes : public OwnSource, public ::testing::WithParamInterface<HeaderRoute> {};

TEST_P(HeaderRoutes, AnEditMakesTheProfileStaleAndMissesTheCache) {
  if (std::string(GetParam().name) == "cpath") box_.set_environment("CPATH", box_.path("inc"));
  box_.write("inc/f1.h", "#define VALUE 1\n");
  box_.write("inc/f2.h", "#define VALUE 1\n");
  write_kernel(std::string("#define QUOTE(x) #x\n#define STR(x) QUOTE(x)\n") + GetParam().include, GetParam().keys);
  ASSERT_EQ(tune("k.toml --set V=2 --compiler host").process.exit_code, 0);
  EXPECT_FALSE(is_stale());
  box_.write("inc/f2.h", "#error edited\n");
  EXPECT_TRUE(is_stale());
  EXPECT_THAT(warpfit("run k.toml --device cpu --set V=2 --compiler host").err, HasSubstr("edited"));
}

INSTANTIATE_TEST_SUITE_P(
    Routes, HeaderRoutes,
    ::testing::Values(HeaderRoute{"stringified", "#include STR(inc/f2.h)"},
                      HeaderRoute{"pasted", "#define P(v) inc/f##v.h\n#define N(v) P(v)\n#include STR(N(V))"},
                      HeaderRoute{"option", "#include <f2.h>", "options = ['--include-path=inc']"},
                      HeaderRoute{"forced", "", "options = ['-isystem', 'inc', '-include', 'f2.h']"},
                      HeaderRoute{"cpath", "#include <f2.h>"}, HeaderRoute{"continued", "#include \\\n <inc//f2.h>"}),
    [](const auto& route) { return route.param.name; });

TEST_F(OwnSource, AFileThatOnlyTheCompilerFindsFailsTheCompileUntilItIsListed) {
  box_.write("inc/f.h", "#define VALUE 1\n");
  const std::string prologue =
      "#define QUOTE(x) #x\n#define STR(x) QUOTE(x)\n#define DIR inc\n"
      "#if defined(WARPFIT_CPU) || defined(__CUDACC_RTC__)\n#include STR(DIR/f.h)\n#endif";
  write_kernel(prologue);
  EXPECT_THAT(warpfit("run k.toml --device cpu --compiler host").err, HasSubstr("inc/f.h, which is not tracked"));
  if (has_nvidia_compilers()) {
    EXPECT_THAT(warpfit("inspect k.toml --arch sm_90 --compiler nvrtc").err,
                HasSubstr("inc/f.h, which is not tracked"));
  }
  write_kernel(prologue, "inputs = ['inc/f.h']");
  EXPECT_EQ(warpfit("run k.toml --device cpu --samples 1").exit_code, 0);
}

TEST_F(OwnSource, AScriptThatChangesInMidRunStopsTheRun) {
  box_.write("run.sh", "echo t=1\n[ \"$1\" = 2 ] && echo '# edited' >> run.sh\nexit 0\n");
  box_.write("p.toml", "parameters = { V = [1, 2] }\n[command]\nrun = ['sh', 'run.sh', '{V}']\ntime = 't=([0-9]+)'\n");
  const ProcessResult result = warpfit("tune p.toml --device cpu --samples 1");
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.err, HasSubstr("run.sh changed during the run"));
  EXPECT_EQ(stored_trials(), 1);
}

TEST_F(OwnSource, OpenClGivesTheSameVerdictsWithOneContext) {
  if (warpfit("devices").out.find("opencl:0") == std::string::npos) GTEST_SKIP() << "no OpenCL device";
  box_.set_environment("WARPFIT_OPENCL_ONE_CONTEXT", "1");
  box_.write("value.h", "#if V == 1\n#define VALUE 1\n#endif\n");
  box_.write("k.cl", "#include \"value.h\"\n__kernel void k(__global int* x) { *x = VALUE; }\n");
  write_problem_for("k.cl", "");
  const Tuned tuned = parse_tuned(warpfit("tune k.toml --format json"));
  EXPECT_THAT(tuned.statuses(),
              ::testing::ElementsAre(::testing::Pair("V=1", "ok"), ::testing::Pair("V=2", "compile_error")));
  EXPECT_THAT(tuned.process.out, HasSubstr("k.cl:2"));
}

}  // namespace
}  // namespace warpfit::testing
