#include "scaffold/draft.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "frontend/declarations.hpp"
#include "problem_file/problem_file.hpp"
#include "scaffold/parameter_option.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "tests/support/paths.hpp"

namespace warpfit {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::ThrowsMessage;

class Drafting : public ::testing::Test {
 protected:
  void SetUp() override {
    setenv("WARPFIT_CACHE", (folder_ / "cache").c_str(), 1);
    if (const auto probe = read_declarations({}); !probe->unavailable.empty()) GTEST_SKIP() << probe->unavailable;
  }

  // Whatever is drafted must load, with no warning.
  std::string draft(const std::string& source, const std::string& kernel = "", const std::string& file = "k.cu") {
    write_file_atomically(folder_ / file, source);
    std::string text =
        draft_problem({{folder_ / file, source}, folder_.path(), kernel, build_, parse_parameter_options(declared_)})
            .text();
    write_file_atomically(folder_ / "k.toml", text);
    problem_ = read_problem_file(folder_ / "k.toml");
    EXPECT_EQ(problem_.unrunnable, "") << text;
    EXPECT_THAT(problem_.warnings, IsEmpty()) << text;
    return text;
  }

  TemporaryFolder folder_;
  BuildFlags build_;
  std::vector<std::string> declared_;
  Problem problem_;
};

TEST_F(Drafting, FindsParametersRolesGridAndReference) {
  const std::string text = draft(read_file(testing::source_path("tests/problems/scale/scale.cu")));
  EXPECT_THAT(problem_.space.names(), ElementsAre("BLOCK", "ITEMS"));
  EXPECT_THAT(text, AllOf(HasSubstr(R"(y = { type = "f32", count = "n", role = "output" })"),
                          HasSubstr(R"(x = { type = "f32", count = "n", fill = "random" })"),
                          HasSubstr(R"-(grid = ["ceil_div(n, BLOCK * ITEMS)"])-"),
                          HasSubstr(R"-(args = ["y", "x", "f32(1)", "i32(n)"]  # FILL IN: the value of a)-"),
                          HasSubstr("[[reference]]\nkernel = \"scale_plain\"")));
}

TEST_F(Drafting, GuessesAFactorThatChangesDataScaledInPlace) {
  EXPECT_THAT(draft(R"(
    __global__ void k(float* x, float factor, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) x[i] *= factor;
    })"),
              HasSubstr(R"-(args = ["x", "f32(1.5)", "i32(n)"]  # FILL IN: the value of factor)-"));
}

TEST_F(Drafting, InventsNoParameterAndTakesRolesFromConstness) {
  const std::string text = draft(R"(
    #include <stdio.h>
    #include <stdlib.h>
    #ifndef NUM_BINS
    #define NUM_BINS 16
    #endif
    #ifndef UNROLL
    #define UNROLL 4
    #endif
    #define ACCUMULATE(to, v) to += v
    using Row = float[NUM_BINS];
    [[nodiscard]] __device__ float twice(float v) { return 2 * v; }
    __global__ void k(const Row* src, Row* dst, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
    #if VERBOSE
      printf("%d", i);
    #endif
    #pragma unroll UNROLL
      for (int bin = 0; i < n && bin < NUM_BINS; ++bin) ACCUMULATE(dst[i][bin], twice(src[i][bin]));
    }
    void die() { FILE* log = stderr; fprintf(log, "%d", RAND_MAX); exit(EXIT_FAILURE); })");
  EXPECT_THAT(problem_.space.names(), ElementsAre("UNROLL", "BLOCK"));
  EXPECT_THAT(text, AllOf(HasSubstr(R"(src = { type = "f32", count = "16 * n", fill)"),
                          HasSubstr(R"(dst = { type = "f32", count = "16 * n", role = "inout")"),
                          HasSubstr("Not tuned: NUM_BINS"), Not(HasSubstr("[defines]"))));
}

TEST_F(Drafting, TakesTheInstanceSizesAndBlockFromTheSourcesOwnLaunch) {
  const std::string text = draft(R"(
    struct Particle { double energy; int id; };
    __constant__ float weights[3][3];
    __constant__ int rows;
    namespace sim {
    template <class T, int Order> __global__ void k(Particle* out, const T* in, int cols, T gain) {
      const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
      if (x < cols && y < rows) out[y * cols + x].energy = gain * in[y * cols + x] * weights[0][Order];
    }
    }
    template <class T> void run(int width) {
      const dim3 block(32, 8), grid((width + block.x - 1) / block.x, 10);
      sim::k<T, 2><<<grid, block>>>(nullptr, nullptr, width, 0.25);
    }
    int main(int argc, char** argv) { run<double>(argc > 1 ? atoi(argv[1]) : 300); })",
                                 "k");
  EXPECT_THAT(problem_.space.names(), ElementsAre("BLOCK_X", "BLOCK_Y"));
  EXPECT_EQ(problem_.space.defaults(), (Configuration{{"BLOCK_X", 32}, {"BLOCK_Y", 8}}));
  EXPECT_THAT(text, AllOf(HasSubstr(R"(kernel = "sim::k<double, 2>")"), HasSubstr("f64(0.25)"),
                          HasSubstr("cols = 300\n"), HasSubstr(R"(out = { type = "Particle", count = "cols * rows")"),
                          HasSubstr(R"(count = 9, fill = "random", symbol = "weights")"),
                          HasSubstr("[variables]\nrows = \"rows\"")));
}

TEST_F(Drafting, CoversTheSizesThatAnUnguardedKernelsLaunchDivides) {
  const std::string text = draft(R"(
    __global__ void k(float* out, int stride, int tall, int wide) {
      out[(blockIdx.y * 4 + threadIdx.y) * stride + blockIdx.x * 32 + threadIdx.x] = wide;
    }
    void run(float* out, int stride, int tall, int wide) {
      const int across = (wide + 31) / 32;
      dim3 grid(across, tall / 4);
      k<<<grid, dim3(32, 4)>>>(out, stride, tall, wide);
    })");
  EXPECT_THAT(text, AllOf(HasSubstr(R"-(grid = ["ceil_div(wide, 32)", "ceil_div(tall, 4)"])-"),
                          HasSubstr(R"-("i32(stride)", "i32(tall)", "i32(wide)")-")));
}

TEST_F(Drafting, TakesTheDefaultOfAFieldThatAnOptionOverwrites) {
  const std::string text = draft(R"(
    __global__ void k(float* out, int n) { if (blockIdx.x * 64 + threadIdx.x < n) out[blockIdx.x * 64 + threadIdx.x] = 1; }
    int option(const char*);
    int main(int argc, char** argv) {
      dim3 shape(704, 3);
      if (argc > 1) shape.x = option(argv[1]);
      k<<<shape.x / 64, 64>>>(nullptr, shape.x);
    })");
  EXPECT_THAT(text, HasSubstr("n = 704\n"));
}

TEST_F(Drafting, DoesNotTakeAHalosGuardForTheEndOfTheGrid) {
  const std::string text = draft(R"(
    __global__ void k(float* out, const float* in, int n) {
      const int i = blockIdx.x * 64 + threadIdx.x;
      out[i] = in[i] + (i + 64 < n ? in[i + 64] : 0);
    })");
  EXPECT_THAT(text, HasSubstr(R"-(grid = ["ceil_div(n, 64)"])-"));
}

TEST_F(Drafting, FollowsViewsAndFunctorsAndLeavesRoomBeforeAPointer) {
  const std::string text = draft(R"(
    struct View { double* data; int nx, ny; __device__ double& operator()(int i, int j) const { return data[j * nx + i]; } };
    struct Scale { float gain; __device__ double operator()(double v) const { return gain * v; } };
    template <class F> __global__ void k(View out, View in, F f) {
      const int j = blockIdx.y;
      if (j >= in.ny) return;
      for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < in.nx; i += gridDim.x * blockDim.x) out(i, j) = f(in(i - 1, j));
    })");
  EXPECT_THAT(text, AllOf(HasSubstr("k<Scale>"),
                          HasSubstr(R"(out_data = { type = "f64", count = "nx * ny", role = "output" })"),
                          HasSubstr(R"({ data = "in_data + 32", nx = "nx", ny = "ny" }, { gain = 1 })"),
                          HasSubstr(R"-(grid = ["ceil_div(nx, BLOCK)", "ny"])-")));
}

TEST_F(Drafting, KeepsIndexesInRangeAndPlanesApart) {
  const std::string source = R"(
    kernel void spmv(int rows, global const int* starts, global const int* columns, global const float* x, global float* y) {
      const int row = get_global_id(0);
      if (row < rows) for (int j = starts[row]; j < starts[row + 1]; ++j) y[row] += x[columns[j]];
    }
    kernel void fill(global int* cells, int nx, int ny, int nz, int pitch, int plane) {
      const int x = get_global_id(0), y = get_global_id(1);
      if (x < nx && y < ny) for (int z = 0; z < nz; ++z) cells[x + y * pitch + z * plane] = z;
    }
    typedef struct { float x[10], y[10]; } Columns;
    kernel void scale(global Columns* c, int n) { if (get_global_id(0) < n) c->x[get_global_id(0)] *= 2; })";
  draft(source, "scale", "k.cl");
  EXPECT_LE(problem_.size.at("n").as_int(), 10);
  EXPECT_THAT(draft(source, "", "k.cl"),
              AllOf(HasSubstr(R"(starts = { type = "i32", count = "rows + 1", fill = "i % rows" })"),
                    HasSubstr(R"(range = [0, "rows"])"), HasSubstr(R"(x = { type = "f32", count = "rows")")));
  draft(source, "fill", "k.cl");
  EXPECT_GE(problem_.size.at("plane").as_int(), problem_.size.at("pitch").as_int() * problem_.size.at("ny").as_int());
}

TEST_F(Drafting, KeepsOneBlockSizeWhereAnotherWouldChangeTheResults) {
  const std::string text = draft(
      "kernel void k(global REAL* sums, global const REAL* x, local REAL* staged, int n) {\r\n"
      "  staged[get_local_id(0)] = get_global_id(0) < n ? x[get_global_id(0)] : 0;\r\n"
      "  sums[get_group_id(0)] = staged[0];\r\n}",
      "", "k \"1\".cl");
  EXPECT_EQ(problem_.space.parameters.at(0).values.size(), 1);
  EXPECT_THAT(text, AllOf(HasSubstr("REAL = \"'float'\""), HasSubstr("\"local(4 * BLOCK)\""),
                          HasSubstr("a result of its own")));
}

TEST_F(Drafting, TakesDeclaredParametersAndTheBuildsOptions) {
  std::filesystem::create_directory(folder_ / "include");
  write_file_atomically(folder_ / "include/real.h", "typedef REAL real;\n#define HALO 2\n");
  build_ = {.include_dirs = {folder_ / "include"}, .options = {"-DREAL=double", "-DSKEW=3"}};
  declared_ = {"SKEW=1,2", "THREADS=96,192"};
  const std::string source =
      "#include <real.h>\nkernel void k(global real* y, int n) { if (get_global_id(0) < n) y[get_global_id(0)] = SKEW; "
      "}";
  EXPECT_THAT(draft(source, "", "k.cl"), AllOf(HasSubstr("include_dirs = [\"include\"]\noptions = [\"-DREAL=double\"]"),
                                               HasSubstr("\"f64\""), HasSubstr("block = [\"THREADS\"]")));
  EXPECT_THAT(problem_.space.names(), ElementsAre("SKEW", "THREADS"));
  declared_ = {"HALO=1,2"};
  EXPECT_THAT([&] { draft(source, "", "k.cl"); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("real.h:2"), HasSubstr("#ifndef HALO"))));
}

TEST_F(Drafting, NamesWhatItCannotDraft) {
  const auto refusal = [&](const std::string& source, const std::string& kernel, const std::string& message) {
    EXPECT_THAT([&] { draft(source, kernel, "k.cl"); }, ThrowsMessage<InputError>(HasSubstr(message)));
  };
  refusal("kernel void second(global int* b) { *b = 2; }", "secnod", "'second'");
  refusal("void f(void) {}", "", "k.cl: no kernel");
  refusal("#include \"far/away.h\"\nkernel void k(global cell* c) {}", "", "far/away.h was not found");
  refusal("kernel void k(global const int* a) {}", "", "no result to verify");
  refusal("//" + std::string(4 << 20, 'x'), "", "over 4 MiB");
}

TEST(ParameterOption, RefusesWhatIsNotANameWithValues) {
  EXPECT_EQ(parameter_line(parse_parameter_options({"T = float, 2,2"}).at(0)),
            R"(T = { values = ["float", 2], default = "float" })");
  for (const char* option : {"BLOCK", "BLOCK=", "BLOCK=1,,2", "2x=1"})
    EXPECT_THROW(parse_parameter_options({option}), InputError) << option;
  EXPECT_THROW(parse_parameter_options({"A=1", "A=2"}), InputError);
}

TEST_F(Drafting, AGridBarrierMakesTheLaunchCooperative) {
  if (!find_program("nvcc")) GTEST_SKIP() << "the toolkit's headers are not installed";
  for (const std::string barrier : {"grid.sync()", "cooperative_groups::sync(grid)"}) {
    const std::string text = draft(R"(#include <cooperative_groups.h>
      __global__ void k(float* y, int n) {
        const auto grid = cooperative_groups::this_grid();
        for (int i = grid.thread_rank(); i < n; i += grid.size()) y[i] += 1;
      )" + barrier + "; }");
    EXPECT_THAT(text, AllOf(HasSubstr("cooperative = true"), HasSubstr("min(ceil_div(n, BLOCK), device.units)")));
  }
}

TEST_F(Drafting, WhatIsAppendedThroughACounterIsUnordered) {
  const std::string appending = draft(R"(
    __global__ void k(int* kept, int* count, const int* x, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n && x[i] > 50) kept[atomicAdd(count, 1)] = i;
    })");
  EXPECT_THAT(appending,
              AllOf(ContainsRegex("kept = [^\n]*unordered = true"), ContainsRegex("count = [^\n]*fill = 0 }")));

  const std::string sharing_work = draft(R"(
    __global__ void k(int* y, int* next, const int* x, int n) {
      const int i = atomicAdd(next, 1);
      if (i < n) y[i] = x[i];
    })");
  EXPECT_THAT(sharing_work, Not(HasSubstr("unordered")));
}

TEST_F(Drafting, APointerToEitherOfTwoBuffersUsesBoth) {
  const std::string text = draft(R"(
    __global__ void k(float* y, const float* a, const float* b, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      const float* from = i % 2 ? a : b;
      if (i < n) y[i] = from[8 * i + 7];
    })");
  EXPECT_THAT(text, HasSubstr(R"(b = { type = "f32", count = "8 * n")"));
}

TEST_F(Drafting, HostValuesThatDescribeNoRealLaunchAreNotUsed) {
  const std::string kernel = R"(
    __global__ void k(float* y, int n) { const int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] = 1; }
    void run(float* y, int given) {)";
  EXPECT_THAT(draft(kernel + "dim3 block; block.x = given; k<<<9, block>>>(y, given); }"), HasSubstr("default = 256"));
  EXPECT_THAT(draft(kernel + "dim3 block; block = dim3(64); k<<<9, block>>>(y, given); }"), HasSubstr("default = 64"));
  EXPECT_THAT(draft(kernel + "int n = 1 << 20; while (n > 512) n /= 4; k<<<1, n>>>(y, n); }"),
              HasSubstr("default = 256"));
  EXPECT_THAT(draft(kernel + "for (int n = 1; n < given; n *= 2) k<<<(n + 63) / 64, 64>>>(y, n); }"),
              HasSubstr("n = 4194304  # FILL IN"));
}

TEST_F(Drafting, TemplateArgumentsThatShapeTheTileFollowTheBlock) {
  const std::string text = draft(R"(
    template <int across, int down>
    __global__ void k(float* y, int width, int height) {
      __shared__ float tile[across * down];
      const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
      tile[threadIdx.y * across + threadIdx.x] = row;
      if (column < width && row < height) y[row * width + column] = tile[threadIdx.y * across + threadIdx.x];
    }
    void run(float* y, int width, int height) { k<32, 6><<<dim3(width / 32, height / 6), dim3(32, 6)>>>(y, width, height); })");
  EXPECT_THAT(text,
              AllOf(HasSubstr("k<across_VALUE, down_VALUE>"), HasSubstr(R"(block = ["across_VALUE", "down_VALUE"])")));
}

TEST_F(Drafting, AProjectMayHaveAHeaderCalledCudaH) {
  write_file_atomically(folder_ / "cuda.h", "#pragma once\ntypedef double number;\n");
  const std::string text = draft(R"(#include "cuda.h"
    __global__ void k(number* y) { y[threadIdx.x] = 1; })");
  EXPECT_THAT(text, HasSubstr(R"(y = { type = "f64")"));
}

TEST_F(Drafting, RowsOfBlocksThatOnlyContinueOneIndexAreOneRow) {
  const std::string text = draft(R"(
    __global__ void k(float* y, int n) {
      const int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
      if (i < n) y[i] = 1;
    })");
  EXPECT_THAT(text, AllOf(HasSubstr(R"-(grid = ["ceil_div(n, BLOCK)"])-"), HasSubstr(R"(count = "n")")));
}

TEST_F(Drafting, WhatOnlyShiftsThePositionIsNoSize) {
  const std::string text = draft(R"(
    __global__ void k(float* y, int n, int shift) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x - shift;
      if (i >= 0 && i < n) y[i] = 1;
    })");
  EXPECT_THAT(text, HasSubstr(R"-(args = ["y", "i32(n)", "i32(0)"])-"));
}

}  // namespace
}  // namespace warpfit
