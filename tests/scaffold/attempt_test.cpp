// What trial runs settle. Each kernel hides something from the reading of its source.
#include "scaffold/attempt.hpp"

#include "measure/probe.hpp"
#include "scaffold/sketch_problem.hpp"
#include "tests/scaffold/drafting.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::scaffold {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// No formula can be read through it.
constexpr const char* hiding = "__device__ int hide(int v) { return __float_as_int(__int_as_float(v)); }\n";

class Trying : public DraftingTest {
 protected:
  std::string draft(const std::string& source, const std::string& file = "k.cu") {
    TrialRunner runner(language_of({file}), environment_);
    const Attempt attempt = best_attempt(read(source, "", file, runner.device()), runner);
    doubt_ = attempt.doubt();
    builds_ = runner.builds();
    return text_of(problem_of(attempt.sized, attempt.run.fault.empty() ? &attempt.run : nullptr));
  }

  Environment environment_{.worker = {.program = testing::build_path("warpfit")}, .notice = [](const std::string&) {}};
  std::string doubt_;
  std::size_t builds_ = 0;
};

TEST_F(Trying, FindsAHiddenGuardTheCountsAndTheRolesWithOneBuild) {
  const std::string text = draft(hiding + std::string(R"(
    __global__ void k(float* sums, float* table, int rows, int cols) {
      extern __shared__ float lanes[];
      const int row = hide(blockIdx.x * blockDim.x + threadIdx.x) / 32;
      if (row >= rows) return;
      lanes[hide(threadIdx.x)] = 0;
      for (int c = threadIdx.x % 32; c < cols; c += 32) lanes[hide(threadIdx.x)] += table[row * cols + c];
      if (threadIdx.x % 32 == 0) sums[row] = lanes[hide(threadIdx.x)];
    })"));
  EXPECT_THAT(text, AllOf(HasSubstr(R"-(grid = ["ceil_div(rows, 8)"])-"), HasSubstr("shared = 1024\n"),
                          HasSubstr(R"(sums = { type = "f32", count = "rows", role = "output" })"),
                          HasSubstr(R"(table = { type = "f32", count = "cols * rows", fill = "random" })")));
  EXPECT_EQ(doubt_, "");
  EXPECT_EQ(builds_, 1);
}

TEST_F(Trying, FindsTheBlockThatFillsATile) {
  const std::string text = draft(R"(
    __global__ void k(const float* in, float* out, int pitch) {
      __shared__ float tile[32][32];
      const int at = pitch * (32 * blockIdx.y + threadIdx.y) + 32 * blockIdx.x + threadIdx.x;
      for (int r = 0; r < 32; r += 8) tile[threadIdx.y + r][threadIdx.x] = in[at + r * pitch];
      __syncthreads();
      for (int r = 0; r < 32; r += 8) out[at + r * pitch] = tile[threadIdx.x][threadIdx.y + r];
    })");
  EXPECT_THAT(text, AllOf(HasSubstr("block = [32, 8]"), ContainsRegex("grid = ..ceil_div.pitch, 32.[^\n]*FILL IN")));
  EXPECT_EQ(doubt_, "");
}

TEST_F(Trying, DoesNotTakeAHalosGuardForTheEndOfTheGrid) {
  const std::string text = draft(R"(
    __global__ void k(float* out, const float* in, int n) {
      const int i = blockIdx.x * 64 + threadIdx.x;
      out[i] = in[i] + (i + 64 < n ? in[i + 64] : 0);
    })");
  EXPECT_THAT(text, AllOf(HasSubstr(R"-(grid = ["ceil_div(n, 64)"])-"), HasSubstr("block = [64]")));
}

TEST_F(Trying, MakesAStepSmallAndDoesNotCompareAnErrorFlag) {
  const std::string text = draft(R"(
    __global__ void k(float* y, const float* x, int* failed, int n, int step) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      if (x[i * step] < 0) *failed = i;
      y[i] = x[i * step];
    })");
  EXPECT_THAT(text, AllOf(HasSubstr(R"-("i32(n)", "i32(1)")-"), ContainsRegex("failed = [^\n]*scratch[^\n]*FILL IN")));
}

TEST_F(Trying, ChoosesNumbersThatReachTheMainPath) {
  const std::string text = draft(R"(
    __global__ void k(float* y, const float* x, float least, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = least > 4 ? x[i] : 0;
    })");
  EXPECT_THAT(text, HasSubstr("f32(8)"));
  EXPECT_EQ(doubt_, "");
}

TEST_F(Trying, StopsAGridWhereItWouldRunIntoTheNextRowOfAMeshThatIsCompiledIn) {
  const std::string text = draft(R"(
    __global__ void k(float* out) { out[blockIdx.y * 192 + blockIdx.x * 32 + threadIdx.x] = threadIdx.x; })");
  EXPECT_THAT(text, HasSubstr("grid = [6, "));
  EXPECT_EQ(doubt_, "");
}

TEST_F(Trying, RunsOnlyTheFirstRowsOfAMeshThatIsCompiledInAndTooLarge) {
  draft(R"(
    __global__ void k(float* out, const float* in) {
      const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
      if (x >= 128 || y >= 2048) return;
      out[y * 128 + x] = in[x];
      // No run goes this way, but it makes the whole mesh seem hopeless without one.
      if (in[x] > 5) for (int turn = 0; turn < 65536; ++turn) out[y * 128 + x] += turn;
    })");
  EXPECT_EQ(doubt_, "");
  EXPECT_EQ(size("n_y"), 2048);
  EXPECT_LT(cpu_size("n_y"), 2048);
}

TEST_F(Trying, OneWriteThatABlockSharesDoesNotHideTheWorkOfOtherBlocks) {
  const std::string text = draft(R"(
    __global__ void k(float* out, const float* scale, int cols) {
      const int col = blockIdx.x * blockDim.x + threadIdx.x;
      if (col == 0) out[blockIdx.y * cols] = 0;
      if (col > 0 && col < cols) out[blockIdx.y * cols + col] = col * scale[blockIdx.y];
    })");
  EXPECT_THAT(text, ContainsRegex("grid = ..ceil_div.cols, 256"));
  EXPECT_EQ(doubt_, "");
}

TEST_F(Trying, DoubtsAnOpenClDraftWhoseBlocksOverwriteEachOther) {
  if (probe_backend("opencl", environment_.worker).devices.empty()) GTEST_SKIP() << "there is no OpenCL device";
  draft(R"(
    kernel void k(global float* out, int n) {
      if (get_global_id(0) < n) out[get_global_id(0) % 32] = get_global_id(0);
    })",
        "k.cl");
  EXPECT_THAT(doubt_, HasSubstr("several blocks write the same elements of out"));
}

TEST_F(Trying, DoubtsALaunchThatItCannotMakeWork) {
  draft("__global__ void k(float* y, const float* x) { y[threadIdx.x] = x[threadIdx.x]; }");
  EXPECT_EQ(doubt_, "only one block does any work");
  draft(R"(__global__ void k(float* y, const float* const* x, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[0][i]; })");
  EXPECT_THAT(doubt_, HasSubstr("out-of-bounds read"));
}

TEST_F(Trying, ChecksAnOpenClDraftByWhatChanges) {
  if (probe_backend("opencl", environment_.worker).devices.empty()) GTEST_SKIP() << "there is no OpenCL device";
  const std::string hidden = draft(R"(
    kernel void k(global float* out, int across, int down) {
      const int i = as_int(as_float((int)get_global_id(0)));
      if (i < across * down) out[i] = i;
    })",
                                   "k.cl");
  EXPECT_THAT(hidden,
              AllOf(HasSubstr(R"-(grid = ["ceil_div(across * down, 256)"])-"), Not(HasSubstr("since no guard"))));
}

}  // namespace
}  // namespace warpfit::scaffold
