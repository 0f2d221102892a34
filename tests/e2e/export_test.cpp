// Which configuration is exported, and how the file is written.
#include <fmt/core.h>

#include <filesystem>
#include <random>

#include "tests/e2e/export_fixture.hpp"

namespace warpfit::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Export : public ExportFixture {
 protected:
  void SetUp() override { declare({"scale", "f00d", "", {{"n", 1000}}, config(32, 1), {"n % ITEMS == 0"}}); }

  static Configuration config(int block, int items) { return {{"BLOCK", block}, {"ITEMS", items}}; }
};

TEST_F(Export, GivesTheOnlyDeviceAtTheDefaultSize) {
  tuned(processor, {{"n", 1000}}, {timed(config(64, 2), 1)});
  tuned(processor, {{"n", 8}}, {timed(config(128, 4), 1)});
  EXPECT_THAT(exported({"--as", "header"}), AllOf(HasSubstr("int BLOCK = 64;"), HasSubstr("the only stored device")));
  EXPECT_THAT(exported({"--as", "INI", "--size", "n=12"}),
              AllOf(HasSubstr("\nBLOCK=128\n"), HasSubstr("nearest_size")));
  // The nearer profile's ITEMS does not divide this size.
  EXPECT_THAT(exported({"--as", "ini", "--size", "n=10"}), HasSubstr("\nBLOCK=64\nITEMS=2\n"));
}

TEST_F(Export, NeverGivesACpusProfileToAGpu) {
  tuned(processor, {{"n", 1000}}, {timed(config(64, 2), 1)});
  const ProcessResult result = box_.warpfit({"export", "--as", "ini", "--device", "sm_90"});
  EXPECT_THAT(result.out, AllOf(HasSubstr("\nBLOCK=32\n"), HasSubstr("untuned defaults")));
  EXPECT_THAT(result.err, HasSubstr("no profile applies"));
  tuned(h100, {{"n", 1000}}, {timed(config(256, 1), 1)});
  EXPECT_THAT(exported({"--as", "ini"}), AllOf(HasSubstr("\nBLOCK=256\n"), HasSubstr("the only stored GPU")));
}

TEST_F(Export, FallsBackToOneMeasuredConfigurationThatFailedNowhere) {
  const Configuration a = config(64, 8), b = config(256, 1), c = config(512, 4), steady = config(128, 2);
  const Trial too_large{c, Outcome::failure(Status::too_large, "")};
  tuned(h100, {{"n", 1000}}, {timed(a, 1), timed(b, 4), timed(c, 1.01), timed(steady, 1.25)});
  tuned(a100, {{"n", 1000}}, {timed(c, 2), timed(a, 9), timed(b, 8), timed(steady, 3)});
  tuned(mi250, {{"n", 1000}}, {timed(b, 1), timed(a, 5), too_large, timed(steady, 1.1)});

  EXPECT_THAT(exported({"--as", "header"}),
              AllOf(HasSubstr("int BLOCK = 128;\ninline constexpr int ITEMS = 2;"), HasSubstr("match portable"),
                    HasSubstr("3 of 3 cases"), HasSubstr("worst slowdown 1.50x")));
  EXPECT_THAT(exported({"--as", "ini", "--device", "sm_70"}), HasSubstr("\nBLOCK=128\nITEMS=2\n"));
  EXPECT_THAT(exported({"--as", "ini", "--device", "a100"}), HasSubstr("\nBLOCK=512\nITEMS=4\n"));
  expect_refusal({"--as", "ini", "--device", "cuda"}, 2, "name one --device");
}

TEST_F(Export, TheHeadersLookupAgreesWithTheLookupRule) {
  declare({"grid",
           "f00d",
           "",
           {{"m", 64}, {"n", 64}, {"precision", "f32"}},
           config(1, 1),
           {"m % ITEMS == 0 or precision == 'f64' and not n in [3, 7]", "ceil_div(n, BLOCK) * 2 > -m // 8 + 4",
            "0 < BLOCK <= min(max(m, n), device.max_threads) * (2 if m > n else 1)"}});
  std::mt19937 random(7);
  const auto some_size = [&]() -> Size {
    const auto extent = [&] { return (1 + random() % 24) << (random() % 5); };
    return {{"m", extent()}, {"n", extent()}, {"precision", random() % 3 == 0 ? "f64" : "f32"}};
  };
  int block = 4;
  for (const DeviceIdentity& device : {h100, a100, processor}) {
    for (int i = 0; i < 5; ++i) {
      block += 3;
      // A profile is always valid at its own size.
      tuned(device, some_size().with({{"m", 56 + 8 * (random() % 30)}}),
            {timed(config(block, 1 << (i % 4)), 1), timed(config(6, 4), 2), timed(config(3, 2), 3)});
    }
  }
  const Lookup lookup = store_.lookup("grid");

  std::string program = "#include \"tuned.hpp\"\nusing namespace warpfit::tuned;\n";
  std::set<MatchKind> seen;
  const std::vector<DeviceIdentity> asked = {
      h100, {.arch = "sm_80"}, {.arch = "sm_70"}, {.arch = "cpu", .is_cpu = true}};
  for (std::size_t i = 0; i < 300; ++i) {
    const DeviceIdentity& device = asked[i % asked.size()];
    Size size = i < 60 ? lookup.profiles()[i / 4].context.size : some_size();
    if (i == 299) size.set("precision", "f16");
    const Answer answer = lookup.find({.device = device, .size = size});
    seen.insert(answer.match);
    program += fmt::format(
        "constexpr auto c{0} = grid::lookup(\"{1}\", {2}, {3}, \"{4}\");\n"
        "static_assert(c{0}.BLOCK == {5} && c{0}.match == Match({6}), \"{1} {2} {3} {4}\");\n",
        i, device.name.empty() ? device.arch : device.name, size.at("m").text(), size.at("n").text(),
        size.at("precision").text(), answer.config.at("BLOCK").text(), static_cast<int>(answer.match));
  }
  EXPECT_EQ(seen.size(), 5);
  box_.write("use.cpp", program);
  exported({"grid", "-o", "tuned.hpp"});
  shell("c++ -std=c++17 -Wall -Wextra -Wpedantic -Wconversion -Werror -fsyntax-only use.cpp");
}

TEST_F(Export, AConstraintThatCxxCannotSpellHoldsAProfileToItsOwnSize) {
  declare({"odd", "f00d", "", {{"n", 8}}, config(1, 1), {"gcd(n, BLOCK) == BLOCK"}});
  tuned(h100, {{"n", 8}}, {timed(config(4, 1), 1)});
  exported({"odd", "-o", "tuned.hpp"});
  box_.write("use.cpp", R"(#include "tuned.hpp"
    using warpfit::tuned::odd::lookup;
    static_assert(lookup("sm_90").BLOCK == 4 && lookup("sm_90", 9).BLOCK == 1);)");
  shell("c++ -std=c++17 -fsyntax-only use.cpp");
}

TEST_F(Export, LeavesAFileUntouchedUntilItsValuesChange) {
  tuned(h100, {{"n", 1000}}, {timed(config(64, 2), 1)});
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  const std::vector<std::string> files = {"t.hpp", "t.cmake", "t.ini", "t.env", "t.f90", "t.json", "t.db"};
  const auto rewritten = [&] {
    std::string names;
    for (const std::string& file : files) {
      exported({"-o", file});
      if (fs::last_write_time(box_.path(file)) > long_ago + std::chrono::minutes(1)) names += file + " ";
      fs::last_write_time(box_.path(file), long_ago);
    }
    return names;
  };
  const std::string all = rewritten();
  EXPECT_EQ(rewritten(), "");
  tuned(h100, {{"n", 1000}}, {timed(config(64, 2), 1.5)});
  EXPECT_EQ(rewritten(), "t.json t.db ");  // Only these hold times.
  tuned(h100, {{"n", 1000}}, {timed(config(128, 2), 1)});
  EXPECT_EQ(rewritten(), all);
}

TEST_F(Export, SaysThatAProfileIsStale) {
  tuned(h100, {{"n", 1000}}, {timed(config(64, 2), 1)});
  problem_.fingerprint = "beef";
  problem_.defaults.set("ADDED", 7);
  declare(problem_);
  const ProcessResult result = box_.warpfit({"export", "--as", "ini", "--allow-stale"});
  EXPECT_THAT(result.out, AllOf(HasSubstr("stale"), HasSubstr("\nBLOCK=64\nITEMS=2\nADDED=7\n")));
  EXPECT_THAT(result.err, HasSubstr("stale"));
}

TEST_F(Export, RenamesAndQualifiesNames) {
  tuned(h100, {{"n", 1000}}, {timed(config(64, 2), 1)});
  EXPECT_THAT(exported({"--as", "ini", "--rename", "BLOCK=hydro.block-size"}), HasSubstr("\nhydro.block-size=64\n"));
  expect_refusal({"--as", "ini", "--rename", "BLOKC=b"}, 2, "'BLOCK'");
  expect_refusal({"--as", "json", "--rename", "BLOCK=ITEMS"}, 2, "are both 'ITEMS'");
  expect_refusal({"--as", "fortran", "--rename", "BLOCK=items"}, 2, "are both");
  declare({"other", "f00d", "", {}, {{"BLOCK", 8}}});
  tuned(h100, {}, {timed({{"BLOCK", 16}}, 1)});
  EXPECT_THAT(exported({"--as", "ini", "--rename", "ITEMS=items"}),
              AllOf(HasSubstr("\nother.BLOCK=16\n"), HasSubstr("\nscale.BLOCK=64\nitems=2\n")));
}

TEST_F(Export, RefusesClearlyAndLosesNothing) {
  tuned(h100, {{"n", 1000}}, {timed(config(64, 2), 1)});
  const std::string before = box_.read("warpfit.db");
  box_.write("kept.ini", "mine");
  expect_refusal({"--as", "sqlite", "-o", "./warpfit.db"}, 2, "the store itself");
  expect_refusal({"-o", "tuned.txt"}, 2, "--as header|");
  expect_refusal({"scael", "-o", "kept.ini"}, 2, "'scale'");
  expect_refusal({"gemm", "-o", "kept.ini"}, 1, "gemm");
  expect_refusal({"--size", "m=1", "-o", "kept.ini"}, 2, "unknown size 'm'");
  expect_refusal({"--db", "none.db", "-o", "kept.ini"}, 1, "none.db");
  expect_refusal({"-o", "no/folder.ini"}, 1, "no/folder.ini");
  EXPECT_EQ(box_.read("kept.ini"), "mine");
  EXPECT_EQ(box_.read("warpfit.db"), before);
}

TEST_F(Export, GivesDefaultsBeforeTheFirstTuningOnlyIfAsked) {
  box_.copy_problem("scale");
  EXPECT_THAT(exported({"scale.toml", "--db", "none.db", "--as", "ini", "--or-defaults"}), HasSubstr("\nBLOCK=128\n"));
  EXPECT_FALSE(fs::exists(box_.path("none.db")));
}

TEST_F(Export, ASnapshotAnswersLikeTheStoreWithoutItsTrials) {
  tuned(h100, {{"n", 1000}}, {timed(config(64, 2), 1), timed(config(32, 1), 2)});
  tuned(a100, {{"n", 1000}}, {timed(config(32, 1), 1), timed(config(64, 2), 3)});
  exported({"-o", "all.db"});
  for (const char* format : {"header", "json"}) {
    EXPECT_EQ(exported({"--db", "all.db", "--as", format}), exported({"--as", format}));
  }
  EXPECT_EQ(shell("sqlite3 all.db 'SELECT count(*) FROM profiles; SELECT count(*) FROM trial'"), "2\n0\n");
  exported({"-o", "one.db", "--device", "H100"});
  EXPECT_THAT(exported({"--db", "one.db", "--as", "json"}), AllOf(HasSubstr("H100"), Not(HasSubstr("A100"))));
}

}  // namespace
}  // namespace warpfit::testing
