#include <gtest/gtest.h>

#include "problem_file/problem_file.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/text_checks.hpp"
#include "workload/instance.hpp"

namespace warpfit::testing {
namespace {

// The problem has no source, as one for tuning inside a program has none.
std::string starts_at(const std::string& starts, const Size& size = {}) {
  const Sandbox box;
  const std::string path = box.write("p.toml", "starts = " + starts + R"(
constraints = ["BLOCK <= n"]
[size]
n = 256
[parameters]
BLOCK = [32, 64, 128, 256]
MODE = ["rows", "n"]
)");
  std::string text;
  for (const Configuration& start : starts_of(make_instance(read_problem_file(path), {}, size)))
    text += start.text() + ";";
  return text;
}

TEST(Starts, KeepTheDefaultsOfWhatTheyLeaveOutAndComeOnce) {
  EXPECT_EQ(starts_at(R"([{BLOCK = 128}, {MODE = "n"}, {BLOCK = 32}, {BLOCK = 128}])"),
            "BLOCK=128,MODE=rows;BLOCK=32,MODE=n;");
}

TEST(Starts, FollowTheSizeAndAreSkippedWhereInvalid) {
  const std::string starts = R"([{BLOCK = "n // 2"}, {BLOCK = 256}, {BLOCK = 64, when = "n > 200"}])";
  EXPECT_EQ(starts_at(starts), "BLOCK=128,MODE=rows;BLOCK=256,MODE=rows;BLOCK=64,MODE=rows;");
  EXPECT_EQ(starts_at(starts, {{"n", 100}}), "");
}

TEST(Starts, FillTheirGapsFromTheFirstDefaultThatApplies) {
  const std::string keys = R"([{BLOCK = 64}]
defaults = [{when = "n > 300", BLOCK = 64}, {BLOCK = 256, MODE = "n"}])";
  EXPECT_EQ(starts_at(keys), "BLOCK=64,MODE=n;");
  EXPECT_EQ(starts_at(keys, {{"n", 100}}), "BLOCK=64,MODE=rows;");
  EXPECT_EQ(starts_at(keys, {{"n", 400}}), "");
}

TEST(Prefer, GivesWayToSetAndNeverEmptiesTheSpace) {
  const Sandbox box;
  const Instance instance = make_instance(
      read_problem_file(box.write("p.toml", "prefer = ['A > 1', 'A > 5']\n[parameters]\nA = [1, 2, 3]\n")), {}, {});
  const auto count = [&](const std::vector<std::string>& settings) {
    return Space(preferred_space(instance, narrowed(instance.problem.space, settings)), {}).valid_count();
  };
  EXPECT_EQ(count({}), 2);
  EXPECT_EQ(count({"A=1,2"}), 2);
}

TEST(Starts, RefuseMistakes) {
  const auto refusal = [](const char* starts) { return error_of<InputError>([&] { starts_at(starts); }); };
  EXPECT_TRUE(contains(refusal("[{BLOK = 64}]"), "p.toml:1: unknown parameter 'BLOK'; did you mean 'BLOCK'?"));
  EXPECT_TRUE(contains(refusal("[{BLOCK = 65}]"), "not one of its values"));
  EXPECT_TRUE(contains(refusal(R"([{MODE = "row"}])"), "did you mean 'rows'?"));
  EXPECT_TRUE(contains(refusal(R"([{BLOCK = "m"}])"), "'m'"));
}

}  // namespace
}  // namespace warpfit::testing
