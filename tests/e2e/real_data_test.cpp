// Problems as real codes have them: structs, loops, pointers into buffers, device variables and data for each size.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "frontend/declarations.hpp"
#include "tests/e2e/tuning.hpp"

namespace warpfit::testing {
namespace {

using Statuses = std::map<std::string, std::string>;

class RealData : public Tuning {
 protected:
  // The parameter is an argument, so that one binary serves both variants.
  void write_problem(const std::string& source, const std::string& tables, const std::string& file = "k.cu") const {
    box_.write(file, source);
    box_.write("k.toml", "source = '" + file + "'\n[size]\nn = 100\n[parameters]\nfault = [0, 1]\n" + tables);
  }

  void expect_second_variant_wrong(const std::string& message) const {
    const Tuned tuned = tune("k.toml --jobs 1 --samples 1");
    EXPECT_EQ(tuned.statuses(), (Statuses{{"fault=0", "ok"}, {"fault=1", "wrong_result"}})) << tuned.process.err;
    EXPECT_TRUE(contains(warpfit("query k --trials --format json").out, message));
  }

  template <class T>
  void write_array(const std::string& file, const std::vector<T>& values) const {
    box_.write(file, std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)));
  }
};

class RealTypes : public RealData {
 protected:
  void SetUp() override {
    const auto probe = read_declarations({.source = {"k.cu", "__global__ void k() {}"}, .kernels = {"k"}});
    if (!probe->unavailable.empty()) GTEST_SKIP() << probe->unavailable;
  }
};

TEST_F(RealTypes, AWrongIntegerInAStructIsCaughtAlsoWhereTheBufferIsDeclaredAsFloats) {
  for (const std::string declared : {"type = 'Particle', count = 'n'", "type = 'f64', count = '2 * n'"}) {
    write_problem(R"(struct Particle { double energy; int id; int cell; };
      __global__ void heat(Particle* p, int off) { p[threadIdx.x] = {1.5, int(threadIdx.x) + off, 0x40000000}; })",
                  "[buffers]\np = { role = 'output', " + declared + R"( }
      [[launch]]
      kernel = 'heat'
      grid = [1]
      block = ['n']
      args = ['p', 'i32(fault)'])");
    expect_second_variant_wrong("p[0].id is 1, expected 0");
  }
}

TEST_F(RealTypes, VariablesPointToBuffersAndAreRestoredAndChecked) {
  write_array("total.bin", std::vector<int>{5 + 2 * 7});
  write_problem(R"(struct Settings { char pad; const int* data; int factor; };
    __constant__ Settings settings;
    __device__ int total;
    __global__ void add(int off) { total += settings.factor * settings.data[0] + off; })",
                R"([buffers]
    x = { type = 'i32', count = 'n', fill = 'i' }
    total = { type = 'i32', fill = 5, role = 'inout', symbol = 'total', expected = 'total.bin' }
    [variables]
    settings = { data = 'x + 7', factor = 2 }
    [[launch]]
    kernel = 'add'
    grid = [1]
    block = [1]
    args = ['i32(fault)'])");
  expect_second_variant_wrong("total[0] is 20, expected 19");
}

TEST_F(RealTypes, AnOpenClArgumentIsCheckedBehindItsTypedef) {
  if (!contains(warpfit("devices").out, "opencl:0")) GTEST_SKIP() << "no OpenCL device";
  write_problem("typedef float scalar;\n__kernel void k(__global float* out, scalar gain) { out[0] = gain; }",
                R"([buffers]
    out = { type = 'f32', count = 1, role = 'output' }
    [[launch]]
    kernel = 'k'
    grid = [1]
    block = [1]
    args = ['out', 'f64(fault)'])",
                "k.cl");
  const ProcessResult result = warpfit("run k.toml --device opencl --samples 1");
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_TRUE(contains(result.err, "argument 2 of k is a float of 4 bytes"));
}

TEST_F(RealData, NeighbouringLaunchesShareALoop) {
  // Each turn appends the digits 1 and 2 through a pointer that moves; the turn with an empty grid appends no 2.
  write_array("y.bin", std::vector<int>{12, 12, 1, 0});
  write_problem(R"(__global__ void append(int* y, const int* unused, int digit) {
      if (blockIdx.x == 0 && unused == nullptr) *y = *y * 10 + digit;
    })",
                R"([buffers]
    y = { type = 'i32', fill = 0, role = 'inout', expected = 'y.bin' }
    [[launch]]
    for = 'k in range(3)'
    kernel = 'append'
    grid = [1]
    block = [1]
    args = ['y + k', 'null', 'i32(1)']
    [[launch]]
    for = 'k in range(3)'
    kernel = 'append'
    grid = ['2 - k']
    block = [1]
    args = ['y + k', 'null', 'i32(2 + fault * k)'])");
  expect_second_variant_wrong("y[1] is 13, expected 12");
}

TEST_F(RealData, OpenClTakesAnUnalignedOffsetIntoBuffersThatAreVerifiedOnTheDevice) {
  if (!contains(warpfit("devices").out, "opencl:0")) GTEST_SKIP() << "no OpenCL device";
  write_problem(R"(__kernel void k(__global float* y, __global const float* x, int off) {
      y[get_global_id(0)] = x[(long)get_global_id(0) - 1] + (get_global_id(0) == 39000 ? 100 * off : 0);
    })",
                R"([buffers]
    x = { type = 'f32', count = 40001, fill = 'i' }
    y = { type = 'f32', count = 40003, role = 'output' }
    [[launch]]
    kernel = 'k'
    grid = [625]
    block = [64]
    args = ['y + 3', 'x + 1', 'i32(fault)'])",
                "k.cl");
  const Tuned tuned = parse_tuned(warpfit("tune k.toml --device opencl --jobs 1 --samples 1 --format json"));
  EXPECT_EQ(tuned.statuses(), (Statuses{{"fault=0", "ok"}, {"fault=1", "wrong_result"}})) << tuned.process.err;
  EXPECT_TRUE(contains(tuned.process.err, "y[39003] is 39100, expected 39000"));
}

TEST_F(RealData, EachPartOfAPoolIsCheckedByItsOwnType) {
  write_problem(R"(__global__ void k(float* x, int* id, int off) { *x = 1 + 1e-6f * off; *id = 1000000 + off; })",
                R"([buffers]
    pool = { type = 'u8', count = 8, role = 'output', parts = [{ at = 0, type = 'f32' }, { at = 4, type = 'i32' }] }
    [[launch]]
    kernel = 'k'
    grid = [1]
    block = [1]
    args = ['pool', 'pool + 4', 'i32(fault)'])");
  expect_second_variant_wrong("(pool + 4 bytes)[0] is 1000001, expected 1000000");
}

TEST_F(RealData, TheDataOfOneSizeMakesOnlyThatSizeStale) {
  write_array("x_2.bin", std::vector<float>{1, 2});
  write_array("x_3.bin", std::vector<float>{1, 2, 3});
  write_problem(
      "__global__ void k(float* y, const float* x, const int* at, int) { y[threadIdx.x] = x[at[threadIdx.x]]; }",
      R"([buffers]
    x = { type = 'f32', file = 'x_{n}.bin' }
    at = { type = 'i32', count = 'n', range = [0, 'n'] }
    y = { type = 'f32', count = 'n', role = 'output' }
    [[launch]]
    kernel = 'k'
    grid = [1]
    block = ['n']
    args = ['y', 'x', 'at', 'i32(fault)'])");
  const auto findings = [this] {
    std::map<int, std::string> by_size;
    for (const auto& row : nlohmann::json::parse(warpfit("check --format json --tolerance 100000000").out))
      by_size[row["size"]["n"]] = row["status"];
    return by_size;
  };
  using Findings = std::map<int, std::string>;
  ASSERT_EQ(tune("k.toml --jobs 1 --samples 1 --size n=2 --size n=3").process.exit_code, 0);
  EXPECT_EQ(findings(), (Findings{{2, "ok"}, {3, "ok"}}));

  write_array("x_3.bin", std::vector<float>{4, 5, 6});
  EXPECT_EQ(findings(), (Findings{{2, "ok"}, {3, "stale"}}));
  EXPECT_EQ(tune("k.toml --jobs 1 --samples 1 --size n=3").fresh(), 2);
  EXPECT_EQ(tune("k.toml --jobs 1 --samples 1 --size n=2").fresh(), 0);
  for (const auto& row : nlohmann::json::parse(warpfit("query k --format json").out)) EXPECT_FALSE(row["stale"]) << row;

  std::filesystem::remove(box_.path("x_3.bin"));
  EXPECT_EQ(findings(), (Findings{{2, "ok"}, {3, "stale"}}));
}

}  // namespace
}  // namespace warpfit::testing
