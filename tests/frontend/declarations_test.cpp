#include "frontend/declarations.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "frontend/parse_job.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Kind = SourceType::Kind;

// "path@offset:type", with a count for a run.
std::vector<std::string> layout(const SourceType& type) {
  std::vector<std::string> lines;
  for (const TypeLeaf& leaf : leaves_of(type)) {
    std::string what(to_string(leaf.type->element));
    if (leaf.type->kind == Kind::pointer) what = "pointer";
    if (leaf.type->kind == Kind::boolean) what = "bool";
    if (leaf.type->kind == Kind::opaque) what = fmt::format("{} bytes", leaf.type->size);
    lines.push_back(
        fmt::format("{}@{}:{}{}", leaf.path, leaf.offset, what, leaf.count > 1 ? fmt::format("*{}", leaf.count) : ""));
  }
  return lines;
}

class FrontEnd : public ::testing::Test {
 protected:
  void SetUp() override {
    setenv("WARPFIT_CACHE", (folder_ / "cache").c_str(), 1);
    if (const auto probe = read_declarations(program("")); !probe->unavailable.empty())
      GTEST_SKIP() << probe->unavailable;
  }

  Program program(const std::string& text, std::vector<std::string> kernels = {}) const {
    return {.source = {folder_ / "k.cu", text}, .kernels = std::move(kernels)};
  }

  SourceType type(const std::string& text, const std::string& name, VendorHeaders vendor = VendorHeaders::cuda) const {
    const auto answer = read_declarations(program(text), {.types = {name}, .vendor = vendor});
    EXPECT_THAT(answer->errors, IsEmpty());
    return answer->types.at(name);
  }

  static bool has_toolkit(VendorHeaders vendor) {
    return !frontend::make_parse_job({}, {.vendor = vendor}).toolkit_include.empty();
  }

  TemporaryFolder folder_;
};

TEST_F(FrontEnd, LaysOutFieldsVectorsArraysAndEnumerations) {
  const SourceType probe = type(R"(
    namespace sim {
    enum class Phase : short { solid = 1, gas = 4 };
    using Real = double;
    struct Cell { int id; bool alive; };
    struct Probe { float gain; float2 origin; Real weights[2][3]; Phase phase; Cell cells[2]; const Cell* next; };
    })",
                                "sim::Probe");
  EXPECT_THAT(layout(probe), ElementsAre("gain@0:f32", "origin.x@8:f32", "origin.y@12:f32", "weights@16:f64*6",
                                         "phase@64:i16", "cells[0].id@68:i32", "cells[0].alive@72:bool",
                                         "cells[1].id@76:i32", "cells[1].alive@80:bool", "next@88:pointer"));
  EXPECT_EQ(probe.name, "sim::Probe");
  EXPECT_EQ(probe.size, 96);
  EXPECT_EQ(probe.fields[1].type.kind, Kind::vector);
  EXPECT_EQ(probe.fields[3].type.enumerators.back(), (SourceType::Enumerator{"gas", 4}));
  EXPECT_TRUE(probe.fields[5].type.inner().is_const);
}

TEST_F(FrontEnd, FlattensBasesAndLeavesUnionsAndBitFieldsAsBytes) {
  const std::string source = R"(
    struct Tag {};
    struct A { char a; };
    struct B { double b; };
    struct Node : Tag, A, B { struct { int left, right; }; union { float f; int i; }; unsigned low : 3, high : 9; Node* next; };
    template <class T> struct Box : B { T value; };
    template <class T> struct Wrapped : T { int extra; };)";
  const SourceType node = type(source, "Node");
  EXPECT_THAT(layout(node), ElementsAre("a@0:i8", "b@8:f64", "left@16:i32", "right@20:i32", "f@24:4 bytes",
                                        "low@28:2 bytes", "next@32:pointer"));
  EXPECT_EQ(node.fields.back().type.inner().kind, Kind::opaque);
  EXPECT_THAT(layout(type(source, "Box<short>")), ElementsAre("b@0:f64", "value@8:i16"));
  EXPECT_THAT(layout(type(source, "Wrapped<B>")), ElementsAre("base@0:8 bytes", "extra@8:i32"));
  EXPECT_THAT(layout(type(source, "Tag")), IsEmpty());
}

TEST_F(FrontEnd, KnowsThatTheVendorsAlignWideVectorsDifferently) {
  EXPECT_EQ(type("", "double4").alignment, 16);
  EXPECT_EQ(type("", "double4", VendorHeaders::hip).alignment, 32);
}

TEST_F(FrontEnd, ResolvesAnInstanceItsAliasesAndItsVariables) {
  Program source = program(R"(
    using Field = float[8][8];
    namespace tables { __constant__ float weights[3]; __device__ int calls = 7; __device__ int unused; }
    __device__ float weight(int i) { ++tables::calls; return tables::weights[i]; }
    template <class T, int N> __global__ void k(Field next, const Field now, T gain) { next[0][N] = weight(0); }
    int main() { this_is_not_declared(); })",
                           {"k<double, 2>", "missing", "weight"});
  source.symbols = {"tables::weights"};
  const auto answer = read_declarations(source, {.used_variables = true});
  const KernelSignature& kernel = answer->kernels.at("k<double, 2>");
  ASSERT_EQ(kernel.arguments.size(), 3);
  EXPECT_EQ(kernel.place.line, 5);
  EXPECT_EQ(kernel.arguments[0].type.inner().count, 8);
  EXPECT_FALSE(kernel.arguments[0].type.inner().is_const);
  EXPECT_TRUE(kernel.arguments[1].type.inner().is_const);
  EXPECT_EQ(kernel.arguments[2].type.element, ElementType::f64);
  ASSERT_EQ(kernel.variables.size(), 2);
  EXPECT_EQ(kernel.variables[0].name, "tables::calls");
  EXPECT_TRUE(kernel.variables[0].has_initializer);
  EXPECT_TRUE(answer->variables.at("tables::weights").is_constant_memory);
  EXPECT_THAT(answer->errors.at("missing"), HasSubstr("undeclared identifier"));
  EXPECT_THAT(answer->errors.at("weight"), HasSubstr("not a kernel"));
}

TEST_F(FrontEnd, ReadsOpenCl) {
  Program source = program(R"(
    typedef float scalar;
    struct Ray { float3 from; uchar hits; };
    void helper(void) {}
    kernel void k(global const struct Ray* rays, local int* staged, constant float* table, scalar gain) {})",
                           {"k", "helper"});
  source.language = Language::opencl;
  const auto answer = read_declarations(source, {.types = {"Ray"}});
  const auto& arguments = answer->kernels.at("k").arguments;
  EXPECT_THAT(layout(answer->types.at("Ray")),
              ElementsAre("from.x@0:f32", "from.y@4:f32", "from.z@8:f32", "hits@16:u8"));
  EXPECT_EQ(arguments[0].type.inner().size, 32);
  EXPECT_EQ(arguments[0].type.inner().name, "struct Ray");
  EXPECT_EQ(arguments[1].type.address_space, SourceType::AddressSpace::local);
  EXPECT_TRUE(arguments[2].type.inner().is_const);
  EXPECT_EQ(arguments[3].type.element, ElementType::f32);
  EXPECT_TRUE(answer->errors.contains("helper"));
}

TEST_F(FrontEnd, NeverGuessesATypeThatItDoesNotKnow) {
  const auto answer = read_declarations(
      program("typedef Unknown real;\nstruct P { real x; };\n__global__ void k(real a) {}", {"k"}), {.types = {"P"}});
  EXPECT_THAT(answer->errors.at("k"), HasSubstr("k.cu:1: unknown type name 'Unknown'"));
  EXPECT_TRUE(answer->errors.contains("P"));
}

TEST_F(FrontEnd, SharesAnAnswerUnlessADefineReachesIt) {
  Program source = program(R"(
    #define TWICE (2 * WIDTH)
    constexpr int lanes = TWICE, tile = BLOCK;
    #if PRECISE
    using real = double;
    #else
    using real = float;
    #endif
    struct Row { real values[lanes]; };
    __global__ void __launch_bounds__(BLOCK) k(Row row) {
    #if BLOCK > 64
      __shared__ float staged[tile];
    #endif
    })",
                           {"k"});
  const auto with = [&](const char* block, const char* width, const char* precise) {
    source.defines = {{"BLOCK", block}, {"PRECISE", precise}, {"WIDTH", width}};
    return read_declarations(source);
  };
  EXPECT_EQ(with("64", "1", "0"), with("128", "1", "0"));
  EXPECT_EQ(with("64", "1", "0")->kernels.at("k").arguments[0].type.size, 8);
  EXPECT_EQ(with("64", "3", "0")->kernels.at("k").arguments[0].type.size, 24);
  EXPECT_EQ(with("64", "1", "1")->kernels.at("k").arguments[0].type.size, 16);
}

TEST_F(FrontEnd, SurveysCudaWithNoToolkit) {
  frontend::ParseJob job = frontend::make_parse_job(program(R"(
    #include <cuda_runtime.h>
    #include <vector>
    #ifndef FLATS
    #error "give FLATS"
    #endif
    template <class T> __global__ void k(T* y, int n) {
      const int i = min(blockIdx.x * blockDim.x + threadIdx.x, n);
      __syncthreads();
      y[i] = sqrtf(y[i]) * GAIN;
    }
    __global__ void plain(float* y) { y[threadIdx.x] = fmaxf(sqrtf(y[0]), 1); }
    int main() { double* y; cudaMalloc(&y, 8); k<<<1, 32>>>(y, 1); })"),
                                                    {});
  job.toolkit_include.clear();
  job.survey = true;
  const frontend::ParseResult result = frontend::run_parse_job(job);
  ASSERT_EQ(result.survey.kernels.size(), 2);
  EXPECT_EQ(result.survey.kernels[1].first_error, "");
  EXPECT_TRUE(result.declarations.kernels.contains("plain"));
  std::vector<std::string> unknown;
  for (const UnknownName& name : result.survey.unknown_names) unknown.push_back(name.name);
  EXPECT_THAT(unknown, ElementsAre("GAIN", "cudaMalloc", "FLATS"));
}

TEST_F(FrontEnd, ReadsCudasOwnHeadersWhereTheSourceNeedsThem) {
  if (!has_toolkit(VendorHeaders::cuda)) GTEST_SKIP() << "the CUDA toolkit is not installed";
  EXPECT_THAT(layout(type("#include <cuda/std/complex>\n#include <cuda_fp16.h>\n"
                          "struct S { cuda::std::complex<double> z; __half2 h; };",
                          "S")),
              ElementsAre("z.real@0:f64", "z.imag@8:f64", "h.x@16:f16", "h.y@18:f16"));
}

TEST_F(FrontEnd, ReadsHipsOwnHeadersWhereTheSourceNeedsThem) {
  if (!has_toolkit(VendorHeaders::hip)) GTEST_SKIP() << "HIP's headers are not installed";
  EXPECT_THAT(layout(type("#include <hip/hip_runtime.h>\nstruct S { hipError_t status; double2 v; };", "S",
                          VendorHeaders::hip)),
              ElementsAre("status@0:u32", "v.x@16:f64", "v.y@24:f64"));
}

}  // namespace
}  // namespace warpfit
