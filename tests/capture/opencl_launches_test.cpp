// What becomes of a launch, and of the folder that its problem goes to.
#include "tests/capture/capture_fixture.hpp"

namespace warpfit::testing {
namespace {

constexpr const char* two_kernels = R"(
kernel void twice(global const float* x, global float* y, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] = 2 * x[i];
}
kernel void unguarded(global const float* x, global float* y, int n) { y[get_global_id(0)] = x[get_global_id(0)]; }
)";

class CaptureLaunches : public CaptureTest {
 protected:
  CaptureLaunches() : CaptureTest("opencl_launcher", "opencl") {
    box_.set_environment("POCL_CACHE_DIR", build_path("tests/capture/pocl-cache"));
    box_.write("k.cl", two_kernels);
  }

  void SetUp() override {
    if (!std::filesystem::exists(program_) || !box_.run({program_}).ok()) GTEST_SKIP() << "no OpenCL device";
  }

  static Words launching(const std::string& kernels, int n, int threads, int group) {
    const std::string count = std::to_string(n);
    return {"k.cl",       "",           "1",         kernels, std::to_string(threads), std::to_string(group),
            "f:" + count, "z:" + count, "i:" + count};
  }

  std::string line_of(const std::string& file, const std::string& start) const {
    const std::string text = box_.read(file);
    const std::size_t at = text.find("\n" + start) + 1;
    return at == 0 ? "" : text.substr(at, text.find('\n', at) - at);
  }
};

TEST_F(CaptureLaunches, OneRunCapturesSeveralKernelsAndOneThatFailsStopsNoOther) {
  const ProcessResult result =
      capture({"--kernel", "absent", "--kernel", "twice", "--kernel", "unguarded", "-o", "out"},
              command(launching("twice,unguarded", 48, 48, 0)));
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, HasSubstr("absent"));
  EXPECT_THAT(line_of("out/twice.toml", "constraints"), Not(HasSubstr("%")));
  // The driver's own choice is the default, and a processor gets small work-groups.
  EXPECT_EQ(line_of("out/unguarded.toml", "BLOCK"), "BLOCK = { values = [0, 1, 2, 4, 8, 16, 24, 48], default = 0 }");
  expect_replays("out/unguarded.toml");
  expect_replays("out/unguarded.toml", {"--set", "BLOCK=24"});
}

TEST_F(CaptureLaunches, InitAndCaptureAgreeOnAKernel) {
  capture_unnoticed({"--kernel", "twice"}, launching("twice", 1000, 1024, 64));
  const ProcessResult drafted = box_.warpfit({"init", "k.cl", "--kernel", "twice", "-o", "draft.toml"});
  ASSERT_EQ(drafted.exit_code, 0) << drafted.err;
  for (const char* entry : {"grid", "block", "constraints"}) {
    EXPECT_THAT(line_of("out/twice.toml", entry), HasSubstr("BLOCK"));
    EXPECT_EQ(line_of("out/twice.toml", entry), line_of("draft.toml", entry));
  }
  const auto values_in = [this](const std::string& file) {
    const std::string line = line_of(file, "BLOCK");
    return line.substr(0, line.find(']'));
  };
  EXPECT_EQ(values_in("out/twice.toml"), values_in("draft.toml"));
}

TEST_F(CaptureLaunches, TheUsersFilesSurviveAndAnEditOfTheRealSourceIsNoticed) {
  box_.write("out/twice.data/run.h5", "results");
  box_.write("out/twice.source/notes.txt", "notes");
  capture_unnoticed({"--kernel", "twice", "--parameter", "BLOCK=4"}, launching("twice", 6, 8, 4));
  box_.write("out/twice.data/6/mine", "mine");
  capture_unnoticed({"--kernel", "twice", "--parameter", "BLOCK=4", "--force"}, launching("twice", 7, 8, 4));
  EXPECT_EQ(
      box_.read("out/twice.data/run.h5") + box_.read("out/twice.source/notes.txt") + box_.read("out/twice.data/6/mine"),
      "resultsnotesmine");
  EXPECT_FALSE(std::filesystem::exists(box_.path("out/twice.data/6/x.bin")));

  box_.write("k.cl", std::string(two_kernels) + "// edited\n");
  EXPECT_THAT(replay("out/twice.toml").err, HasSubstr("k.cl has changed since it was captured"));
  box_.write("other/twice.source/twice.cl", "mine");
  EXPECT_EQ(
      capture({"--kernel", "twice", "--parameter", "BLOCK=4", "-o", "other"}, command(launching("twice", 7, 8, 4)))
          .exit_code,
      2);
  EXPECT_EQ(box_.read("other/twice.source/twice.cl"), "mine");
}

TEST_F(CaptureLaunches, AProblemWithAHistoryFileTakesAnotherSizeAndKeepsItsEdits) {
  using namespace std::string_literals;
  const std::string written = R"x(name = "twice"
source = "twice.source/twice.cl"
[size]
n = 6
[parameters]
BLOCK = { values = [4, 32], default = 4 }
[buffers]
x = { type = "f32", file = "twice.data/{n}/x.bin" }
y = { type = "f32", file = "twice.data/{n}/y.bin", role = "inout", expected = "twice.data/{n}/y.expected.bin" }
[[launch]]
kernel = "twice"
grid = ["ceil_div(n, BLOCK)"]
block = ["BLOCK"]
args = ["x", "y", "i32(n)"]
)x";
  std::string history = "piece " + written + "\0size n=n\0capture \0"s;
  for (const char* value : {"block 0=4", "block 1=1", "block 2=1", "count x=6", "count y=6", "local shared memory=0",
                            "n=6", "threads 0=8", "threads 1=1", "threads 2=1"}) {
    history += "value "s + value + '\0';
  }
  capture_unnoticed({"--kernel", "twice", "--parameter", "BLOCK=4"}, launching("twice", 6, 8, 4));
  box_.write("out/twice.data/history", history);
  box_.write("out/twice.toml", written + "# mine\n[verify]\nrtol = 1e-3\n");

  capture_unnoticed({"--kernel", "twice"}, launching("twice", 7, 8, 4));
  EXPECT_THAT(box_.read("out/twice.toml"), HasSubstr("# mine\n[verify]\nrtol = 1e-3"));
  EXPECT_FALSE(std::filesystem::exists(box_.path("out/twice.data/history")));
  expect_replays("out/twice.toml");
  expect_replays("out/twice.toml", {"--size", "n=7"});
}

TEST_F(CaptureLaunches, AppendedElementsMayComeInAnyOrder) {
  box_.write("k.cl", R"(
kernel void keep(global int* kept, global int* count) {
  for (int i = get_local_id(0); i < 16; i += get_local_size(0)) kept[atomic_inc(count)] = get_group_id(0) * 16 + i + 1;
})");
  capture_unnoticed({"--kernel", "keep"}, {"k.cl", "", "1", "keep", "4", "4", "z:16", "z:1"});
  EXPECT_THAT(line_of("out/keep.toml", "kept"), HasSubstr("unordered = true"));
  expect_replays("out/keep.toml", {"--set", "BLOCK=2"});
}

}  // namespace
}  // namespace warpfit::testing
