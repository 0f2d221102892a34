// What NVRTC, nvcc and hiprtc must do alike, on real images.
#include <gmock/gmock.h>

#include <filesystem>

#include "backends/registry.hpp"
#include "core/error.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class GpuCompiler : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    try {
      target = architecture_named(backends, is_amd() ? "gfx90a" : "sm_90");
      compiler = backend_named(backends, target.identity.backend).compiler(target, {GetParam()});
    } catch (const std::runtime_error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static bool is_amd() { return GetParam() == "hiprtc"; }

  static Program program(const std::string& source, std::vector<std::string> kernels = {"k"}) {
    return {.source = {"k.cu", source}, .kernels = std::move(kernels)};
  }

  Binary build(const Program& wanted) {
    CompileResult result = compiler->compile(wanted);
    if (result.status != Status::ok) throw std::runtime_error(result.log);
    EXPECT_THAT(result.log, ::testing::Not(HasSubstr("ptxas info")));
    return std::move(result.binary);
  }

  Backends backends = make_backends();
  DeviceInfo target;
  std::unique_ptr<Compiler> compiler;
};

TEST_P(GpuCompiler, ClangsFastMathsReachesOnlyAmdsCompilers) {
  Program wanted = program("__global__ void k(float* x) { x[0] = x[1] / x[2]; }");
  const std::string precise = build(wanted).image;
  wanted.options = {"-ffast-math"};
  EXPECT_EQ(build(wanted).image != precise, is_amd());
}

TEST_P(GpuCompiler, WhatAKernelCannotUseOfAHeavySourceIsNotCompiled) {
  if (GetParam() != "nvcc") GTEST_SKIP() << "only nvcc takes host code";
  const std::string kernel = R"(template <class T> struct Scale { static constexpr int value = 1; };
    template <> struct Scale<float> { static constexpr int value = 3; };
    __global__ void k(float* x) { x[0] *= Scale<float>::value; })";
  std::string library;
  for (int i = 0; library.size() < std::size_t{1} << 20; ++i)
    library += "template <class T> T library_function_" + std::to_string(i) + "(T value) { return value; }\n";
  const std::string broken_host_code = "int main() { return undeclared; }\n";
  EXPECT_EQ(build(program(library + broken_host_code + kernel)).image, build(program(kernel)).image);
  EXPECT_THAT(compiler->compile(program(broken_host_code + kernel)).log, HasSubstr("undeclared"));
}

TEST_P(GpuCompiler, NamesAndDescribesTemplateKernelsHoweverTheyAreSpelt) {
  Program wanted = program(R"(typedef float real;
    struct Pair { float a; double b; };
    namespace table { __constant__ float weights[4]; }
    template <class T, int Count, bool = true>
    __global__ void __launch_bounds__(128) k(T* x, float f, int i, Pair p) {
      __shared__ T tile[Count];
      tile[threadIdx.x] = f + p.b;
      __syncthreads();
      x[0] = tile[i] + table::weights[i];
    }
    namespace { __global__ void hidden() {} }
    extern "C" __global__ void plain() {})",
                           {"k<real, 2 * 64>", "hidden", "plain"});
  wanted.symbols = {"table::weights"};
  const Binary binary = build(wanted);
  EXPECT_THAT(compiler->identity(), ::testing::MatchesRegex(GetParam() + " [0-9]+\\.[0-9]+\\..*"));
  EXPECT_THAT(binary.image, StartsWith("\177ELF"));
  EXPECT_EQ(binary.symbols.at(0).second, "_ZN5table7weightsE");
  EXPECT_THAT(binary.image, HasSubstr(binary.kernels.at(1).lowered));
  EXPECT_EQ(binary.kernels.at(2).lowered, "plain");
  EXPECT_TRUE(binary.kernels.at(2).parameters->empty());

  const KernelInfo& kernel = binary.kernels.at(0);
  EXPECT_EQ(kernel.lowered, "_Z1kIfLi128ELb1EEvPT_fi4Pair");
  EXPECT_GT(kernel.registers, 0);
  EXPECT_EQ(kernel.shared_bytes, 512);
  EXPECT_EQ(kernel.max_threads, 128);
  EXPECT_EQ(kernel.spill_bytes, 0);
  std::vector<std::size_t> sizes;
  for (const ParameterInfo& parameter : kernel.parameters.value()) sizes.push_back(parameter.size);
  EXPECT_THAT(sizes, ::testing::ElementsAre(8, 4, 4, 16));
  EXPECT_EQ(kernel.parameters->at(1).kind, is_amd() ? ParameterInfo::Kind::unknown : ParameterInfo::Kind::floating);
}

TEST_P(GpuCompiler, DoesNotTakeAStructOfOnePointerForAPointer) {
  const Binary binary = build(program("struct View { float* data; }; __global__ void k(View x) { *x.data = 1; }"));
  const ParameterInfo& view = binary.kernels.at(0).parameters->at(0);
  EXPECT_EQ(view.size, 8U);
  EXPECT_NE(view.kind, ParameterInfo::Kind::pointer);
}

TEST_P(GpuCompiler, ReportsSpills) {
  const Binary binary = build(program(R"(__global__ void __launch_bounds__(1024) k(volatile float* x) {
    float held[160];
    _Pragma("unroll") for (int i = 0; i < 160; ++i) held[i] = x[threadIdx.x];
    _Pragma("unroll") for (int i = 0; i < 160; ++i) x[threadIdx.x] = held[i];
  })"));
  EXPECT_GT(binary.kernels.at(0).spill_bytes, 100);
  EXPECT_GE(binary.kernels.at(0).stack_bytes, 100);
}

TEST_P(GpuCompiler, TakesStandardAndVendorHeadersBesideParametersWithPlainNames) {
  Program wanted = program(R"(#include <cuda_runtime.h>
    #include <hip/hip_runtime.h>
    #include <cstdint>
    #include <math.h>
    constexpr int twice(int n) { return 2 * n; }
    #if T
    #include <algorithm>
    #include <cassert>
    #include <cfloat>
    #include <climits>
    #include <cstddef>
    #include <cstdio>
    #include <cuda_fp16.h>
    #include <limits>
    #include <math_constants.h>
    #include <type_traits>
    #endif
    struct Pair { int a, b; };
    static_assert(WARPFIT_WARP_SIZE == LANES && offsetof(Pair, b) == 4 && std::numeric_limits<int>::min() == INT_MIN);
    __global__ void k(__half* x, std::uint8_t* y, int64_t n, std::size_t m) {
      assert(n < INT32_MAX);
      std::conditional_t<std::is_same_v<int, uint>, int, float> v = std::sqrt(__half2float(x[T + size + twice(value)]));
      y[hipThreadIdx_x] = std::isnan(v) ? M_PI * n : std::min(v, FLT_MAX) + std::abs(v) + (v < INFINITY) * CUDART_PI_F + m;
    })");
  wanted.defines = {{"T", "4"}, {"size", "2"}, {"value", "1"}, {"LANES", std::to_string(target.warp_size)}};
  EXPECT_EQ(build(wanted).kernels.size(), 1U);
}

TEST_P(GpuCompiler, TakesBothVendorsWarpFunctions) {
  const Binary binary = build(program(R"(#include <hip/hip_runtime.h>
    __global__ void k(float* x, unsigned* y, const float4* z) {
      const unsigned all = 0xffffffff;
      float v = __ldcs(x) + __ldcg(x + 1) + __ldg(z).x;
      v += __shfl_sync(all, v, 0) + __shfl_up_sync(all, v, 1) + __shfl_down_sync(all, v, 1, 8) + __shfl_xor_sync(all, v, 1);
      __syncwarp();
      y[0] = __ballot_sync(__activemask(), v > 0) + __any_sync(all, v > 1) + __all_sync(all, v > 2) + __match_any_sync(all, y[1]);
      __stcs(x, __shfl(v, 0) + __shfl_down(v, 1) + __popcll(__ballot(v > 0)));
    })"));
  EXPECT_EQ(binary.kernels.size(), 1U);
}

TEST_P(GpuCompiler, HipsHeaderBringsTheFixedWidthIntegers) {
  const Binary binary =
      build(program("#include <hip/hip_runtime.h>\n__global__ void k(uint32_t* x, int64_t n) { *x = n; }"));
  EXPECT_EQ(binary.kernels.size(), 1U);
}

class PrecompilingCompiler : public GpuCompiler {};
INSTANTIATE_TEST_SUITE_P(Compilers, PrecompilingCompiler, ::testing::Values("nvrtc"));

TEST_P(PrecompilingCompiler, ChangesNeitherTheCodeNorTheErrors) {
  const TemporaryFolder folder;
  write_file_atomically(folder / "own.h", "constexpr int count = N;\n");
  Program wanted = program(
      "#include <cuda/std/limits>\n#include \"own.h\"\nstatic_assert(count != 3);\n"
      "__global__ void k(int* x) { *x = cuda::std::numeric_limits<int>::max() / count; }");
  wanted.source.name = folder / "k.cu";
  const auto with = [&](const char* count) {
    wanted.defines = {{"N", count}};
    return compiler->compile(wanted);
  };
  const CompileResult first = with("1");
  ASSERT_EQ(first.status, Status::ok) << first.log;
  const CompileResult second = with("2");
  EXPECT_FALSE(second.binary.image == first.binary.image);
  EXPECT_THAT(second.files_read.value(), ::testing::Contains(folder / "own.h"));
  EXPECT_THAT(with("3").log, HasSubstr("k.cu(3)"));
  EXPECT_TRUE(with("1").binary.image == first.binary.image);
}

TEST_P(GpuCompiler, FindsHeadersOnDiskAndNamesTheirUsersLines) {
  const TemporaryFolder folder;
  std::filesystem::create_directories(folder / "a é/more");
  write_file_atomically(folder / "a é/beside.h", "#define A N\n");
  write_file_atomically(folder / "a é/more/far.h", "#define B 1\n");
  Program wanted = program(
      "#include \"beside.h\"\n#if !N\n#include <cstdint>\n#endif\n#include <far.h>\n__global__ void k(int* x) { x[A] = "
      "B + absentee; }");
  wanted.source.name = folder / "a é/k.cu";
  wanted.include_dirs = {folder / "a é/more"};
  wanted.defines = {{"N", "3"}};
  const CompileResult result = compiler->compile(wanted);
  EXPECT_EQ(result.status, Status::compile_error);
  EXPECT_THAT(result.log, ::testing::ContainsRegex("k\\.cu[:(]6.*absentee"));
  EXPECT_THAT(result.log, HasSubstr("1 error"));
}

TEST_P(GpuCompiler, TakesOptionsAsNvccSpellsThem) {
  Program wanted = program("static __device__ float sum; __global__ void k(float* x) { sum += x[A] / x[B]; }");
  wanted.options = {"-D",          "A=1",         "--define-macro=B=2",  "-O3",        "-Xcompiler", "-fPIC",
                    "-arch=sm_35", "-Xptxas -O3", "-munsafe-fp-atomics", "--std=c++20"};
  const std::string exact = build(wanted).image;
  wanted.defines = {{"UNUSED", "1"}};
  EXPECT_TRUE(build(wanted).image == exact);
  wanted.options.emplace_back("--use_fast_math");
  EXPECT_FALSE(build(wanted).image == exact);
}

TEST_P(GpuCompiler, CallsAnExceededLimitTooLarge) {
  const CompileResult result =
      compiler->compile(program("__global__ void k(int* x) { __shared__ int t[99999]; t[x[0]] = 1; x[1] = t[x[2]]; }"));
  EXPECT_EQ(result.status, Status::too_large);
  EXPECT_THAT(result.log, ::testing::Not(HasSubstr("info")));
}

TEST_P(GpuCompiler, RefusesADeviceFunctionAsAKernel) {
  const CompileResult result = compiler->compile(program("__device__ void k() {}"));
  EXPECT_EQ(result.status, Status::compile_error);
}

INSTANTIATE_TEST_SUITE_P(Compilers, GpuCompiler, ::testing::Values("nvrtc", "nvcc", "hiprtc"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace warpfit
