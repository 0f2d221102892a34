// Each rule of docs/verification.md, with a wrong variant that it rejects or a right one that it must let pass.
#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "tests/support/text_checks.hpp"
#include "tests/verify/verifier.hpp"

namespace warpfit::testing {
namespace {

class Rules : public Verifier {
 protected:
  // One thread for each item `i` of `n` runs `body`, with the buffers `y` and `x`, and the variant's number in `way`.
  void write_body(const std::string& body, const std::string& y_type = "float") {
    write_kernel(
        fmt::format("KERNEL void k(GLOBAL {}* y, GLOBAL const float* x, int n, int way) {{\n"
                    "  const int i = THREAD;\n  if (i >= n) return;\n  {}\n}}",
                    y_type, body));
  }

  // `y` and `x` are the keys of those buffers, whose count is `n` unless they give one.
  std::string load_buffers(int n, const std::string& y, const std::string& x, const std::string& tables = "") {
    const auto table = [](const std::string& keys) {
      const auto lacks = [&keys](const char* key) { return keys.find(key) == std::string::npos; };
      return fmt::format("{{{}{}{}}}", keys, lacks("type") ? ", type = 'f32'" : "",
                         lacks("count") ? ", count = 'n'" : "");
    };
    return load(
        fmt::format("parameters = {{WAY = 'range(8)'}}\nsize = {{n = {}}}\nbuffers = {{y = {}, x = {}}}\n"
                    "launch = [{{kernel = 'k', grid = ['ceil_div(n, 64)'], block = [64], args = ['y', 'x', 'i32(n)', "
                    "'i32(WAY)']}}]\n{}",
                    n, table(y), table(x), tables));
  }

  const std::string output_ = "role = 'output'";
  const std::string random_ = "fill = 'random'";
};

// What the device screens must agree with the host, so these also run through OpenCL, on buffers that it verifies.
class ScreenedRules : public Rules {
 protected:
  static constexpr int many = 40'000;
};

TEST_P(ScreenedRules, AnUpdateOfOneUlpMayNotBeLeftOut) {
  write_body("if (way == 0 || i < n - 1) y[i] += 6e-5f * x[i];");
  load_buffers(many, "role = 'inout', range = [600, 900]", "range = [0.9, 1.1]");
  EXPECT_EQ(fault_of("WAY=0"), "");
  EXPECT_TRUE(contains(fault_of("WAY=1"), "(it was left as it started)"));
}

TEST_P(ScreenedRules, ALongSumMayOverwriteItsOwnEarlierResultInAnotherOrder) {
  write_body(
      "float sum = 0;\n"
      "for (int j = 0; j < 400; ++j) sum += x[i + (way == 1 ? 399 - j : j)];\n"
      "if (way != 2 || i != 77) y[i] = sum;");
  std::vector<float> x(many + 400);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = 1.5F + std::sin(static_cast<float>(i));
  std::vector<float> y(many);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = std::accumulate(&x[i], &x[i + 400], 0.0F);
  write_data("x", x);
  write_data("y", y);
  load_buffers(many, "role = 'inout', file = 'y', expected = 'y'", "file = 'x', count = 'n + 400'");
  EXPECT_EQ(fault_of("WAY=1"), "");
  EXPECT_TRUE(contains(fault_of("WAY=2"), "on perturbed data, y[77] is"));
  if (GetParam() != std::string("opencl")) return;
  device().moved_bytes = 0;
  EXPECT_EQ(fault_of("WAY=1"), "");
  EXPECT_LT(device().moved_bytes, 100'000U) << "once the rounding is known, the device passes it by itself";
}

TEST_P(ScreenedRules, IntegersMayDifferByTheirAtol) {
  write_body("y[i] = (int)(100 * x[i]) + (i % 2 ? way : -way);", "short");
  load_buffers(2 * many, "type = 'i16', role = 'output', atol = 2", random_);
  device().moved_bytes = 0;
  EXPECT_EQ(fault_of("WAY=2"), "");
  if (GetParam() == std::string("opencl")) {
    EXPECT_LT(device().moved_bytes, 100'000U);
  }
  EXPECT_TRUE(contains(fault_of("WAY=3"), "y[0] is"));
}

TEST_P(ScreenedRules, EachArrayInAnAllocationHasItsOwnScale) {
  write_body("y[i] = i < n * 3 / 4 ? 1e7f * x[i] : x[i] * (way && i == n - 9 ? 1.01f : 1.0f);");
  load_buffers(many, output_, "range = [1, 2]");
  EXPECT_EQ(fault_of("WAY=0"), "");
  EXPECT_TRUE(contains(fault_of("WAY=1"), "y[39991] is"));
}

INSTANTIATE_TEST_SUITE_P(Verify, ScreenedRules, ::testing::Values("cpu", "opencl"), backend_of_test);

TEST_P(Rules, ASmallArrayThatIsPassedAtAnOffsetHasItsOwnScale) {
  write_kernel(
      "KERNEL void k(float* large, float* small, const float* x, int way) {\n"
      "  large[THREAD] = 1e7f * x[THREAD];\n"
      "  if (THREAD < 4) small[THREAD] = x[THREAD] * (way ? 1.01f : 1.0f);\n}");
  load(
      "parameters = {WAY = [0, 1]}\n"
      "buffers = {y = {type = 'f32', count = 1028, role = 'output'}, x = {type = 'f32', count = 1024}}\n"
      "launch = [{kernel = 'k', grid = [16], block = [64], args = ['y', 'y + 1024', 'x', 'i32(WAY)']}]");
  EXPECT_TRUE(contains(fault_of("WAY=1"), "y[1024] is"));
}

TEST_P(Rules, AMarkerIsNoScaleWhateverItsValue) {
  write_body("y[i] = i % 5 || i == 0 ? x[0] : x[i] * 1e-6f * (way ? 1.01f : 1.0f);");
  for (const char* marker : {"1e9", "9999", "-1"}) {
    load_buffers(2000, output_, fmt::format("fill = '{} if i == 0 else 1 + i / 7'", marker));
    EXPECT_EQ(fault_of("WAY=0"), "") << marker;
    EXPECT_TRUE(contains(fault_of("WAY=1"), "y[5] is")) << marker;
  }
}

TEST_P(Rules, RoundingErrorsWhereTermsCancelAreNotTakenForASmallArray) {
  write_body(
      "const float a = x[i], b = 0.3f * a, c = 0.7f * a;\n"
      "y[i] = (i < n * 3 / 4 ? a : 0) + (way ? (a - b) - c : (b + c) - a);");
  load_buffers(4000, output_, "range = [1, 2]");
  EXPECT_EQ(fault_of("WAY=1"), "");
}

TEST_P(Rules, ABranchThatHangsOnARoundingErrorRejectsNoRightVariant) {
  // The program's own data is far from the threshold. Among the perturbed values, a few lie within rounding of it.
  write_body(
      "const float scaled = way == 1 ? x[i] * 1.0000003f : x[i];\n"
      "y[i] = scaled > 0.95f || (way == 2 && i == 5) ? 1 : 0;",
      "int");
  std::vector<float> x(1'000'000, 1);
  std::fill_n(x.begin(), 4, 0.5F);
  x[5] = 0.96F;
  write_data("x", x);
  load_buffers(1'000'000, "type = 'i32', role = 'output'", "file = 'x'");
  EXPECT_EQ(fault_of("WAY=1"), "");
  EXPECT_TRUE(contains(fault_of("WAY=2"), "on perturbed data, y[5] is 1, expected 0"));
}

TEST_P(Rules, WhereTheReferenceGivesNaNOnPerturbedDataAnythingPasses) {
  write_body("const float root = sqrtf(x[i] - 0.91f);\ny[i] = way ? fmaxf(root, 0.0f) : root;");
  EXPECT_EQ(load_buffers(1000, output_, "fill = 1"), "");
  const Outcome outcome = trial("WAY=1");
  EXPECT_TRUE(outcome.ok() && outcome.perturbed.passed) << outcome.message;
}

TEST_P(Rules, PerturbedDataIsNotUsedIfMostResultsAreNaN) {
  write_body("y[i] = sqrtf(x[i] - 0.99f) + 0 * way;");
  EXPECT_TRUE(contains(load_buffers(1000, output_, "fill = 1"), "NaN"));
  const Outcome outcome = trial("WAY=1");
  EXPECT_TRUE(outcome.ok() && !outcome.perturbed.passed) << outcome.message;
}

TEST_P(Rules, IntegersThatAreOnlyOverwrittenDoNotStartAsTheirResult) {
  write_body("if (i > 0 && (way == 0 || i < n / 2)) y[i] = i < 10;", "int");
  EXPECT_EQ(load_buffers(100, "type = 'i32', role = 'inout', fill = 0", random_), "");
  EXPECT_EQ(fault_of("WAY=0"), "");
  EXPECT_EQ(fault_of("WAY=1"), "on perturbed data, y[50] is 1, expected 0");
}

TEST_P(Rules, IntegersThatAreReadAreNotPerturbed) {
  write_body("y[i] = way ? 5 : y[i] + 5;", "int");
  EXPECT_EQ(load_buffers(100, "type = 'i32', role = 'inout', fill = 0", random_), "");
  EXPECT_EQ(fault_of("WAY=1"), "");
}

TEST_P(Rules, AnInputThatTheReferenceWritesOnlyOnPerturbedDataIsCheckedThere) {
  write_body("y[i] = x[i];\nif (way == 0 && i % 2 == 0) ((float*)x)[i] *= x[i];");
  EXPECT_EQ(load_buffers(100, output_, "fill = 1"), "");
  EXPECT_EQ(fault_of("WAY=0"), "");
  EXPECT_TRUE(contains(fault_of("WAY=1"), "on perturbed data, x[0] is"));
}

TEST_P(Rules, FloatsThatAreIndexesKeepTheirWholePart) {
  write_body("const int from = way ? n - 1 - i : i;\ny[(int)x[from]] = from;");
  EXPECT_EQ(load_buffers(1000, output_, "fill = 'i * 7 % n'"), "");
  EXPECT_EQ(fault_of("WAY=1"), "");
}

TEST_P(Rules, ASortedInputStaysSorted) {
  write_body(
      "int below = 0;\n"
      "if (way == 0) for (int j = 0; j < n; ++j) below += x[j] < y[i];\n"
      "else while (below < n && x[below] < y[i]) ++below;\n"
      "y[i] = below;");
  EXPECT_EQ(load_buffers(500, "role = 'inout', range = [0, 1]", "fill = 'i / n'"), "");
  EXPECT_EQ(fault_of("WAY=1"), "");
}

TEST_P(Rules, ABufferWhosePaddingMustStayZeroCanBeExempted) {
  write_body("y[i] += x[i] + (way ? x[n] : 0);");
  const std::string padded = "count = 'n + 1', fill = 'i < n'";
  load_buffers(100, "role = 'inout'", padded);
  EXPECT_TRUE(contains(fault_of("WAY=1"), "on perturbed data"));
  load_buffers(100, "role = 'inout'", padded + ", perturb = false");
  EXPECT_EQ(fault_of("WAY=1"), "");
}

TEST_P(Rules, ADefaultThatDisagreesWithTheExpectedFileJudgesNothing) {
  write_body("y[i] = (way ? 2 : 3) * x[i];");
  write_data("y", std::vector<float>(100, 2));
  EXPECT_TRUE(contains(load_buffers(100, "role = 'output', expected = 'y'", "fill = 1"), "the expected results"));
  EXPECT_EQ(fault_of("WAY=1"), "");
}

TEST_P(Rules, ExactnessThatRestsOnWholeNumbersIsNotAskedOfPerturbedData) {
  write_body("y[i] = way ? (x[i] + x[i + 1]) + x[i + 2] : x[i] + (x[i + 1] + x[i + 2]);");
  load_buffers(1000, "role = 'output', rtol = 0", "count = 'n + 2', fill = 'i % 3'");
  EXPECT_EQ(fault_of("WAY=1"), "");
}

TEST_P(Rules, ATimedRunStartsFromAPoisonedOutputToo) {
  // The second element counts the runs that found the first one filled.
  write_kernel(
      "__device__ int skipped;\n"
      "KERNEL void k(float* y, const float* x, int n, int way) {\n"
      "  if (THREAD != 0) return;\n"
      "  if (y[0] == y[0]) ++skipped;\n"
      "  y[0] = x[0], y[1] = skipped;\n}");
  load_buffers(2, output_, random_);
  const Comparison comparison = measurer().compare({variant("WAY=1")}, {.least_rounds = 3, .most_rounds = 3});
  EXPECT_EQ(comparison.variants.front().outcome.message, "");
}

TEST_P(Rules, AFinalistsLastTimedRunIsChecked) {
  write_kernel(
      "__device__ int runs;\n"
      "KERNEL void k(float* y, const float* x, int n, int way) {\n"
      "  if (THREAD == 0 && (way == 0 || ++runs < 6)) y[0] = x[0];\n}");
  load_buffers(1, output_, random_);
  const Comparison comparison =
      measurer().compare({variant("WAY=0"), variant("WAY=1")}, {.least_rounds = 6, .most_rounds = 6});
  EXPECT_TRUE(comparison.variants[0].outcome.perturbed.passed);
  EXPECT_TRUE(contains(comparison.variants[1].outcome.message, "in its last timed run, y[0] is"));
}

TEST_P(Rules, ABuffersToleranceTakesThePlaceOfTheProblems) {
  write_body("y[i] = x[i] * (1 + 0.005f * way);");
  load_buffers(100, "role = 'output', rtol = 0.007", random_, "verify = {rtol = 0.5}");
  EXPECT_EQ(fault_of("WAY=1"), "");
  EXPECT_NE(fault_of("WAY=2"), "");
}

TEST_P(Rules, AToleranceThatCannotApplyIsAnError) {
  write_body("y[i] = x[i] + way;", "int");
  const auto error_with = [this](const std::string& y, const std::string& x, const std::string& tables = "") {
    return error_of<InputError>([&] { load_buffers(10, "type = 'i32', role = 'output'" + y, x, tables); });
  };
  EXPECT_TRUE(contains(error_with(", rtol = 0.1", random_), "'y' holds no floats"));
  EXPECT_TRUE(contains(error_with("", random_, "verify = {rtol = 0.1}"), "cannot apply"));
  EXPECT_TRUE(contains(error_with("", "atol = 1"), "goes with an output or inout buffer"));
  EXPECT_TRUE(contains(error_with(", atol = -1", random_), "negative"));
  load_buffers(10, "type = 'i32', role = 'output'", "range = [0, 9]", "verify = {atol = 1}");
  EXPECT_EQ(fault_of("WAY=1"), "");
}

TEST_P(Rules, TheShareOfAnOutputThatStaysUnwrittenIsTold) {
  write_body("if (i < n / 16 + way) y[i] = x[i];");
  load_buffers(1600, output_, random_);
  ASSERT_EQ(measurer().notices().size(), 1U);
  EXPECT_TRUE(contains(measurer().notices().front(), "leaves 93% of 'y' unwritten"));
}

// With way = w, each of 2^w threads reduces its share of x.
class Partials : public Rules {
 protected:
  void write_reduction(const std::string& step, const std::string& type) {
    write_body(fmt::format("const int threads = 1 << way % 4;\n"
                           "if (i >= threads || (way == 6 && i == 1)) return;\n"
                           "{0} result = 100 * x[i];\n"
                           "for (int j = i + threads; j < (way == 5 ? n / 2 : n); j += threads) {{\n"
                           "  const {0} next = 100 * x[j];\n  {1};\n}}\n"
                           "y[i] = result;",
                           type, step),
               type);
  }

  void expect_only_right_ways_pass(const std::string& keys, const std::string& x, const std::string& value) {
    load_buffers(1000, "role = 'output', count = '2 ** (WAY % 4)', " + keys, x);
    for (const char* right : {"WAY=1", "WAY=2", "WAY=3"}) EXPECT_EQ(fault_of(right), "") << keys;
    EXPECT_TRUE(contains(fault_of("WAY=5"), value));
    EXPECT_EQ(fault_of("WAY=6"), "the partial result y[1] was never written");
  }
};

TEST_P(Partials, AreComparedByTheirSum) {
  write_reduction("result += next", "float");
  expect_only_right_ways_pass("combine = 'sum'", random_, "the sum of y is");
}

TEST_P(Partials, AreComparedByTheirMinimumOrMaximum) {
  write_reduction("if (next < result) result = next", "float");
  expect_only_right_ways_pass("combine = 'min'", "fill = '-i'", "the minimum of y is");
  write_reduction("if (next > result) result = next", "int");
  expect_only_right_ways_pass("type = 'i32', combine = 'max'", "fill = 'i'", "the maximum of y is");
}

TEST_P(Partials, MayBeExpectedAsAFileOfAnyLengthAndHaveRoomToSpare) {
  write_reduction("result += next", "float");
  write_data("y", std::vector<float>{60'000, 40'000, 0});
  load_buffers(1000, "role = 'output', count = '2 ** (WAY % 4)', combine = 'sum', expected = 'y'", "fill = 1");
  EXPECT_EQ(fault_of("WAY=3"), "");
  load_buffers(1000, "role = 'output', count = 64, combine = 'sum'", "fill = 1");
  EXPECT_EQ(fault_of("WAY=3"), "");
  EXPECT_TRUE(contains(fault_of("WAY=6"), "the sum of y is 75000, expected 100000"));
}

INSTANTIATE_TEST_SUITE_P(Verify, Rules, ::testing::Values("cpu"), backend_of_test);
INSTANTIATE_TEST_SUITE_P(Verify, Partials, ::testing::Values("cpu"), backend_of_test);

}  // namespace
}  // namespace warpfit::testing
