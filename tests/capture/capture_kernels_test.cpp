// Capturing what a listing chose, as `tune -- PROGRAM` does.
#include "capture/capture_kernels.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "capture/capture.hpp"
#include "problem_file/problem_file.hpp"
#include "system/files.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::capture {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CaptureKernels : public ::testing::Test {
 protected:
  void SetUp() override {
    // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs yet.
    setenv("WARPFIT_LOCKS", folder_.path().c_str(), 1);
    setenv("WARPFIT_CACHE", testing::build_path("tests/capture/cache").c_str(), 1);
    // NOLINTEND(concurrency-mt-unsafe)
    write_source("2");
    if (!std::filesystem::exists(launcher_) || run_plain({{launcher_}}).exit.code != 0)
      GTEST_SKIP() << "no OpenCL device";
  }

  void write_source(const std::string& factor) const {
    write_file_atomically(folder_ / "k.cl",
                          "kernel void grow(global float* y, int n, int step) {"
                          "  int i = get_global_id(0); if (i < n) y[i] = " +
                              factor +
                              " * y[i] + step; }"
                              "kernel void idle(global float* y, int n, int step) {}");
  }

  ProgramCapture capture_at(const std::string& n) const {
    const ProgramRun run{{launcher_, folder_ / "k.cl", "", "8", "grow,idle", n, "4", "f:" + n, "i:" + n, "s:"}};
    std::vector<KernelUse> kernels = list_kernels(run).kernels;
    std::ranges::sort(kernels, {}, &KernelUse::name);
    kernels.resize(kernels_);
    return capture_kernels(run, kernels, folder_ / "out", options_, environment_);
  }

  static CapturedProblem problem_of(const ProgramCapture& capture) {
    EXPECT_EQ(capture.kernels.at(0).why_none, "");
    return capture.kernels.at(0).problem.value_or(CapturedProblem());
  }

  std::string launcher_ = testing::build_path("tests/capture/opencl_launcher");
  // With one block, no other launch has to be tried.
  CaptureOptions options_{.parameters = {"BLOCK=4"}};
  std::size_t kernels_ = 1;
  TemporaryFolder folder_;
  Environment environment_{.worker = {.program = testing::build_path("warpfit")}, .notice = [](const std::string&) {}};
};

TEST_F(CaptureKernels, TheFirstLaunchAndALateOneAreSizesAndAFailureHasItsReason) {
  kernels_ = 2;
  const ProgramCapture capture = capture_at("32");
  EXPECT_THAT(capture.kernels.at(1).why_none, HasSubstr("changed no memory"));
  EXPECT_THAT(problem_of(capture).sizes, ElementsAre(Size::parse("n=32,launch=0"), Size::parse("n=32,launch=1")));

  const Problem problem = read_problem_file(problem_of(capture).path);
  const auto& kernel = std::get<KernelSpec>(problem.body);
  EXPECT_THAT(kernel.other_sizes, ElementsAre(Size::parse("n=32,launch=1")));
  const SeenLaunch seen = kernel.capture.value_or(CaptureRecord()).launches.at(1);
  const auto is_n = ::testing::Field(&ArgumentValue::name, "n");
  EXPECT_THAT(seen.size_arguments, ElementsAre(is_n));
  EXPECT_THAT(seen.constant_arguments, ElementsAre(is_n));
  EXPECT_THAT(seen.other_integers, ElementsAre(::testing::Field(&ArgumentValue::name, "step")));
  EXPECT_TRUE(has_code_as_captured(problem));

  // With another default, nothing says any more what the program itself does.
  Problem edited = problem;
  edited.space.parameters.back().default_value = 1;
  EXPECT_FALSE(has_code_as_captured(edited));
}

TEST_F(CaptureKernels, EachDeviceGetsAProblemOfItsOwn) {
  const std::string path = problem_of(capture_at("32")).path;
  std::string text = read_text(path);
  const std::string key = "\ndevice = \"";
  ASSERT_THAT(text, HasSubstr(key));
  write_file_atomically(path, text.insert(text.find(key) + key.size(), "another "));
  EXPECT_NE(problem_of(capture_at("64")).path, path);
  EXPECT_EQ(read_text(path), text);
}

TEST_F(CaptureKernels, ItResumesAddsSizesAndStartsAfreshWithoutLosingEdits) {
  options_.deadline = std::chrono::steady_clock::now();
  const std::string path = problem_of(capture_at("32")).path;
  options_.deadline.reset();
  EXPECT_TRUE(capture_at("32").end.has_value());
  EXPECT_FALSE(capture_at("32").end.has_value());
  EXPECT_EQ(problem_of(capture_at("64")).size, Size::parse("n=64,launch=0"));
  EXPECT_FALSE(capture_at("32").end.has_value());

  write_source("3");
  EXPECT_EQ(problem_of(capture_at("64")).path, path);
  EXPECT_EQ(read_problem_file(path).size, Size::parse("n=64,launch=0"));

  const std::string copy = folder_ / "out/grow.source/grow.cl";
  write_file_atomically(copy, read_text(copy) + "// mine");
  EXPECT_FALSE(has_code_as_captured(read_problem_file(path)));
  write_source("4");
  const std::string other = problem_of(capture_at("64")).path;
  EXPECT_THAT(captured_problem_files(folder_ / "out"), ElementsAre(path, other));
  EXPECT_THAT(read_text(copy), HasSubstr("// mine"));
}

}  // namespace
}  // namespace warpfit::capture
