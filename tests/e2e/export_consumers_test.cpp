// Each format goes to the program that really reads it, with names and values that try to break out.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/e2e/export_fixture.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class ExportConsumers : public ExportFixture {
 protected:
  const std::string hostile_ =
      "a\"b'c\\n $(touch pwned) `x` ${HOME} @X@ */ ?\?/ #;[=[ & !\n\t\xc3\xa9 then a tail long enough to need a second "
      "line of Fortran, which allows only one hundred and thirty-two columns\\";

  void SetUp() override {
    const Configuration config = {{"class", -3},   {"2d-tile", 5'000'000'000}, {"RATE", 1e-5},
                                  {"FUSED", true}, {"TYPE", "unsigned int"},   {"TEXT", hostile_}};
    declare({"my problem", "f00d", "", {{"n", 8}, {"new", hostile_}}, config});
    tuned({"GPU\n#error broke out \\", "sm_80", 1, "cuda"}, problem_.default_size, {timed(config, 1)});
  }

  void TearDown() override { EXPECT_FALSE(std::filesystem::exists(box_.path("pwned"))); }
};

TEST_F(ExportConsumers, GxxReadsTheHeaderBesideAnother) {
  exported({"-o", "tuned.hpp"});
  exported({"reduce", "--or-defaults", "-o", "other.hpp"});
  box_.write("use.cpp", R"(#include "tuned.hpp"
    #include "tuned.hpp"
    #include "other.hpp"
    #include <cstdio>
    #include <string>
    using namespace warpfit::tuned::my_problem;
    static_assert(class_ == -3 && _2d_tile == 5000000000 && RATE == 1e-5 && FUSED && TYPE[0] == 'u');
    static_assert(lookup("sm_80", 9).match == warpfit::tuned::Match::same_architecture);
    static_assert(lookup("sm_80", 8, "other").match == warpfit::tuned::Match::defaults);
    int main() { std::fputs(lookup(std::string(compiled_arch)).TEXT, stdout); })");
  EXPECT_EQ(shell("c++ -std=c++17 -Wall -Wextra -Wpedantic -Werror use.cpp -o use && ./use"), hostile_);
}

TEST_F(ExportConsumers, NvccPicksByArchitectureAtCompileTime) {
  if (!find_program("nvcc")) GTEST_SKIP() << "no nvcc";
  declare({"scale", "f00d", "", {{"n", 8}}, {{"BLOCK", 32}}});
  tuned(h100, {{"n", 8}}, {timed({{"BLOCK", 90}}, 1), timed({{"BLOCK", 64}}, 1.1)});
  tuned(a100, {{"n", 8}}, {timed({{"BLOCK", 80}}, 1), timed({{"BLOCK", 64}}, 1.1)});
  exported({"-o", "tuned.hpp"});
  box_.write("use.cu", R"(#include "tuned.hpp"
    using namespace warpfit::tuned::scale;
    __global__ void k(int* out) {
      constexpr int block = lookup(compiled_arch, 100).BLOCK;
    #ifdef __CUDA_ARCH__
      static_assert(block == (__CUDA_ARCH__ == 860 ? 64 : __CUDA_ARCH__ / 10));
    #endif
      *out = block + BLOCK + lookup(compiled_arch, *out).BLOCK;
    })");
  shell(
      "nvcc -std=c++17 -Werror all-warnings -c use.cu -gencode arch=compute_90,code=sm_90 "
      "-gencode arch=compute_86,code=sm_86");
}

TEST_F(ExportConsumers, GfortranReadsTheModule) {
  if (!find_program("gfortran")) GTEST_SKIP() << "no gfortran";
  exported({"-o", "tuned.f90", "--rename", "TYPE=" + std::string(63, 'x')});
  box_.write("use.f90", R"(program check
    use warpfit_tuned_my_problem
    if (class /= -3 .or. p_2d_tile / 1000 /= 5000000 .or. abs(RATE - 1d-5) > 0 .or. .not. FUSED) stop 1
    write (*, '(a)') TEXT
    end program)");
  EXPECT_EQ(shell("gfortran -std=f2003 -Wall -Werror tuned.f90 use.f90 -o use && ./use"), hostile_ + "\n");
}

TEST_F(ExportConsumers, ShReadsTheEnvironment) {
  exported({"-o", "tuned.env", "--rename", "FUSED=PATH"});
  EXPECT_EQ(shell(". ./tuned.env; printenv TEXT class _2d_tile PATH_"), hostile_ + "\n-3\n5000000000\ntrue\n");
}

TEST_F(ExportConsumers, CmakeReadsTheVariablesAndAppliesThem) {
  declare({"k", "f00d", "", {}, {{"BLOCK", 64}, {"FUSED", true}, {"TYPE", "unsigned int"}, {"NAME", "\"a 'b'\""}}});
  tuned(h100, {}, {timed(problem_.defaults, 1)});
  exported({"-o", "tuned.cmake"});
  box_.write("main.c", "int main(void) { TYPE ok = BLOCK == 64 && FUSED && sizeof(NAME) == 6; return !ok; }");
  box_.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
    project(use C)
    include(tuned.cmake)
    file(WRITE text "${warpfit_my_problem_TEXT}")
    add_executable(use main.c)
    warpfit_apply_k(use)
    if(ALL)
      warpfit_apply_my_problem(use)
    endif())");
  shell("cmake -B build -G Ninja && cmake --build build && build/use");
  EXPECT_EQ(box_.read("text"), hostile_);
  EXPECT_THAT(box_.run({"cmake", "-B", "build", "-DALL=ON"}).err, HasSubstr("cannot pass the value of TEXT"));
}

TEST_F(ExportConsumers, PythonReadsTheIni) {
  exported({"-o", "tuned.ini"});
  box_.write("use.py", R"(import ast, configparser, sys
ini = configparser.RawConfigParser()
ini.read_string("[all]\n" + open("tuned.ini").read())
assert len(ini["all"]) == 6 and ini["all"]["TYPE"] == "unsigned int" and ini["all"].getboolean("FUSED")
sys.stdout.buffer.write(ast.literal_eval("b" + ini["all"]["TEXT"].replace("\\?", "?"))))");
  EXPECT_EQ(shell("python3 use.py"), hostile_);
}

TEST_F(ExportConsumers, JsonKeepsEveryNameAndKind) {
  const auto list = nlohmann::json::parse(exported({"--as", "json"}));
  ASSERT_EQ(list.size(), 1);
  EXPECT_EQ(list[0]["config"]["TEXT"], hostile_);
  EXPECT_EQ(list[0]["config"]["2d-tile"], 5'000'000'000);
  EXPECT_EQ(list[0]["config"]["FUSED"], true);
  EXPECT_EQ(list[0]["time_ms"], 1.0);
  const auto asked = nlohmann::json::parse(exported({"--as", "json", "--size", "n=8", "--size", "n=9"}));
  EXPECT_EQ(asked.at(0)["match"], "exact");
  EXPECT_EQ(asked.at(1)["match"], "nearest_size");
}

TEST_F(ExportConsumers, NvccBuildsTheSourceAwayFromItsHeaders) {
  box_.write("lib/twice.h", "#pragma once\n#include \"type.h\"\n__device__ Real twice(Real x) { return 2 * x; }\n");
  box_.write("lib/type.h", "#pragma once\nstruct Tag {};\ntypedef float Real;\n");
  box_.write("k.cu", R"(#include "lib/type.h"
    #include "lib/twice.h"
    /*
    #include "k.toml"
    */
    template <int N> __global__ void fill(Real* y) { y[threadIdx.x] = twice(N + grid); })");
  box_.write("k.toml", R"-(source = "k.cu"
    parameters = { ITEMS = [1, 3], grid = [4, 5] }
    buffers.y = { type = "f32", count = 64, role = "output" }
    launch = [{ kernel = "fill<ITEMS>", grid = ["grid"], block = [64], shared = 16, args = ["y"] }])-");
  declare({"k", "f00d", box_.path("k.toml"), {}, {{"ITEMS", 1}, {"grid", 4}}});
  tuned(h100, {}, {timed({{"ITEMS", 3}, {"grid", 5}}, 1)});
  expect_refusal({"k", "-o", "k.cu"}, 2, "the kernel's own source");
  expect_refusal({"--as", "source"}, 2, "one problem");

  const std::string source = exported({"k", "--as", "source", "--allow-stale"});
  EXPECT_THAT(source, AllOf(HasSubstr("{\"fill<3>\", {5, 1, 1}, {64, 1, 1}, 16}"), HasSubstr("stale"),
                            Not(HasSubstr(box_.path("")))));
  if (!find_program("nvcc")) GTEST_SKIP() << "no nvcc";
  box_.write("away/k.cu", source);
  EXPECT_THAT(shell("cd away && nvcc -std=c++17 -Werror all-warnings -ptx k.cu && cat k.ptx"),
              AllOf(HasSubstr("fillILi3E"), HasSubstr("1098907648")));  // The bits of 16.0f.
}

TEST_F(ExportConsumers, ABuiltInTunedOnTheCpuExportsAtItsCpuSize) {
  ASSERT_EQ(box_.warpfit({"tune", "gemm", "--device", "cpu", "--budget", "1"}).exit_code, 0);
  EXPECT_THAT(exported({"gemm", "--as", "header"}), HasSubstr("match exact"));
  exported({"gemm", "-o", "gemm.cu"});
  if (!find_program("nvcc")) GTEST_SKIP() << "no nvcc";
  EXPECT_THAT(shell("nvcc -std=c++17 -ptx gemm.cu && cat gemm.ptx"), HasSubstr(".entry"));
}

}  // namespace
}  // namespace warpfit::testing
