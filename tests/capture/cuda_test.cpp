// Real nvcc programs on the stand-in runtime. None of this runs on a GPU.
#include "tests/capture/capture_fixture.hpp"

namespace warpfit::testing {
namespace {

class CaptureCuda : public CaptureTest {
 protected:
  explicit CaptureCuda(const std::string& program = "cuda_program") : CaptureTest(program, "cpu") {
    box_.set_environment("LD_LIBRARY_PATH", build_path("stand_in/cudart/lib"));
  }

  void SetUp() override {
    if (!std::filesystem::exists(program_)) GTEST_SKIP() << "no compiler for " << program_;
  }

  static Words kernel(const std::string& name, Words more = {}) {
    more.insert(more.end(), {"--kernel", name, "--source", source_path("tests/capture/programs/kernels.cu"),
                             "-DSCALE=3", "-I", source_path("tests/capture/programs/include")});
    return more;
  }
};

TEST_F(CaptureCuda, ListsKernelsByTheirNamesInTheSource) {
  EXPECT_EQ(launches_of(command({"threads"})), (std::map<std::string, int>{{"sim::blend<float, 2>", 60}}));
}

TEST_F(CaptureCuda, AStaticRuntimeIsRecognisedAlsoBehindALauncher) {
  for (const Words& words : {Words{program_ + "_static"}, Words{"env", program_ + "_static"}}) {
    const ProcessResult result = capture({}, words);
    EXPECT_NE(result.exit_code, 0);
    EXPECT_THAT(result.err, HasSubstr("-cudart shared"));
    EXPECT_THAT(result.err, HasSubstr("CMAKE_CUDA_RUNTIME_LIBRARY=Shared"));
  }
}

TEST_F(CaptureCuda, TemplateArgumentsAndMacrosBecomeParametersOfAProblemThatStandsAlone) {
  std::filesystem::copy(source_path("tests/capture/programs"), box_.path("project"),
                        std::filesystem::copy_options::recursive);
  const nlohmann::json entry = {{"directory", box_.path("project")},
                                {"file", "kernels.cu"},
                                {"command", "nvcc -DSCALE=3 -Iinclude -c kernels.cu"}};
  box_.write("project/compile_commands.json", nlohmann::json::array({entry}).dump());
  capture_unnoticed({"--kernel", "blend", "--source", "project/kernels.cu", "-p", "project", "--parameter",
                     "UNROLL=1,4", "--parameter", "BIAS=0,1,2"},
                    {"error"});
  std::filesystem::remove_all(box_.path("project"));
  EXPECT_THAT(box_.read("out/blend.toml"), HasSubstr("sim::blend<float, UNROLL>"));
  expect_replays("out/blend.toml", {"--set", "UNROLL=4", "--set", "BIAS=2", "--set", "BLOCK=256"});
  const ProcessResult other = replay("out/blend.toml", {"--set", "BIAS=0"});
  EXPECT_THAT(other.out + other.err, HasSubstr("wrong_result"));
}

TEST_F(CaptureCuda, PointersInStructsAndVariablesKeepTheirPlaces) {
  capture_unnoticed(kernel("smooth"), {"pool"});
  capture_unnoticed(kernel("smooth"), {"pool", "300"});
  EXPECT_THAT(box_.read("out/smooth.toml"), HasSubstr(R"(symbol = "weights")"));
  EXPECT_THAT(box_.read("out/smooth.toml"), Not(HasSubstr("unused_table")));
  expect_replays("out/smooth.toml");
  expect_replays("out/smooth.toml", {"--size", "count=300"});
}

TEST_F(CaptureCuda, ArraysOfSeveralTypesShareAnAllocation) {
  capture_unnoticed(kernel("gather"), {"pool"});
  expect_replays("out/gather.toml");
}

TEST_F(CaptureCuda, OtherThreadsDoNotChangeWhatIsSaved) {
  capture_unnoticed(kernel("blend", {"--skip", "9"}), {"threads"});
  expect_replays("out/blend.toml");
}

TEST_F(CaptureCuda, SharedMemoryGrowsWithTheBlock) {
  capture_unnoticed(kernel("tile_sums"), {"tiles", "1024"});
  expect_replays("out/tile_sums.toml");
  EXPECT_THAT(box_.read("out/tile_sums.toml"), HasSubstr(R"(combine = "sum")"));
  expect_replays("out/tile_sums.toml", {"--set", "BLOCK=128"});
}

TEST_F(CaptureCuda, ACooperativeLaunchStaysOne) {
  capture_unnoticed(kernel("reverse"), {"reverse"});
  EXPECT_THAT(box_.read("out/reverse.toml"), HasSubstr("cooperative = true"));
  expect_replays("out/reverse.toml");
}

TEST_F(CaptureCuda, WhatCannotBeReplayedIsRefusedWithItsReason) {
  expect_refusal(kernel("clear_rows"), {"rows"}, 1, "rows holds pointers");
  expect_refusal(kernel("clear_hidden"), {"rows"}, 1, "rows holds device addresses");
  expect_refusal(kernel("blend"), {"graph"}, 1, "graph");
}

TEST_F(CaptureCuda, WithNoSourceTheProgramsPtxIsTaken) {
  capture_unnoticed({"--kernel", "tile_sums"}, {"tiles", "256"});
  EXPECT_THAT(box_.read("out/tile_sums.toml"), HasSubstr("tile_sums.source/tile_sums.ptx"));
  expect_replays("out/tile_sums.toml");
}

TEST_F(CaptureCuda, ADiskThatFillsLeavesNothingAndTheProgramUnharmed) {
  const ProcessResult result =
      capture(kernel("blend", {"-o", "out"}), {"sh", "-c", "ulimit -f 16; exec \"$0\" blend 9000", program_});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.err, HasSubstr("cannot save the data"));
  EXPECT_EQ(result.out, box_.run(command({"blend", "9000"})).out);
  EXPECT_FALSE(std::filesystem::exists(box_.path("out")));
}

class CaptureHip : public CaptureCuda {
 protected:
  CaptureHip() : CaptureCuda("hip_program") {}
};

TEST_F(CaptureHip, HostCodeThatClangCompiledIsListedAndCaptured) {
  EXPECT_EQ(launches_of(command({})), (std::map<std::string, int>{{"multiply", 1}}));
  capture_unnoticed({"--kernel", "multiply", "--source", source_path("tests/capture/programs/hip_program.hip")}, {});
  expect_replays("out/multiply.toml");
}

}  // namespace
}  // namespace warpfit::testing
