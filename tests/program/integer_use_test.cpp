#include "program/integer_use.hpp"

#include <gtest/gtest.h>

namespace warpfit::program {
namespace {

class IntegerUse : public ::testing::Test {
 protected:
  void SetUp() override {
    if (const auto probe = read_declarations({}); !probe->unavailable.empty()) GTEST_SKIP() << probe->unavailable;
  }

  // Each body becomes a kernel that has `x`, `step` and `i`.
  static void expect_of_step(bool expected, Language language, const std::string& helpers,
                             const std::vector<std::string>& bodies) {
    const std::string head = language == Language::opencl ? "kernel void " : "__global__ void ";
    const std::string rest = language == Language::opencl ? "(global float* x, int step) { int i = get_global_id(0); "
                                                          : "(float* x, int step) { int i = threadIdx.x; ";
    Program program{.language = language, .source = {"k", helpers}};
    for (const std::string& body : bodies) {
      program.kernels.push_back("k" + std::to_string(program.kernels.size()));
      program.source.text.append("\n")
          .append(head)
          .append(program.kernels.back())
          .append(rest)
          .append(body)
          .append("}");
    }
    const Survey survey = survey_source(program, VendorHeaders::cuda).survey;
    for (std::size_t i = 0; i < bodies.size(); ++i)
      EXPECT_EQ(is_only_computed_with(survey, program.kernels[i], 1), expected) << bodies[i];
    // Otherwise an error in the test's own source would pass for a use that steers.
    for (const SurveyedKernel& kernel : survey.kernels) EXPECT_EQ(kernel.first_error, "");
  }
};

TEST_F(IntegerUse, ArithmeticThatEndsInABufferSteersNothing) {
  expect_of_step(true, Language::opencl, "uint mix(uint v) { v ^= v >> 7; return v * 31u; }",
                 {"x[i] = 1;", "if (i < 9) x[i] += step;", "float t = step * 0.1f; x[i] = sin(t);",
                  "for (int k = 0; k < 4; ++k) *(x + k) = i > 2 ? -step : 0;", "x[i] = mix(step + i) % 100;"});
  expect_of_step(true, Language::cuda, "", {"const float t = step * 0.1f; x[i] += t;"});
}

TEST_F(IntegerUse, ABranchALoopOrAnAddressIsSteeredHoweverTheValueGetsThere) {
  expect_of_step(false, Language::opencl,
                 "int twice(int v) { return 2 * v; }\nvoid clear(global float* x, int n) { x[n] = 0; }\n"
                 "void set(int* to, int v) { *to = v; }",
                 {"if (step) x[i] = 1;",
                  "x[i] = step > 3;",
                  "x[i] = !step;",
                  "x[i] = step % 2 ? 1 : 2;",
                  "x[step] = 1;",
                  "*(x + step) = 1;",
                  "x += step; *x = 1;",
                  "for (int k = step; k < 9; ++k) x[i] += 1;",
                  "while (step--) x[i] += 1;",
                  "switch (step) { case 1: x[i] = 1; }",
                  "x[twice(step)] = 1;",
                  "clear(x, step);",
                  "float t = step * 0.1f; if (t < 1) x[i] = 1;",
                  "x[i] = min(i, step);",
                  "int a = 0, b = 0; for (int k = 0; k < 3; ++k) { x[b] = 1; b = a; a = step; }",
                  "int a[2]; a[0] = step; x[a[0]] = 1;",
                  "int* p = &step; x[*p] = 1;",
                  "x[({ step; })] = 1;",
                  "int n; set(&n, step); x[n] = 1;",
                  "int n; int* p = &n; *p = step; x[n] = 1;"});
  expect_of_step(false, Language::cuda, "__device__ void set(int& to, int v) { to = v; }",
                 {"int n; set(n, step); x[n] = 1;", "auto at = [&] { return step; }; x[at()] = 1;",
                  "__shared__ int n; n = step; x[n] = 1;", "if (const int odd = step & 1) x[i] = 1;",
                  "while (const int left = step - i++) x[0] += 1;", "auto [a, b] = make_int2(step, 1); x[a] = b;",
                  "float whole; modff(step * 0.1f, &whole); x[(int)whole] = 1;"});
}

TEST_F(IntegerUse, LocalMemoryIsNoBuffer) {
  const Program program{
      .language = Language::opencl,
      .source = {"k", "kernel void k(global float* x, int n, local int* s) { s[0] = n; x[s[0]] = 1; }"},
      .kernels = {"k"}};
  const Survey survey = survey_source(program, VendorHeaders::cuda).survey;
  ASSERT_EQ(survey.kernels.at(0).first_error, "");
  EXPECT_FALSE(is_only_computed_with(survey, "k", 1));
}

TEST_F(IntegerUse, SourceThatCannotBeReadMaySteer) {
  const Program program{.language = Language::opencl,
                        .source = {"k", "kernel void k(global float* x, int step) { x[0] = unknown[step]; }"},
                        .kernels = {"k"}};
  EXPECT_FALSE(is_only_computed_with(survey_source(program, VendorHeaders::cuda).survey, "k", 1));
  EXPECT_FALSE(is_only_computed_with({}, "k", 1));
}

}  // namespace
}  // namespace warpfit::program
