// Parameters that edit a copy of the source, and the layouts that the checker relies on, through the real program.
#include "tests/source/source_fixture.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* overriding_n = "N = { values = [4, 8], default = 4, overrides = true }";

class Overrides : public KernelSource, public ::testing::WithParamInterface<const char*> {};

// The kernel writes N, so a variant that really has another value is wrong, and by exactly that value.
TEST_P(Overrides, ReachTheKernelAndLeaveTheFileAsItIs) {
  const std::string header = "\xEF\xBB\xBF#pragma once\r\n#define N 4\r\n";
  box_.write("sub/tile.h", header);
  box_.write("outer.h", "#include \"sub/tile.h\"\n");
  box_.write("k.cu", GetParam());
  write_problem(overriding_n);
  EXPECT_THAT(run("--set N=8"), ::testing::ContainsRegex("wrong_result.* 8.* 4"));
  EXPECT_EQ(box_.read("k.cu"), GetParam());
  EXPECT_EQ(box_.read("sub/tile.h"), header);
}

INSTANTIATE_TEST_SUITE_P(
    Definitions, Overrides,
    ::testing::Values("#include <stdint.h>\n#define N (4u) // Four.\n__global__ void k(int* x) { *x = N; }",
                      "#include \"outer.h\"\n__global__ void k(int* x) { *x = N; }",
                      "namespace a { constexpr int M = 1, N{2 * 2}; }\n__global__ void k(int* x) { *x = a::N * a::M; }",
                      "enum { M = 3, N };\n__device__ int f() { return N; }\n__global__ void k(int* x) { *x = f(); }",
                      "void host() { const int N = 5; }\n__global__ void k(int* x) { const int N = 4; *x = N; }",
                      "#define N 9\n__device__ int other() { return N; }\n#undef N\n#define N 4\n"
                      "__global__ void k(int* x) { *x = N; static_assert(N != 9, \"\"); }"));

TEST_F(KernelSource, AnOverrideFollowsTheBranchThatAnotherParameterChooses) {
  box_.write("k.cu", "#if WIDE\n#define N 4 \n#else\n#define N 4\n#endif\n__global__ void k(int* x) { *x = N; }");
  write_problem(std::string(overriding_n) + ", WIDE = [0, 1]");
  EXPECT_THAT(run("--set N=8 --set WIDE=1"), HasSubstr("wrong_result"));
}

TEST_F(KernelSource, AnOverrideOfAnOpenClHeaderReachesTheKernel) {
  if (!has("opencl:")) GTEST_SKIP() << "no OpenCL device";
  source_ = "k.cl";
  box_.write("tile.h", "__constant int N = 4;\n");
  box_.write("k.cl", "#include \"tile.h\"\nkernel void k(global int* x) { *x = N; }");
  write_problem(overriding_n);
  EXPECT_THAT(run("--set N=8", "opencl"), HasSubstr("wrong_result"));
}

TEST_F(KernelSource, AnOverrideOfNothingIsRefused) {
  box_.write("k.cu", "__global__ void k(int* x) { int N = 4; *x = N; }");
  write_problem(overriding_n);
  EXPECT_THAT(run("--set N=8"), HasSubstr("k.toml:2: N has `overrides = true`, but the kernel uses no #define"));
}

TEST_F(KernelSource, ATemplateArgumentWorksWithoutLibclangWhetherOrNotItIsAMacroToo) {
  box_.set_environment("WARPFIT_LIBCLANG", "/no/such/library");
  write_problem("N = [4, 8]", "k<N>");
  for (const char* source : {"template <int N> __global__ void k(int* x) { *x = N; }",
                             "template <int M> __global__ void k(int* x) { *x = (M + N) / 2; }"}) {
    box_.write("k.cu", source);
    EXPECT_THAT(run("--set N=8 --compiler host"), ::testing::ContainsRegex("wrong_result.* 8.* 4"));
  }
}

TEST_F(KernelSource, LaunchBoundsTakeThePlaceOfTheKernelsOwn) {
  if (!has("nvrtc")) GTEST_SKIP() << "no NVRTC";
  write_problem("B = { values = [0, 3], launch_bounds = true }", "a::k", "", "grid = [1], block = [32, 2]");
  for (const char* head : {"__global__ void a::k", "__global__ void __launch_bounds__(2 * (128)) a::k",
                           "BOUNDS(512) __global__ void a::k"}) {
    box_.write("k.cu",
               std::string("#define BOUNDS(n) __launch_bounds__(n)\nnamespace a { __global__ void k(int*); }\n") +
                   head + "(int* x) { x[threadIdx.x] = 1; }");
    const ProcessResult listed = warpfit("inspect k.toml --arch sm_90 --set B=3 --show ptx");
    EXPECT_THAT(listed.out, HasSubstr(".maxntid 64")) << listed.err;
    EXPECT_THAT(listed.out, HasSubstr(".minnctapersm 3"));
  }
}

constexpr const char* with_scalars =
    "struct Grid { float dx; int nx; };\n"
    "KERNEL void k(GLOBAL int* x, const int n, struct Grid grid) { *x = x[1] / n + grid.nx * grid.dx; }";
constexpr const char* fixing = "C = { values = [0, 1], fixes = ['n', 'grid.nx', 'grid.dx'] }";
constexpr const char* scalars = ", 'i32(-1234)', { dx = 0.5, nx = 50 }";

TEST_F(KernelSource, FixedArgumentsAreFoldedIntoTheCode) {
  box_.write("k.cu", std::string("#define KERNEL __global__\n#define GLOBAL\n") + with_scalars);
  write_problem(fixing, "k", scalars);
  EXPECT_THAT(run("--set C=1"), HasSubstr("C=1: ok"));
  if (!has("nvrtc")) return;
  EXPECT_THAT(warpfit("inspect k.toml --arch sm_90 --set C=0 --show ptx").out, HasSubstr("div."));
  EXPECT_THAT(warpfit("inspect k.toml --arch sm_90 --set C=1 --show ptx").out,
              ::testing::AllOf(HasSubstr(".entry"), Not(HasSubstr("div."))));
}

TEST_F(KernelSource, FixedArgumentsVerifyInOpenCl) {
  if (!has("opencl:")) GTEST_SKIP() << "no OpenCL device";
  source_ = "k.cl";
  box_.write("k.cl", std::string("#define KERNEL kernel\n#define GLOBAL global\n") + with_scalars);
  write_problem(fixing, "k", scalars);
  EXPECT_THAT(run("--set C=1", "opencl"), HasSubstr("C=1: ok"));
}

TEST_F(KernelSource, AFixedArgumentThatIsNoneIsNamed) {
  box_.write("k.cu", std::string("#define KERNEL __global__\n#define GLOBAL\n") + with_scalars);
  write_problem("C = { values = [0, 1], fixes = ['grid.ny'] }", "k", scalars);
  EXPECT_THAT(run("--set C=1"), HasSubstr("unknown scalar argument 'grid.ny'; did you mean"));
}

class Layouts : public KernelSource {
 protected:
  // The last field of the last element is wrong where BUG is 1. It lies in the padding of the wider layout.
  void write_kernel(const std::string& condition) const {
    box_.write("k.cu", "#if " + condition + R"(
      #define ALIGNED __align__(16)
      #else
      #define ALIGNED
      #endif
      struct ALIGNED Vec { float x, y, z; };
      struct Body { float mass; Vec position; float charge; };
      __global__ void k(Body* x) { x[threadIdx.x] = {1, {1, 2, 3}, BUG && threadIdx.x == 31 ? 99.0f : 1.0f}; })");
    box_.write("k.toml",
               "source = 'k.cu'\nparameters = { BUG = [0, 1] }\nbuffers = { x = { type = 'Body', count = 32, role = "
               "'output' } }\n"
               "launch = [{ kernel = 'k', grid = [1], block = [32], args = ['x'] }]\n");
  }
};

TEST_F(Layouts, FollowTheMacrosOfTheCompilerInUse) {
  write_kernel("defined(__CUDACC__)");
  EXPECT_THAT(run("--set BUG=0 --compiler host"), HasSubstr("BUG=0: ok"));
  EXPECT_THAT(run("--set BUG=1 --compiler host"), HasSubstr("wrong_result"));
  if (!has("nvrtc")) return;
  write_kernel("!defined(__CUDACC_RTC__)");
  EXPECT_THAT(run("--set BUG=1 --compiler nvrtc"), HasSubstr("wrong_result"));
}

TEST_F(Layouts, ThatStillDifferAreRefused) {
  write_kernel("defined(__NVPTX__)");
  EXPECT_THAT(run("--set BUG=1 --compiler host"), HasSubstr("this compiler lays out Body otherwise than libclang"));
}

}  // namespace
}  // namespace warpfit::testing
