#include "tests/capture/capture_fixture.hpp"

namespace warpfit::testing {
namespace {

class CaptureOpencl : public CaptureTest {
 protected:
  CaptureOpencl() : CaptureTest("opencl_program", "opencl") {
    // The program's own builds are not what is tested, so all tests share them.
    box_.set_environment("POCL_CACHE_DIR", build_path("tests/capture/pocl-cache"));
  }

  // With one value for each parameter, no other launch has to be tried.
  static Words blend(Words more = {}) {
    more.insert(more.end(), {"--kernel", "blend", "--parameter", "BLOCK=64", "--parameter", "REPEAT=2"});
    return more;
  }

  void SetUp() override {
    if (!std::filesystem::exists(program_) || !box_.run({program_}).ok()) GTEST_SKIP() << "no OpenCL device";
  }
};

TEST_F(CaptureOpencl, ListsKernelsOverThreadsAndProcessesAndAfterACrash) {
  using Launches = std::map<std::string, int>;
  EXPECT_EQ(launches_of(command({"crash"})), (Launches{{"blend", 3}, {"reverse", 1}}));
  EXPECT_EQ(launches_of({"sh", "-c", "\"$0\" threads & \"$0\" blend; wait", program_}),
            (Launches{{"blend", 603}, {"reverse", 1}}));
}

TEST_F(CaptureOpencl, TheProgramKeepsItsInputOutputAndStatus) {
  const ProcessResult listed = capture({}, command({"blend", "1000", "7"}));
  EXPECT_EQ(listed.exit_code, 7);
  EXPECT_THAT(listed.out, ::testing::StartsWith(box_.run(command({"blend"})).out));
  EXPECT_EQ(box_.run({"sh", "-c", "echo typed | \"$0\" capture -- cat", build_path("warpfit")}).out, "typed\n");
}

TEST_F(CaptureOpencl, AMovedProblemReplaysAtEachCapturedSizeAndKeepsEdits) {
  capture_unnoticed({"--kernel", "blend", "--skip", "1", "--parameter", "REPEAT=1,4", "--parameter", "BLOCK=64,256"},
                    {"blend"});
  const std::string first = box_.read("out/blend.toml");
  EXPECT_THAT(first, HasSubstr(R"(args = ["y", "x", "null", "f32(0.2))"));
  EXPECT_THAT(first, HasSubstr("REPEAT = { values = [1, 4, 2], default = 2, overrides = true }"));
  EXPECT_THAT(first, HasSubstr("default = 64"));
  EXPECT_THAT(first, HasSubstr("-cl-mad-enable"));

  box_.write("out/blend.toml", first + "\n[verify]\nrtol = 1e-3\n");
  const Words tune = {"tune", "out/blend.toml", "--budget", "1", "--format", "json"};
  box_.warpfit(tune);
  capture_unnoticed({"--kernel", "blend"}, {"blend", "3000"});
  EXPECT_EQ(nlohmann::json::parse(box_.warpfit(tune).out).at(0).at("trials").at(0).at("reused"), true);
  EXPECT_THAT(box_.read("out/blend.toml"), HasSubstr("rtol = 1e-3"));
  std::filesystem::rename(box_.path("out"), box_.path("moved"));
  expect_replays("moved/blend.toml");
  expect_replays("moved/blend.toml", {"--size", "n=3000", "--set", "BLOCK=256", "--set", "REPEAT=4"});
}

TEST_F(CaptureOpencl, TheOrderOfTheDriversHandlesDoesNotChangeTheProblem) {
  capture_unnoticed(blend(), {"rising"});
  const auto without_record = [this] {
    const std::string text = box_.read("out/blend.toml");
    return text.substr(0, text.find("[capture]"));
  };
  const std::string rising = without_record();
  capture_unnoticed(blend({"--force"}), {"falling"});
  EXPECT_EQ(without_record(), rising);
  capture_unnoticed(blend(), {"rising", "3000"});
  expect_replays("out/blend.toml", {"--size", "n=3000"});
}

TEST_F(CaptureOpencl, SubBuffersKeepTheirPlacesAndABlockThatTheKernelCannotTakeIsRejected) {
  capture_unnoticed({"--kernel", "reverse"}, {"blend"});
  EXPECT_THAT(box_.read("out/reverse.toml"), HasSubstr(R"("pool + 256")"));
  expect_replays("out/reverse.toml");
  const ProcessResult other = replay("out/reverse.toml", {"--set", "BLOCK=64"});
  EXPECT_THAT(other.out + other.err, HasSubstr("wrong_result"));
}

TEST_F(CaptureOpencl, AGlobalOffsetAndAGroupThatTheDriverChoseReplay) {
  capture_unnoticed(blend(), {"offset"});
  expect_replays("out/blend.toml");
}

TEST_F(CaptureOpencl, ALaunchThatWaitsForTheProgramDoesNotHangIt) {
  capture_unnoticed(blend(), {"event"});
  expect_replays("out/blend.toml");
}

TEST_F(CaptureOpencl, OfSeveralProcessesOneCaptures) {
  const ProcessResult result =
      capture(blend({"-o", "out"}), {"sh", "-c", "\"$0\" blend & \"$0\" blend; wait", program_});
  const std::string alone = box_.run(command({"blend"})).out;
  EXPECT_EQ(result.out, alone + alone);
  EXPECT_EQ(box_.read("out/blend.data/1000/y.expected.bin").size(), 4000U);
}

TEST_F(CaptureOpencl, WhatCannotBeCapturedIsRefusedWithItsReason) {
  expect_refusal({"--kernel", "blnd"}, {"blend"}, 2, "reverse");
  expect_refusal({"--kernel", "blend", "--skip", "3"}, {"blend"}, 1, "it ran 3 times");
  expect_refusal({"--kernel", "paint"}, {"image"}, 1, "argument 1 is an image");
  expect_refusal({"--kernel", "blend", "--parameter", "REPAET=1,2"}, {"blend"}, 2, "REPEAT");
}

TEST_F(CaptureOpencl, AFileThatNoCaptureWroteIsReplacedOnlyByForce) {
  box_.write("out/blend.toml", "mine");
  EXPECT_EQ(capture({"--kernel", "blend", "-o", "out"}, command({"blend"})).exit_code, 2);
  EXPECT_EQ(box_.read("out/blend.toml"), "mine");
  capture_unnoticed(blend({"--force"}), {"blend"});
  EXPECT_THAT(box_.read("out/blend.toml"), HasSubstr("[[launch]]"));
}

}  // namespace
}  // namespace warpfit::testing
