// What is read off a source, before anything runs.
#include <filesystem>

#include "scaffold/growth.hpp"
#include "scaffold/launch_request.hpp"
#include "scaffold/parameter_option.hpp"
#include "scaffold/sketch_problem.hpp"
#include "system/process.hpp"
#include "tests/scaffold/drafting.hpp"

namespace warpfit::scaffold {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

class Sketching : public DraftingTest {
 protected:
  SizedSketch sized(const std::string& source, const std::string& kernel = "", const std::string& file = "k.cu") {
    const Subject& subject = read(source, kernel, file, {});
    return {subject, first_sketch(subject)};
  }

  std::string sketch(const std::string& source, const std::string& kernel = "", const std::string& file = "k.cu") {
    return text_of(problem_of(sized(source, kernel, file)));
  }

  // Of the last sketch's scalar arguments.
  std::vector<std::string> values() const {
    std::vector<std::string> texts;
    for (const ArgumentSpec& argument : std::get<KernelSpec>(problem_.body).launches.front().args) {
      if (argument.kind == ArgumentSpec::Kind::scalar) texts.push_back(argument.value.text());
    }
    return texts;
  }
};

TEST_F(Sketching, WhatAnArgumentIsCalledChangesNothing) {
  const auto sketch_with = [this](const std::string& extent, const std::string& radius) {
    return sketch("kernel void k(global float* y, global const float* x, int " + extent + ", int " + radius + ") {\n" +
                      "  const int i = get_global_id(0);\n  if (i >= " + extent + ") return;\n  for (int j = 0; j < " +
                      radius + "; ++j) y[i] += x[i + j];\n}",
                  "", "k.cl");
  };
  EXPECT_THAT(sketch_with("n", "window"), HasSubstr(R"-("i32(n)", "i32(3)")-"));
  const std::int64_t usual = size("n");
  EXPECT_THAT(sketch_with("window", "n"), HasSubstr(R"-("i32(window)", "i32(3)")-"));
  EXPECT_EQ(size("window"), usual);
  EXPECT_GE(usual, 1 << 20);
}

TEST_F(Sketching, TakesTheInstanceSizesAndBlockFromTheSourcesOwnLaunch) {
  const std::string text = sketch(R"(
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
  EXPECT_THAT(text,
              AllOf(HasSubstr(R"(kernel = "sim::k<double, 2>")"), HasSubstr("f64(0.25)"), HasSubstr("block = [32, 8]"),
                    HasSubstr("cols = 300\n"), HasSubstr(R"(out = { type = "Particle", count = "cols * rows")"),
                    ContainsRegex("count = 9[^\n]*symbol = \"weights\""), HasSubstr("[variables]\nrows = \"rows\"")));
}

TEST_F(Sketching, KeepsTheRelationsThatTheHostComputes) {
  const std::string text = sketch(R"(
    __global__ void k(int cells, const float* in, int length, int hop, int taps, int frames, float* out) {
      const int t = blockIdx.x * blockDim.x + threadIdx.x;
      if (t >= cells) return;
      for (int a = 0; a < taps; ++a) out[t] += in[t / frames * length + t % frames * hop + a];
    }
    void run(const float* in, int signals, int length, int hop, int taps, float* out) {
      const int frames = (length - taps) / hop + 1;
      k<<<(signals * frames + 127) / 128, 128>>>(signals * frames, in, length, hop, taps, frames, out);
    })");
  EXPECT_THAT(problem_.size.names(), ElementsAre("length", "signals"));
  EXPECT_THAT(text, AllOf(HasSubstr("i32(signals * ((length - 2) // 2 + 1))"), HasSubstr("the value of hop, taps")));
}

TEST_F(Sketching, AnUnguardedKernelFollowsItsOwnLaunch) {
  const std::string text = sketch(R"(
    __global__ void k(float* out, int stride, int tall, int wide) {
      out[(blockIdx.y * 4 + threadIdx.y) * stride + blockIdx.x * 32 + threadIdx.x] = wide;
    }
    int blocks_for(int cells, int side) { return (cells + side - 1) / side; }
    void run(float* out, int stride, int tall, int wide) {
      dim3 grid(blocks_for(wide, 32), tall / 4);
      k<<<grid, dim3(32, 4)>>>(out, stride, tall, wide);
    })");
  EXPECT_THAT(text, HasSubstr(R"-(grid = ["(wide + 32 - 1) // 32", "tall // 4"])-"));
  EXPECT_GE(size("stride"), size("wide"));
}

TEST_F(Sketching, HostValuesThatDescribeNoRealLaunchAreNotUsed) {
  const std::string kernel = R"(
    __global__ void k(float* y, int n) { const int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] = 1; }
    int option(const char*);
    void run(float* y, int given) {)";
  EXPECT_THAT(sketch(kernel + "dim3 block; block.x = given; k<<<9, block>>>(y, given); }"), HasSubstr("block = [256]"));
  EXPECT_THAT(sketch(kernel + "dim3 block; block = dim3(64); k<<<9, block>>>(y, given); }"), HasSubstr("block = [64]"));
  EXPECT_THAT(sketch(kernel + "int n = 1 << 20; while (n > 512) n /= 4; k<<<1, n>>>(y, n); }"),
              HasSubstr("block = [256]"));
  EXPECT_THAT(sketch(kernel + "for (int n = 1; n < given; n *= 2) k<<<(n + 63) / 64, 64>>>(y, n); }"),
              HasSubstr("n = 4194304  # FILL IN"));
  EXPECT_THAT(sketch(kernel + R"(dim3 shape(704, 3); if (given) shape.x = option(""); k<<<11, 64>>>(y, shape.x); })"),
              HasSubstr("n = 704\n"));
}

TEST_F(Sketching, FollowsViewsAndFunctorsAndLeavesRoomBeforeAPointer) {
  const std::string text = sketch(R"(
    struct View { double* data; int nx, ny; __device__ double& operator()(int i, int j) const { return data[j * nx + i]; } };
    struct Scale { float gain; __device__ double operator()(double v) const { return gain * v; } };
    template <class F> __global__ void k(View out, View in, F f) {
      const int j = blockIdx.y;
      if (j >= in.ny) return;
      for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < in.nx; i += gridDim.x * blockDim.x) out(i, j) = f(in(i - 1, j));
    })");
  EXPECT_THAT(text, AllOf(HasSubstr("k<Scale>"), HasSubstr(R"(out_data = { type = "f64", count = "nx * ny")"),
                          HasSubstr(R"({ data = "in_data + 32", nx = "nx", ny = "ny" })"),
                          HasSubstr(R"-(grid = ["ceil_div(nx, 256)", "ny"])-")));
}

TEST_F(Sketching, KeepsIndexesInRangeAndPlanesApart) {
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
    kernel void scale(global Columns* c, int n) { if (get_global_id(0) < n) c->x[get_global_id(0)] *= 2; }
    kernel void flow(global const int* wall, global float* y, int n) {
      if (get_global_id(0) < n && !wall[get_global_id(0)]) y[get_global_id(0)] *= 2;
    })";
  EXPECT_THAT(sketch(source, "", "k.cl"),
              AllOf(HasSubstr(R"-(count = "rows + 1", fill = "min(8 * i, 8 * rows)")-"),
                    HasSubstr(R"(range = [0, "rows"])"), HasSubstr(R"(x = { type = "f32", count = "rows")")));
  sketch(source, "fill", "k.cl");
  EXPECT_THAT(values(), ElementsAre("nx", "ny", "nz", "nx", "nx * ny"));
  sketch(source, "scale", "k.cl");
  EXPECT_LE(size("n"), 10);
  EXPECT_THAT(sketch(source, "flow", "k.cl"), ContainsRegex("wall = [^\n]*range = .0, 2.[^\n]*FILL IN"));
}

TEST_F(Sketching, AWindowAndItsStepsAreSmallWhereTheirCoordinateIsTested) {
  sketch(R"(
    __global__ void k(float* y, const float* x, const float* w, int n, int edge, int row, int taps, int hop, int gap) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      for (int t = 0; t < taps; ++t) {
        const int at = i % row * hop + t * gap;
        if (at < edge) y[i] += w[t] * x[i / row * edge + at];
      }
    })");
  EXPECT_THAT(values(), ElementsAre("n", "edge", "row", "3", "1", "1"));
  EXPECT_EQ(size("edge"), size("row"));
}

TEST_F(Sketching, AClampTestsACoordinateAsAComparisonDoes) {
  const std::string text = sketch(R"(
    __global__ void k(float* y, const float* x, int n, int edge, int row, int taps, int hop) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      const int first = i % row * hop;
      for (int at = first; at < min(first + taps, edge); ++at) y[i] += x[i / row * edge + at];
    })");
  EXPECT_THAT(text, ContainsRegex(R"-("i32.n.", "i32.edge.", "i32.row.", "i32.[234].", "i32.1.")-"));
  EXPECT_EQ(size("edge"), size("row"));
}

TEST_F(Sketching, PaddingIsSmallThoughTheLengthOfARowIsComputedFromIt) {
  const std::string text = sketch(R"(
    __global__ void k(float* y, const float* x, int n, int edge, int border) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      const int row = edge + 2 * border, col = i % row, line = i / row;
      if (col >= border && col - border < edge) y[line * row + col] = x[line * edge + col - border];
    })");
  EXPECT_THAT(text, HasSubstr(R"-("i32(n)", "i32(edge)", "i32(1)")-"));
}

TEST_F(Sketching, ATensorWithAStrideForEachDimensionIsPacked) {
  const std::string text = sketch(R"(
    __global__ void k(float* y, int plane, int line, int cols) {
      for (int c = threadIdx.x; c < cols; c += blockDim.x) y[blockIdx.y * plane + blockIdx.x * line + c] = c;
    })");
  EXPECT_THAT(text, AllOf(HasSubstr(R"(count = "blocks * blocks_y * cols")"), HasSubstr(R"(["blocks", "blocks_y"])"),
                          HasSubstr("FILL IN: the value of plane, line")));
  EXPECT_THAT(values(), ElementsAre("blocks * cols", "cols", "cols"));
}

TEST_F(Sketching, APitchInBytesSpansARowAndItsHalo) {
  EXPECT_THAT(sketch(R"(
    __global__ void k(double* y, int bytes, int nx, int ny) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
      if (i < nx - 1 && j < ny) ((double*)((char*)y + j * bytes))[i] = i;
    })"),
              HasSubstr(R"-("i32(8 * nx)", "i32(nx)", "i32(ny)")-"));
}

TEST_F(Sketching, AGuardOnTheRowOfAMeshWithAHaloGivesExactlyItsThreads) {
  EXPECT_THAT(sketch(R"(
    __global__ void k(float* y, int nx, int ny) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i / (nx + 2) < ny) y[i] = i;
    })"),
              HasSubstr(R"-(grid = ["ceil_div(nx * ny + 2 * ny, 256)"])-"));
}

TEST_F(Sketching, AnIntegerWithAnotherUseDoesNotCountTheBlocks) {
  const std::string text = sketch(R"(
    __global__ void k(float* y, int period) { y[blockIdx.x * blockDim.x + threadIdx.x] = 1.0f / period; })");
  EXPECT_THAT(text, HasSubstr(R"-(grid = ["ceil_div(n, 256)"])-"));
}

TEST_F(Sketching, ReadsOnePositionFromAllItsForms) {
  const std::string source = R"(
    __global__ void folded(float* y, int n) {
      const int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
      if (i < n) y[i] = 1;
    }
    __global__ void shifted(float* y, int n, int shift) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x - shift;
      if (i >= 0 && i < n) y[i] = 1;
    }
    __global__ void split(float* y, int across, int down) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i / across < down) y[i] = 1;
    }
    __global__ void either(float* y, const float* a, const float* b, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      const float* from = i % 2 ? a : b;
      if (i < n) y[i] = from[8 * i + 7];
    })";
  EXPECT_THAT(sketch(source, "folded"), HasSubstr(R"-(grid = ["ceil_div(n, 256)"])-"));
  EXPECT_THAT(sketch(source, "shifted"), HasSubstr(R"-(args = ["y", "i32(n)", "i32(0)"])-"));
  EXPECT_THAT(sketch(source, "split"), HasSubstr(R"-(grid = ["ceil_div(across * down, 256)"])-"));
  EXPECT_THAT(sketch(source, "either"), HasSubstr(R"(b = { type = "f32", count = "8 * n")"));
}

TEST_F(Sketching, ALongLoopDoesNotCutTheSizeForACpuBelowSeveralBlocks) {
  sketch(R"(kernel void k(global float* y, int n) {
    if (get_global_id(0) < n) for (int s = 0; s < 100000; ++s) y[get_global_id(0)] += s; })",
         "", "k.cl");
  EXPECT_GE(cpu_size("n"), 4096);
}

TEST_F(Sketching, OpenTemplateArgumentsGetValuesByTheirUseAndTheLaunchIsStatedInThem) {
  const SizedSketch tiled = sized(R"(
    template <int A, int B, int C>
    __global__ void __launch_bounds__((A * B) / C) k(int rows, int cols, float* out) {
      const int col = blockIdx.x * B + threadIdx.x % B, row = blockIdx.y * A + threadIdx.x / B * C;
      for (int t = 0; t < C; ++t) if (row + t < rows && col < cols) out[(row + t) * cols + col] = t;
    })");
  EXPECT_THAT(text_of(problem_of(tiled)), AllOf(HasSubstr("k<32, 32, 4>"), HasSubstr("block = [256, 1]")));
  const LaunchFormula formula = launch_request(tiled, problem_, {}).formula.value_or(LaunchFormula{});
  ASSERT_EQ(formula.grid.size(), 2);
  EXPECT_EQ(formula.grid[0].text() + " " + formula.grid[1].text(), "ceil_div(cols, B) ceil_div(rows, A)");
  EXPECT_EQ(formula.block[0].evaluate({{"A", 64}, {"B", 16}, {"C", 2}}), Value(512));
}

TEST_F(Sketching, TakesTheBuildsOptionsAndDefinesWhatNothingDoes) {
  std::filesystem::create_directory(folder_ / "include");
  write_file_atomically(folder_ / "include/real.h", "typedef REAL real;\n");
  request_.build = {.include_dirs = {folder_ / "include"}, .options = {"-DREAL=double"}};
  request_.parameters = parse_parameter_options({"SKEW=7,2"});
  const std::string source =
      "#include <real.h>\r\nkernel void k(global real* y, global WEIGHT* w, int n) {\r\n"
      "  if (get_global_id(0) < n) y[get_global_id(0)] = SKEW * w[0]; }";
  EXPECT_THAT(sketch(source, "", "k \"1\".cl"),
              AllOf(HasSubstr("include_dirs = [\"include\"]"), HasSubstr("options = [\"-DREAL=double\"]"),
                    HasSubstr("\"f64\""), HasSubstr("SKEW = 7\n"), HasSubstr("WEIGHT = \"'float'\"  # FILL IN")));
}

TEST_F(Sketching, NamesWhatItCannotRead) {
  const auto refusal = [&](const std::string& source, const std::string& kernel, const std::string& message) {
    EXPECT_THAT([&] { sketch(source, kernel, "k.cl"); }, ThrowsMessage<InputError>(HasSubstr(message)));
  };
  refusal("kernel void second(global int* b) { *b = 2; }", "secnod", "'second'");
  refusal("void f(void) {}", "", "k.cl: no kernel");
  refusal("#include \"far/away.h\"\nkernel void k(global cell* c) {}", "", "far/away.h was not found");
}

TEST_F(Sketching, AGridBarrierMakesTheLaunchCooperative) {
  if (!find_program("nvcc")) GTEST_SKIP() << "the toolkit's headers are not installed";
  const std::string text = sketch(R"(#include <cooperative_groups.h>
      __global__ void k(float* y, int n) {
        const auto grid = cooperative_groups::this_grid();
        for (int i = grid.thread_rank(); i < n; i += grid.size()) y[i] += 1;
        cooperative_groups::sync(grid);
      })");
  EXPECT_THAT(text, AllOf(HasSubstr("cooperative = true"), HasSubstr("min(ceil_div(n, 256), device.units)")));
}

TEST_F(Sketching, AProjectMayHaveAHeaderCalledCudaH) {
  write_file_atomically(folder_ / "cuda.h", "#pragma once\ntypedef double number;\n");
  const std::string text = sketch(R"(#include "cuda.h"
    __global__ void k(number* y) { y[threadIdx.x] = 1; })");
  EXPECT_THAT(text, AllOf(HasSubstr(R"(y = { type = "f64")"), Not(HasSubstr("[defines]"))));
}

TEST(Growth, IsExactOnlyForAProductOfSizes) {
  const Size size = {{"rows", 64}, {"cols", 32}, {"steps", 4}};
  const Growth exact = fit_growth(size, 256, {{"rows", 512}, {"cols", 512}, {"steps", 256}});
  EXPECT_TRUE(exact.is_exact);
  EXPECT_EQ((exact.product * exact.factor).text(), "ceil_div(cols * rows, 8)");

  const Growth with_halo = fit_growth(size, 66 * 34, {{"rows", 130 * 34}, {"cols", 66 * 66}});
  EXPECT_FALSE(with_halo.is_exact);
  EXPECT_EQ(with_halo.product.text(), "cols * rows");
}

TEST(ParameterOption, RefusesWhatIsNotANameWithValues) {
  EXPECT_THAT(parse_parameter_options({"T = float, 2,2"}).at(0).values, ElementsAre(Value("float"), Value(2)));
  for (const char* option : {"BLOCK", "BLOCK=", "BLOCK=1,,2", "2x=1"})
    EXPECT_THROW(parse_parameter_options({option}), InputError) << option;
  EXPECT_THROW(parse_parameter_options({"A=1", "A=2"}), InputError);
}

}  // namespace
}  // namespace warpfit::scaffold
