// Stale, failed and unverified results as the commands show them, and the header's agreement with the lookup.
#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>

#include "tests/e2e/export_fixture.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Answers : public ExportFixture {
 protected:
  nlohmann::json rows(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--format", "json"});
    const ProcessResult result = box_.warpfit(arguments);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return nlohmann::json::parse(result.out);
  }

  void write_problem(const std::string& top, const std::string& values, int n) const {
    box_.write("p.toml", fmt::format("{}\nsize.n = {}\nparameters.V = {}\n[command]\nrun = ['sh', 'run.sh', '{{V}}']\n"
                                     "time = 't=([0-9]+)'\n",
                                     top, n, values));
  }
};

TEST_F(Answers, AProblemFileIsHeldAgainstItsProfile) {
  write_problem("", "[0, 1]", 8);
  box_.write("run.sh", "echo t=$((10 - 5 * $1))");
  rows({"tune", "p.toml", "--device", "cpu"});
  EXPECT_THAT(exported({"p.toml", "--as", "ini", "--strict"}), HasSubstr("\nV=1\n"));

  write_problem("constraints = ['V != 1']", "[0, 1]", 8);
  EXPECT_THAT(exported({"p.toml", "--as", "ini"}), AllOf(HasSubstr("\nV=0\n"), HasSubstr("(stale):")));
  EXPECT_EQ(rows({"query", "p.toml"})[0]["why_stale"], "it breaks the constraint V != 1");
  EXPECT_EQ(rows({"portability", "p.toml"})["portable"]["config"]["V"], 0);
  write_problem("", "[0, 2]", 8);
  EXPECT_EQ(rows({"query", "p.toml"})[0]["why_stale"], "the problem does not list V=1");
  EXPECT_THAT(box_.warpfit({"check", "p.toml"}).out, HasSubstr("does not list V=1"));
  EXPECT_THAT(box_.warpfit({"run", "p.toml", "--device", "cpu"}).err, HasSubstr("does not list V=1"));
  exported({"p.toml", "-o", "snapshot.db"});
  EXPECT_EQ(rows({"query", "--db", "snapshot.db"})[0]["stale"], true);
  write_problem("", "[0, 1]", 4);
  EXPECT_THAT(exported({"p.toml", "--as", "ini"}), AllOf(HasSubstr("default size n=4"), HasSubstr("nearest_size")));
  EXPECT_EQ(rows({"query", "p.toml"})[0]["asked"]["size"]["n"], 4);

  box_.write("run.sh", "echo t=1");
  for (const char* format : {"header", "cmake", "ini", "env", "fortran", "json", "sqlite", "t4"}) {
    EXPECT_THAT(box_.warpfit({"export", "p.toml", "--as", format, "-o", "lenient"}).err, HasSubstr("stale")) << format;
    expect_refusal({"p.toml", "--as", format, "--strict", "-o", "strict"}, 1, "stale");
  }
  expect_refusal({"p.toml", "--db", "none.db", "--or-defaults", "--strict", "-o", "strict", "--as", "ini"}, 1,
                 "defaults");
  EXPECT_FALSE(std::filesystem::exists(box_.path("strict")));
}

TEST_F(Answers, AStrictBuildFailsUntilItsProblemIsTuned) {
  write_problem("", "[0, 1]", 8);
  box_.write("run.sh", "echo t=$((10 - 5 * $1))");
  box_.write("use.cpp", "#include \"tuned.hpp\"\nstatic_assert(warpfit::tuned::p::V == 1);\n");
  box_.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
    project(use CXX)
    set(CMAKE_CXX_STANDARD 17)
    include("${FUNCTIONS}")
    add_library(use OBJECT use.cpp)
    warpfit_apply(use PROBLEM p.toml DB warpfit.db STRICT))");
  ASSERT_EQ(box_.run({"cmake", "-B", "build", "-G", "Ninja", "-DWARPFIT_PROGRAM=" + build_path("warpfit"),
                      "-DFUNCTIONS=" + source_path("cmake/package/WarpfitFunctions.cmake")})
                .exit_code,
            0);
  EXPECT_THAT(box_.run({"cmake", "--build", "build"}).out, HasSubstr("--strict refuses"));
  rows({"tune", "p.toml", "--device", "cpu"});
  shell("cmake --build build");
}

TEST_F(Answers, AProgramGetsTheProfileOfItsOpenClDevice) {
  if (rows({"devices"}).dump().find("\"opencl:0\"") == std::string::npos) GTEST_SKIP() << "no OpenCL device";
  box_.write("k.cl", "__kernel void k(__global int* x) { *x = N; }\n");
  box_.write("k.toml", R"(source = "k.cl"
    parameters = { N = [2] }
    buffers = { x = { type = "i32", count = 1, role = "output" } }
    launch = [{ kernel = "k", grid = [1], block = [1], args = ["x"] }])");
  rows({"tune", "k.toml", "--device", "opencl:0", "--jobs", "1"});
  EXPECT_THAT(box_.run({build_path("tests/runtime/runtime_consumer_opencl"), "warpfit.db"}).out,
              HasSubstr("exact fresh"));
}

TEST_F(Answers, ADefaultThatFailedIsNeitherPrintedNorExportedNorCompiled) {
  declare({"k", "f00d", "", {{"n", 8}}, {{"V", 0}}, {"n > 4 or V == 0"}});
  tuned(h100, {{"n", 8}}, {timed({{"V", 1}}, 1)});
  store_.put_trial({"k", "f00d", h100, "580", "nvrtc 13.0", {{"n", 2}}, "cold"},
                   {{{"V", 0}}, Outcome::failure(Status::wrong_result, "")});
  const ProcessResult result = box_.warpfit({"query", "--size", "n=2"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.err, HasSubstr("default configuration is left out, because it gave wrong_result"));
  expect_refusal({"--as", "ini", "--size", "n=2"}, 1, "wrong_result");

  exported({"-o", "tuned.hpp"});
  box_.write("use.cpp", R"(#include "tuned.hpp"
    using namespace warpfit::tuned;
    static_assert(k::lookup("H100", N).V == 0);)");
  shell("c++ -std=c++17 -fsyntax-only -DN=3 use.cpp");
  EXPECT_THAT(box_.run({"c++", "-std=c++17", "-fsyntax-only", "-DN=2", "use.cpp"}).err,
              HasSubstr("default_configuration_failed"));
}

TEST_F(Answers, TheHeaderAgreesWithTheLookupOverNamesOriginsFailuresAndConstraints) {
  const std::vector<DeviceIdentity> devices{h100,
                                            {"NVIDIA H100", "sm_90", 16, "cuda"},
                                            {"NVIDIA H200", "sm_90", 132, "cuda"},
                                            a100,
                                            {"NVIDIA A30", "sm_80", 56, "cuda"},
                                            {"A30"},
                                            {"Old Card"},
                                            mi250,
                                            processor};
  declare({"other", "f00d", "", {}, {{"B", 1}}});
  tuned({"NVIDIA A10", "sm_80", 72, "cuda"}, {}, {timed({{"B", 1}}, 1)});
  const ProblemRecord record{"k",
                             "f00d",
                             "",
                             {{"n", 100}, {"fused", true}},
                             {{"B", 1}},
                             {"n == 0 or B * 9000 // n != 7 and (n & 3 == 0 or B ** 2 > gcd(n, 12))",
                              "B <= device.units or device.arch == 'sm_70'", "B < 30 or log2(n + 1) > sqrt(B)"}};
  store_.put_problem(record, Origin::measured, {{"n", 25}});
  std::mt19937 random(11);
  const std::vector<int> extents{0, 25, 50, 100, 200, 300, 400, 900, 1001};
  const auto some_size = [&] { return Size{{"n", extents[random() % extents.size()]}, {"fused", random() % 4 > 0}}; };
  std::vector<ImportedSet> sets;
  for (int i = 0; i < 90; ++i) {
    const Context context{
        "k",         random() % 5 == 0 ? "old" : "f00d",  devices[random() % devices.size()], "580", "nvrtc 13.0",
        some_size(), random() % 4 == 0 ? "warm" : "cold", static_cast<Origin>(random() % 3)};
    const Trial best = timed({{"B", 2 + random() % 38}}, 1);
    ImportedSet set{
        record, {context, {best, timed({{"B", 20}}, 2)}}, Profile{context, i % 7 == 0 ? "min:e" : "time", best}};
    for (int k = 0; k < 6; ++k)
      set.set.trials.push_back({{{"B", 21 + random() % 19}}, Outcome::failure(Status::crash, "")});
    sets.push_back(std::move(set));
  }
  store_.import_sets(sets);
  store_.put_problem(record, Origin::measured, {{"n", 25}});

  const Lookup lookup = store_.lookup("k");
  std::string program = "#include \"tuned.hpp\"\n#include <cstdio>\nusing warpfit::tuned::k::lookup;\nint main() {\n";
  std::string expected;
  for (const char* word :
       {"NVIDIA H100", "h200", "sm_90a", "SM_80", "A30", "nvidia_a30", "A10", "old card", "MI250X",
        "gfx90a:sramecc+:xnack-", "hip", "cuda", "opencl", "cpu", "Some CPU", "sm_70", "sm_75", "", "unheard of"}) {
    program += fmt::format("std::printf(\"%d \", lookup(\"{}\").B);\n", word);
    expected += lookup.find({.device = {word}}).config.at("B").text() + " ";
    program += fmt::format(
        "for (int i = 0; i < 18; ++i) std::printf(\"%d \", lookup(\"{}\", N[i / 2], i % 2 == 0).B);\n"
        "std::puts(\"{}\");\n",
        word, word);
    for (std::size_t i = 0; i < 18; ++i) {
      const Size size{{"n", extents[i / 2]}, {"fused", i % 2 == 0}};
      expected += lookup.find({.device = {word}, .size = size}).config.at("B").text() + " ";
    }
    expected += std::string(word) + "\n";
  }
  box_.write("use.cpp", "const int N[] = {0, 25, 50, 100, 200, 300, 400, 900, 1001};\n" + program + "}\n");
  exported({"k", "-o", "tuned.hpp"});
  EXPECT_EQ(shell("c++ -std=c++17 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror use.cpp -o use && ./use"),
            expected);
}

TEST_F(Answers, TheFrontHoldsTheTrialsThatNoOtherBeatsFastestFirst) {
  declare({"k", "f00d", "", {}, {{"V", 0}}});
  const auto trial = [](int value, double time_ms, double energy) {
    return Trial{{{"V", value}}, {.time_ms = time_ms, .metrics = {{"energy_j", energy}}}};
  };
  tuned(h100, {}, {timed({{"V", 9}}, 0.5), trial(0, 3, 1), trial(1, 1, 5), trial(2, 2, 6), trial(3, 2, 2)});
  const auto values_on = [&](const std::string& objectives) {
    std::string values;
    for (const auto& row : rows({"query", "k", "--front", objectives})) values += row["config"]["V"].dump();
    return values;
  };
  EXPECT_EQ(values_on("time,min:energy_j"), "130");
  EXPECT_EQ(values_on("max:energy_j,time"), "12");
  const ProcessResult misspelt = box_.warpfit({"query", "--front", "time,min:energy"});
  EXPECT_EQ(misspelt.exit_code, 2);
  EXPECT_THAT(misspelt.err, HasSubstr("energy_j"));
}

TEST_F(Answers, AProfileThatAProgramStoredAnswersAndSaysThatItIsUnverified) {
  box_.write("step.toml", "parameters.V = [0, 1]\n");
  declare({"step", "version 1", "", {}, {{"V", 0}}});
  store_.put_profile(
      {{"step", "version 1", h100, "580", "", {}, std::string(online_timing)}, "time", timed({{"V", 1}}, 1)});
  const nlohmann::json row = rows({"query", "step.toml", "--timing", "online"}).at(0);
  EXPECT_EQ(row["verified"], false);
  EXPECT_EQ(row["stale"], false);
  EXPECT_THAT(box_.warpfit({"query"}).err, HasSubstr("did not verify"));
  EXPECT_THAT(exported({"step.toml", "--as", "ini", "--strict"}),
              AllOf(HasSubstr("\nV=1\n"), HasSubstr("did not verify")));
  EXPECT_THAT(box_.warpfit({"report", "-o", "-"}).out, HasSubstr("did not verify"));
}

TEST_F(Answers, PortabilityLeadsWithWhatToShipAndStaysSmallForManyCases) {
  declare({"k", "f00d", "", {{"n", 1}}, {{"V", 0}}});
  for (int n = 1; n <= 30; ++n) tuned(h100, {{"n", n}}, {timed({{"V", n}}, 1), timed({{"V", 0}}, 1.5)});
  const ProcessResult result = box_.warpfit({"portability"});
  EXPECT_THAT(result.out, AllOf(StartsWith("Ship V=0 "), Not(HasSubstr("rank tests")), Not(HasSubstr("winner of"))));
  EXPECT_THAT(result.err, HasSubstr("20 more cases"));
  EXPECT_THAT(box_.warpfit({"portability", "--matrix", "--advice"}).out,
              AllOf(HasSubstr("winner of"), HasSubstr("ship that")));
}

}  // namespace
}  // namespace warpfit::testing
