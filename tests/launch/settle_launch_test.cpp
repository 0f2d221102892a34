// Small kernels of each kind, settled on the cpu device.
#include "launch/settle_launch.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <set>

#include "core/space.hpp"
#include "launch/expression_text.hpp"
#include "measure/probe.hpp"
#include "problem_file/problem_file.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "tests/support/paths.hpp"
#include "tune/checker.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr const char* floats_to_floats = R"(
x = { type = "f32", count = "n" }
y = { type = "f32", count = "n", role = "output" }
)";

struct GivenKernel {
  std::string code;  // Of a kernel k(x, y, n), unless `args` says otherwise.
  int n = 1000;
  std::string grid = R"x("ceil_div(n, 64)")x";
  std::string block = "64";
  std::string buffers = floats_to_floats;
  std::string args = R"x("x", "y", "i32(n)")x";
  std::string shared = "0";
  std::string defines;
  std::vector<Expression> threads = {Expression("n")};
};

class SettleLaunch : public ::testing::Test {
 protected:
  void SetUp() override {
    // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs yet.
    setenv("WARPFIT_LOCKS", folder_.path().c_str(), 1);
    setenv("WARPFIT_CACHE", testing::build_path("tests/launch/cache").c_str(), 1);
    // NOLINTEND(concurrency-mt-unsafe)
    const Probe probe = probe_backend("cpu", environment_.worker);
    if (probe.devices.empty()) GTEST_SKIP() << probe.reason;
    device_ = probe.devices.front();
  }

  LaunchRequest request_for(const GivenKernel& given) const {
    write_file_atomically(folder_ / "k.cu", given.code);
    write_file_atomically(folder_ / "k.toml",
                          "source = \"k.cu\"\n[size]\nn = " + std::to_string(given.n) +
                              "\n[parameters]\nUNUSED = [1]\n[defines]\n" + given.defines + "\n[buffers]" +
                              given.buffers + "[[launch]]\nkernel = \"k\"\ngrid = [" + given.grid + "]\nblock = [" +
                              given.block + "]\nshared = " + given.shared + "\nargs = [" + given.args + "]\n");
    LaunchRequest request{
        .problem = read_problem_file(folder_ / "k.toml"), .threads = given.threads, .device = device_};
    request.problem.space = {};
    return request;
  }

  // The result is read back from its file, as a user would have it.
  void settle_request(const LaunchRequest& request) {
    const SettledLaunch settled = settle_launch(request, environment_);
    notices_ = settled.notices;
    text_ = problem_file_text(settled.problem, settled.comments);
    write_file_atomically(folder_ / "k.toml", text_);
    problem_ = read_problem_file(folder_ / "k.toml");
  }
  void settle(const GivenKernel& given) { settle_request(request_for(given)); }

  const KernelSpec& kernel() const { return std::get<KernelSpec>(problem_.body); }
  std::string grid() const { return kernel().launches.front().grid.front().text(); }

  std::vector<Configuration> configurations() const {
    const Space space(problem_.space, constants_of(make_instance(problem_, device_, {})));
    std::vector<Configuration> all;
    space.for_each([&](const Point& point) {
      // Launch bounds mean nothing on this device, and would each be compiled.
      const Configuration config = space.configuration(point);
      if (const Value* bounds = config.find("MIN_BLOCKS"); bounds == nullptr || *bounds == Value(0))
        all.push_back(config);
      return true;
    });
    return all;
  }

  std::set<std::int64_t> values_of(const std::string& name) const {
    std::set<std::int64_t> values;
    for (const Configuration& config : configurations()) values.insert(config.at(name).as_int());
    return values;
  }

  void expect_all_verify() const {
    const std::vector<Configuration> all = configurations();
    const std::vector<Outcome> outcomes = Checker(problem_, device_, {}, {}, environment_).verify(all);
    for (std::size_t i = 0; i < all.size(); ++i) {
      EXPECT_TRUE(outcomes[i].ok()) << all[i].text() << ": " << outcomes[i].message << "\n" << text_;
    }
  }

  TemporaryFolder folder_;
  Environment environment_{.worker = {.program = testing::build_path("warpfit")}, .notice = [](const std::string&) {}};
  DeviceInfo device_;
  Problem problem_;
  std::string text_;
  std::vector<std::string> notices_;
};

constexpr const char* guarded = R"(
__global__ void k(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 2 * x[i];
})";

TEST_F(SettleLaunch, AKernelWithAGuardGetsTheSameThreadsRoundedUp) {
  settle({guarded});
  EXPECT_EQ(grid(), "ceil_div(n, BLOCK)");
  EXPECT_THAT(values_of("BLOCK"), ElementsAre(32, 64, 128, 256, 512, 1024));
  EXPECT_THAT(notices_, IsEmpty());
  expect_all_verify();
}

TEST_F(SettleLaunch, AGuessOfFewerThreadsIsTakenOnlyIfItIsExact) {
  for (const auto& [guess, expected] :
       {std::pair("n", "ceil_div(n, BLOCK)"), std::pair("n - 2", "ceil_div(1024, BLOCK)")}) {
    LaunchRequest request = request_for({.code = guarded, .grid = "16", .threads = {Expression("1024")}});
    request.guessed_threads = {Expression(guess)};
    settle_request(request);
    EXPECT_EQ(grid(), expected);
  }
}

TEST_F(SettleLaunch, ADeadlineStopsTheOffersButNotTheBlock) {
  LaunchRequest request = request_for({std::string("#define STEP 2\n") + guarded});
  request.offers = {{.name = "STEP", .values = {2, 4}, .default_value = 2, .overrides = true}};
  request.deadline = std::chrono::steady_clock::now();
  settle_request(request);
  EXPECT_THAT(values_of("BLOCK"), Contains(1024));
  EXPECT_THAT(problem_.space.names(), ElementsAre("BLOCK"));
  EXPECT_THAT(notices_, Contains(HasSubstr("no time")));
}

TEST_F(SettleLaunch, AKernelWithNoGuardGetsOnlyBlocksThatDivideItsThreads) {
  settle({.code = "__global__ void k(const float* x, float* y, int n) {"
                  "  int i = blockIdx.x * blockDim.x + threadIdx.x; y[i] = 2 * x[i]; }",
          .n = 640});
  EXPECT_THAT(values_of("BLOCK"), ::testing::IsSupersetOf({32, 64, 128}));
  for (const std::int64_t block : values_of("BLOCK")) EXPECT_EQ(640 % block, 0);
  expect_all_verify();
}

TEST_F(SettleLaunch, ABlockForEachRowKeepsItsGrid) {
  settle({.code = "__global__ void k(const float* x, float* y, int n) { if (blockIdx.x < 10)"
                  "  for (int c = threadIdx.x; c < 100; c += blockDim.x) y[blockIdx.x * 100 + c] = x[c]; }",
          .grid = "10",
          .threads = {}});
  EXPECT_EQ(grid(), "10");
  EXPECT_THAT(values_of("BLOCK"), Contains(1024));
  expect_all_verify();
}

TEST_F(SettleLaunch, PartialSumsOfAGridStrideLoopAreResizedWithAnyGrid) {
  settle({.code = R"(
__global__ void k(const float* x, float* y, int n) {
  extern __shared__ float pot[];
  float mine = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) mine += x[i] * x[i];
  pot[threadIdx.x] = mine;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) pot[threadIdx.x] += pot[threadIdx.x + half];
  }
  if (threadIdx.x == 0) y[blockIdx.x] = pot[0];
})",
          .grid = "4",
          .buffers = "\nx = { type = \"f32\", count = \"n\" }\ny = { type = \"f32\", count = 4, role = \"output\" }\n",
          .shared = "256",
          .threads = {}});
  EXPECT_EQ(grid(), "GRID");
  EXPECT_THAT(text_, HasSubstr(R"(count = "GRID", role = "output", combine = "sum")"));
  EXPECT_THAT(text_, HasSubstr("max(256, 4 * BLOCK)"));
  EXPECT_TRUE(Checker(problem_, device_, {}, {}, environment_).verify(Configuration{{"BLOCK", 256}, {"GRID", 3}}).ok());
}

TEST_F(SettleLaunch, AMinimumThatLiesInTheFirstBlockDoesNotLetTheGridShrink) {
  settle({.code = R"(
__global__ void k(const float* x, float* y, int n) {
  __shared__ float pot[1024];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  pot[threadIdx.x] = i < n ? x[i] + 4 * i : 1e9f;
  __syncthreads();
  float least = 1e9f;
  for (int t = 0; t < blockDim.x && threadIdx.x == 0; ++t) least = fminf(least, pot[t]);
  if (threadIdx.x == 0 && blockIdx.x < gridDim.x) y[blockIdx.x] = least;
})",
          .buffers = "\nx = { type = \"f32\", count = \"n\" }\n"
                     "y = { type = \"f32\", count = \"ceil_div(n, 64)\", role = \"output\" }\n"});
  EXPECT_THAT(text_, HasSubstr(R"(combine = "min")"));
  ASSERT_THAT(values_of("BLOCK"), Contains(32));
  for (const Configuration& config : configurations()) {
    const Value blocks = Expression(grid()).evaluate(config.with({{"n", 1000}}));
    EXPECT_GE(blocks.as_int() * config.at("BLOCK").as_int(), 1000) << config.text();
  }
}

TEST_F(SettleLaunch, APartialSumThatIsZeroBeforeAndAfterIsCombinedWithTheOthers) {
  const auto save = [this](const std::string& name, const std::vector<float>& values) {
    write_file_atomically(folder_ / name,
                          {reinterpret_cast<const char*>(values.data()), sizeof(float) * values.size()});
  };
  save("ones.bin", std::vector<float>(256, 1));
  save("rest.bin", std::vector<float>(256, 0));
  save("none.bin", std::vector<float>(4, 0));
  save("sums.bin", std::vector<float>(4, 64));
  settle({.code = R"(
__global__ void k(const float* mass, const float* speed, float* masses, float* motion) {
  float a = 0, b = 0;
  for (int t = 0, i = blockIdx.x * blockDim.x; t < blockDim.x && threadIdx.x == 0; ++t, ++i) {
    a += mass[i];
    b += speed[i];
  }
  if (threadIdx.x == 0) masses[blockIdx.x] = a, motion[blockIdx.x] = b;
})",
          .n = 256,
          .buffers = R"(
mass = { type = "f32", file = "ones.bin" }
speed = { type = "f32", file = "rest.bin" }
masses = { type = "f32", file = "none.bin", role = "inout", expected = "sums.bin" }
motion = { type = "f32", file = "none.bin", role = "inout", expected = "none.bin" }
)",
          .args = R"("mass", "speed", "masses", "motion")"});
  EXPECT_THAT(text_, ::testing::ContainsRegex("motion = [^\n]*combine = .sum."));
  EXPECT_THAT(values_of("BLOCK"), Contains(256));
}

TEST_F(SettleLaunch, MacrosThatStateTheBlockMoveWithIt) {
  settle({.code = R"(
__global__ void k(const float* x, float* y, int n) {
  __shared__ float pot[WIDTH];
  int i = blockIdx.x * WIDTH + threadIdx.x;
  pot[threadIdx.x] = i < n ? x[i] : 9;
  for (int half = HALF; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) pot[threadIdx.x] = fminf(pot[threadIdx.x], pot[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) y[blockIdx.x] = pot[0];
})",
          .buffers = "\nx = { type = \"f32\", count = \"n\" }\n"
                     "y = { type = \"f32\", count = \"ceil_div(n, 64)\", role = \"output\" }\n",
          .defines = "WIDTH = 64\nHALF = 32"});
  EXPECT_THAT(text_, HasSubstr(R"(WIDTH = "BLOCK")"));
  EXPECT_THAT(text_, HasSubstr(R"(HALF = "BLOCK // 2")"));
  EXPECT_THAT(text_, HasSubstr(R"(combine = "min")"));
  EXPECT_THAT(values_of("BLOCK"), Contains(1024));
}

std::string with_shared_array_of(int floats) {
  return R"(
__global__ void k(const float* x, float* y, int n) {
  __shared__ float tile[)" +
         std::to_string(floats) + R"(];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = i < n ? x[i] : 0;
  __syncthreads();
  if (i < n) y[i] = tile[threadIdx.x ^ 1];
})";
}

TEST_F(SettleLaunch, AFixedSharedArrayGetsNoLargerBlock) {
  settle({with_shared_array_of(64)});
  EXPECT_THAT(values_of("BLOCK"), ElementsAre(32, 64));
}

TEST_F(SettleLaunch, AFixedSharedArrayGetsTheLargerBlocksThatStayInItsBoundsAsPtx) {
  if (!find_program("nvcc")) GTEST_SKIP() << "nvcc is not installed";
  LaunchRequest request = request_for({with_shared_array_of(256)});
  std::get<KernelSpec>(request.problem.body).compiler = "nvcc";
  settle_request(request);
  EXPECT_THAT(values_of("BLOCK"), ElementsAre(32, 64, 128, 256));
}

TEST_F(SettleLaunch, ItemsForEachThreadDivideTheGrid) {
  settle({.code = R"(
#define ITEMS 4
__global__ void k(const float* x, float* y, int n) {
  float mine[ITEMS];
  int first = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS;
  for (int j = 0; j < ITEMS; ++j) mine[j] = first + j < n ? x[first + j] : 0;
  for (int j = 0; j < ITEMS; ++j) if (first + j < n) y[first + j] = 2 * mine[j];
})",
          .grid = R"x("ceil_div(n, 256)")x",
          .threads = {Expression("ceil_div(n, 4)")}});
  EXPECT_EQ(grid(), "ceil_div(n, ITEMS * BLOCK)");
  EXPECT_THAT(values_of("ITEMS"), ElementsAre(1, 2, 4, 8, 16));
}

TEST_F(SettleLaunch, AReductionKeepsItsSharedMemoryForEachThreadWhenItHasFewerItems) {
  LaunchRequest request = request_for({.code = R"(
#define ITEMS 4
__global__ void k(const float* x, float* y, int n) {
  extern __shared__ float pot[];
  int first = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS;
  pot[threadIdx.x] = 0;
  for (int j = 0; j < ITEMS; ++j) if (first + j < n) pot[threadIdx.x] += x[first + j] * x[first + j];
  __syncthreads();
  float sum = 0;
  for (int t = 0; t < blockDim.x && threadIdx.x == 0; ++t) sum += pot[t];
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
})",
                                       .grid = R"x("ceil_div(n, 256)")x",
                                       .buffers = R"x(
x = { type = "f32", count = "n" }
y = { type = "f32", count = "ceil_div(n, 256)", role = "output" }
)x",
                                       .shared = "256",
                                       .threads = {Expression("ceil_div(n, 4)")}});
  request.problem.space.parameters = {{.name = "ITEMS", .values = {2, 4}, .default_value = 4, .overrides = true}};
  settle_request(request);
  EXPECT_EQ(grid(), "ceil_div(n, ITEMS * BLOCK)");
  EXPECT_THAT(notices_, IsEmpty());
  expect_all_verify();
}

TEST_F(SettleLaunch, AValueOfTheUsersThatFailsInEveryLaunchStaysWithANotice) {
  LaunchRequest request = request_for({R"(
#define GAIN 2
__global__ void k(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = GAIN * x[i];
})"});
  request.problem.space.parameters = {{.name = "GAIN", .values = {2, 3}, .default_value = 2, .overrides = true}};
  settle_request(request);
  EXPECT_THAT(values_of("GAIN"), ElementsAre(2, 3));
  EXPECT_THAT(notices_, ElementsAre(HasSubstr("no launch was found in which GAIN=3 verifies")));
}

TEST_F(SettleLaunch, SpareThreadsThatOnlyReadPastTheEndAreNotLaunched) {
  settle({.code = R"(
__global__ void k(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float mine = ((const volatile float*)x)[i];
  if (i < n) y[i] = 2 * mine;
})",
          .n = 640});
  EXPECT_THAT(values_of("BLOCK"), Contains(128));
  for (const std::int64_t block : values_of("BLOCK")) EXPECT_EQ(640 % block, 0);
}

TEST_F(SettleLaunch, TheGivenLaunchStaysValidAtASizeForAGpuThatNoBlockDivides) {
  LaunchRequest request =
      request_for({"__global__ void k(const float* x, float* y, int n) {"
                   "  int i = blockIdx.x * blockDim.x + threadIdx.x; y[i] = 2 * x[i]; }"});
  request.problem.cpu_size = {{"n", 640}};
  settle_request(request);
  problem_.cpu_size = {};
  EXPECT_THAT(values_of("BLOCK"), Contains(64));
}

TEST_F(SettleLaunch, ThreadsThatOnlyRepeatEachOthersWorkAreNoParameter) {
  settle({.code = "__global__ void k(const float* x, float* y, int n) {"
                  "  for (int c = threadIdx.x; c < 100; c += blockDim.x) y[blockIdx.y * 100 + c] = x[c]; }",
          .grid = "1, 10",
          .block = "64, 1",
          .threads = {}});
  EXPECT_THAT(problem_.space.names(), AllOf(Contains("BLOCK_X"), Not(Contains("BLOCK_Y"))));
}

TEST_F(SettleLaunch, TilesThatCannotChangeAloneChangeTogetherWithTheBlock) {
  LaunchRequest request = request_for({.code = R"(
#define SIDE 8
__global__ void k(const float* x, float* y, int n) {
  __shared__ float tile[SIDE][SIDE];
  int row = threadIdx.x / SIDE, col = threadIdx.x % SIDE;
  int at = (blockIdx.y * SIDE + row) * 32 + blockIdx.x * SIDE + col;
  tile[row][col] = x[at];
  __syncthreads();
  y[at] = tile[row][col] + tile[row][col ^ 1];
})",
                                       .n = 1024,
                                       .grid = "4, 4",
                                       .block = "64, 1",
                                       .threads = {}});
  const Expression tiles("32 // SIDE");
  request.formula = {.grid = {tiles, tiles}, .block = {Expression("64"), Expression("1")}, .constants = {{"SIDE", 8}}};
  settle_request(request);
  EXPECT_THAT(values_of("SIDE"), ElementsAre(8, 16, 32));
  for (const Configuration& config : configurations()) {
    EXPECT_EQ(config.at("BLOCK_X").as_int(), config.at("SIDE").as_int() * config.at("SIDE").as_int());
  }
  expect_all_verify();
}

TEST_F(SettleLaunch, AConstantThatResizesAVariableIsLeftAlone) {
  settle({.code = R"(
#define HALF 2
__constant__ float taps[2 * HALF];
__global__ void k(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] * taps[i % (2 * HALF)];
})",
          .buffers = floats_to_floats + std::string(R"(taps = { type = "f32", count = 4, symbol = "taps" })") + "\n"});
  EXPECT_THAT(problem_.space.names(), AllOf(Contains("BLOCK"), Not(Contains("HALF"))));
}

TEST_F(SettleLaunch, ABlockWhoseRowsLoadAColumnIsNeverTallerThanItIsWide) {
  settle({.code = R"(
__global__ void k(const float* x, float* y, int n) {
  __shared__ float scale[32];
  if (threadIdx.y == 0 && threadIdx.x < blockDim.y) scale[threadIdx.x] = x[blockIdx.y * blockDim.y + threadIdx.x];
  __syncthreads();
  int at = (blockIdx.y * blockDim.y + threadIdx.y) * 64 + blockIdx.x * blockDim.x + threadIdx.x;
  y[at] = scale[threadIdx.y] * x[at];
})",
          .n = 4096,
          .grid = "2, 8",
          .block = "32, 8",
          .threads = {}});
  EXPECT_THAT(text_, HasSubstr("BLOCK_Y <= BLOCK_X"));
  EXPECT_THAT(values_of("BLOCK_Y"), ::testing::IsSupersetOf({1, 32}));
  expect_all_verify();
}

TEST_F(SettleLaunch, WhereNoRuleHoldsTheBlockIsFixedAndTheNoticeSaysWhy) {
  settle({.code = "__global__ void k(const float* x, float* y, int n) {"
                  "  int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] = x[i] + threadIdx.x; }"});
  EXPECT_THAT(values_of("BLOCK"), ElementsAre(64));
  EXPECT_THAT(notices_, Contains(HasSubstr("the block is fixed, because a block of 32 fails")));
  EXPECT_THAT(text_, Not(HasSubstr("combine")));
}

TEST(ExpressionText, JoinsAsAPersonWould) {
  EXPECT_EQ(settling::product_text({"2", "a + b", "4", "c * d"}), "8 * (a + b) * c * d");
  EXPECT_EQ(settling::undivided_text("ceil_div(a * b, 4)", 4), "a * b");
  EXPECT_EQ(settling::undivided_text("ceil_div(a, 2) + ceil_div(b, 4)", 4), "4 * (ceil_div(a, 2) + ceil_div(b, 4))");
  EXPECT_EQ(settling::choice_by_size({{{"n", 1}}, {{"n", 2}}, {{"n", 3}}}, {"7", "8", "8"}), "7 if n == 1 else 8");
}

}  // namespace
}  // namespace warpfit
