// The commands agree with each other, answer only for what was checked, and overwrite nothing that the user made.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <warpfit/runtime.hpp>

#include "answers/names.hpp"
#include "answers/verified_profile.hpp"
#include "core/text.hpp"
#include "tests/db/store_fixture.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Commands : public ::testing::Test {
 protected:
  // The program reports its own time, and the larger V is the faster.
  void write_program(const std::string& top = "", const std::string& name = "p") const {
    box_.write(name + ".toml", top +
                                   "\nsize = { n = 64, kind = 'a' }\nparameters.V = [1, 2, 4, 8]\n[command]\n"
                                   "run = ['sh', 'run.sh', '{V}']\ntime = 't=([0-9]+)'\nunit = 'ms'\n");
    box_.write("run.sh", "echo t=$((80 / $1))");
  }

  ProcessResult warpfit(const std::string& line) const { return box_.warpfit(split(line, ' ')); }

  std::string output(const std::string& line) const {
    const ProcessResult result = warpfit(line);
    EXPECT_EQ(result.exit_code, 0) << line << "\n" << result.err;
    return result.out;
  }

  nlohmann::json json(const std::string& line) const { return nlohmann::json::parse(output(line + " --format json")); }
  void tune(const std::string& line) const { output("tune --device cpu --samples 1 " + line); }

  void expect_refusal(const std::string& line, int status, const std::string& message) const {
    const ProcessResult result = warpfit(line);
    EXPECT_EQ(result.exit_code, status) << line << "\n" << result.err;
    EXPECT_THAT(result.err, HasSubstr(message)) << line;
  }

  // `checks` are static assertions about tuned.hpp.
  void expect_of_header(const std::string& checks) const {
    box_.write("use.cpp", "#include \"tuned.hpp\"\nusing namespace warpfit::tuned;\n" + checks);
    const ProcessResult result =
        box_.run({"c++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "use.cpp"});
    EXPECT_EQ(result.exit_code, 0) << result.err;
  }

  Store store() const { return Store::open_for_writing(box_.path("warpfit.db"), {}); }

  // A profile of the made-up problem saxpy, whose winner has BLOCK=64.
  void store_profile(const ProblemRecord& record, const Evidence& evidence = {}) const {
    Store file = store();
    file.put_problem(record);
    Profile profile = profile_of(context_of(a100()), 64);
    profile.evidence = evidence;
    profile.device_facts = {{"device.max_grid_y", 65535}};
    file.put_profile(profile);
  }

  Sandbox box_;
};

TEST_F(Commands, RunQueryEveryExportAndTheRuntimeAgreeOnTheDefault) {
  write_program(R"(constraints = ["n % V == 0", "V > 1 or n % 2 == 1"]
    defaults = [{ V = 8, when = "kind == 'b'" }, { V = "4 if n > 1000 else 1", when = "n > 100" }])");
  tune("p.toml");
  box_.write("run.sh", "echo t=1");
  // The runtime reads no problem file, so it learns of the edit from a snapshot.
  output("export p -o edited.db");
  const Profiles runtime(box_.path("edited.db"));

  std::string checks;
  for (const auto& [n, kind, value] : {std::tuple(63, "a", 1), {64, "a", 2}, {2000, "a", 4}, {64, "b", 8}}) {
    const std::string options = fmt::format(" --device cpu --size n={},kind={}", n, kind);
    EXPECT_EQ(json("run p.toml --samples 1" + options)["config"]["V"], value);
    EXPECT_EQ(json("query p" + options).at(0)["config"]["V"], value);
    for (const char* format : {"header", "cmake", "ini", "env", "fortran", "json"}) {
      EXPECT_THAT(output(fmt::format("export p --as {}{}", format, options)),
                  ContainsRegex(fmt::format("V\"?( = |=|: | \"){}", value)));
    }
    EXPECT_THAT(output("export p.toml --db none.db --or-defaults --as ini" + options),
                HasSubstr(fmt::format("\nV={}\n", value)));
    EXPECT_FALSE(runtime.find("p", "cpu", {{"n", n}, {"kind", kind}}));
    EXPECT_THAT(runtime.explain("p", "cpu", {{"n", n}, {"kind", kind}}),
                HasSubstr(fmt::format("the default is V={}", value)));
    checks += fmt::format("static_assert(p::lookup(\"cpu\", {}, \"{}\").V == {});\n", n, kind, value);
  }
  output("export p -o tuned.hpp");
  expect_of_header(checks);
}

TEST_F(Commands, AnUntunedBuiltInExportsTheDefaultThatInspectShows) {
  const std::string exported = output("export gemm --or-defaults --device sm_90 --size precision=f64 --as ini");
  EXPECT_THAT(exported, AllOf(HasSubstr("\nMMA=m16n8k8\n"), HasSubstr("\nASYNC=1\n")));
}

TEST_F(Commands, TheViewsAgreeWithQuery) {
  write_program();
  tune("p.toml");
  write_program("constraints = ['V < 8']");
  tune("p.toml --size n=32");
  for (const auto& [view, option] : {std::pair("profiles", ""), {"trials", " --trials"}}) {
    std::set<std::string> listed;
    for (const auto& row : json(std::string("query") + option)) {
      listed.insert(
          fmt::format("{} {} {:d}\n", row["size"]["n"].dump(), row["config"]["V"].dump(), row["stale"] == true));
    }
    EXPECT_TRUE(listed.contains("64 8 1\n"));
    EXPECT_EQ(
        sql(box_.path("warpfit.db"),
            fmt::format("SELECT printf('%s %s %s', json_extract(size, '$.n'), json_extract(config, '$.V'), stale) "
                        "FROM {} ORDER BY 1",
                        view)),
        join({listed.begin(), listed.end()}, ""));
  }
}

TEST_F(Commands, AStaleProfileAnswersOnlyWhereThatIsAllowed) {
  write_program();
  tune("p.toml");
  box_.write("run.sh", "echo t=2");
  for (const char* problem : {"p", "p.toml"}) {
    const ProcessResult result = warpfit(fmt::format("export {} --as ini", problem));
    EXPECT_THAT(result.out, HasSubstr("\nV=1\n"));
    EXPECT_THAT(result.err, AllOf(HasSubstr("is stale, because"), HasSubstr("--allow-stale")));
    EXPECT_THAT(output(fmt::format("export {} --as ini --allow-stale", problem)),
                AllOf(HasSubstr("\nV=8\n"), HasSubstr("stale:")));
  }
  EXPECT_EQ(json("run p.toml --device cpu --samples 1")["config"]["V"], 1);
  EXPECT_EQ(json("run p.toml --device cpu --samples 1 --allow-stale")["config"]["V"], 8);
  EXPECT_EQ(json("query p --size n=64").at(0)["passed_over"][0]["reason"], "stale");
  EXPECT_EQ(nlohmann::json::parse(output("export p --as json")).at(0)["match"], "default");
  output("export p -o tuned.hpp");
  expect_of_header("static_assert(p::lookup(\"cpu\").V == 1);");
  output("export p -o tuned.hpp --allow-stale");
  expect_of_header("static_assert(p::lookup(\"cpu\").V == 8);");

  write_program();
  EXPECT_THAT(output("export p --as ini --strict"), HasSubstr("\nV=8\n"));
}

TEST_F(Commands, ANameWhoseFileHasMovedIsJudgedAsItWasTuned) {
  write_program();
  tune("p.toml");
  std::filesystem::rename(box_.path("p.toml"), box_.path("moved.toml"));
  EXPECT_THAT(output("export p --as ini --strict"), HasSubstr("\nV=8\n"));
  box_.write("p.toml", "this is no longer TOML");
  EXPECT_THAT(output("export p --as ini"), HasSubstr("\nV=1\n"));
}

TEST_F(Commands, TheHeaderKeepsToAProfilesReachAndToTheDevicesLimits) {
  ProblemRecord record = saxpy();
  record.launch_limits = {"ceil_div(n, BLOCK) <= device.max_grid_y"};
  store_profile(record, {.reach = Reach::nearby});
  output("export -o tuned.hpp");
  expect_of_header(R"(static_assert(saxpy::lookup("A100", "f32", 64 * 65535).BLOCK == 64);
                      static_assert(saxpy::lookup("A100", "f32", 64 * 65536).match == Match::defaults);)");

  store_profile(record, {.reach = Reach::own_size, .why_own_size = "wrong at n=65", .other_sizes = {size_of(128)}});
  output("export -o tuned.hpp");
  expect_of_header(R"(static_assert(saxpy::lookup("A100", "f32", 4096).BLOCK == 64);
                      static_assert(saxpy::lookup("A100", "f32", 128).BLOCK == 64);
                      static_assert(saxpy::lookup("A100", "f32", 256).match == Match::defaults);)");
  EXPECT_THAT(output("query --size n=256 --explain"), AllOf(HasSubstr("(own_size_only)"), HasSubstr("wrong at n=65")));
  EXPECT_THAT(output("query --explain"), HasSubstr("also right at"));
  EXPECT_EQ(json("query").at(0)["evidence"]["other_sizes"][0]["n"], 128);
}

TEST_F(Commands, AValueThatNeedsAnEditIsNotExportedAsAMacro) {
  ProblemRecord record = saxpy();
  record.patched_parameters = {"BLOCK"};
  store_profile(record);
  for (const char* format : {"header", "cmake", "ini", "env", "fortran", "wisdom"}) {
    expect_refusal(fmt::format("export --as {}", format), 2, "--as patch");
  }
  record.patched_parameters = {"AHEAD"};
  store_profile(record);
  EXPECT_THAT(output("export --as ini"), HasSubstr("\nBLOCK=64\n"));
}

TEST_F(Commands, AParameterThatFixesAnArgumentIsNeverDelivered) {
  ProblemRecord record = saxpy();
  record.substituted_parameters = {"AHEAD"};
  store_profile(record);
  for (const char* format : {"header", "cmake", "ini", "env", "fortran", "json", "wisdom"}) {
    EXPECT_THAT(output(fmt::format("export --as {}", format)), AllOf(HasSubstr("BLOCK"), Not(HasSubstr("AHEAD"))));
  }
  EXPECT_EQ(Profiles(box_.path("warpfit.db")).find("saxpy", "A100").value().parameters(),
            std::vector<std::string>{"BLOCK"});
}

TEST_F(Commands, ADraftWhoseLaunchIsUnconfirmedIsNotDelivered) {
  ProblemRecord record = saxpy();
  record.unconfirmed_launch = "no grid covers y";
  store_profile(record);
  for (const char* format : {"header", "json", "sqlite"}) {
    expect_refusal(fmt::format("export --as {} -o out", format), 1, "no grid covers y");
  }
  EXPECT_FALSE(Profiles(box_.path("warpfit.db")).find("saxpy", "A100"));
}

TEST_F(Commands, RenameMayNameOneProblemsParameter) {
  write_program("", "p");
  write_program("", "q");
  tune("p.toml q.toml");
  EXPECT_THAT(output("export --as env --rename V=OTHER --rename q.V=OF_Q"),
              AllOf(HasSubstr("export OTHER=8\n"), HasSubstr("export OF_Q=8\n")));
  expect_refusal("export --as env --rename q.W=X", 2, "did you mean 'q.V'");
}

TEST_F(Commands, NoOutputReplacesAStoreOrAProblemsFile) {
  write_program();
  write_program("", "untuned");
  tune("p.toml");
  std::filesystem::copy(box_.path("warpfit.db"), box_.path("other.db"));
  for (const char* file : {"other.db", "p.toml", "untuned.toml"}) {
    const std::string before = box_.read(file);
    for (const char* command : {"export --as sqlite", "export --as ini", "report"}) {
      expect_refusal(fmt::format("{} -o {}", command, file), 2, "would be lost");
    }
    EXPECT_TRUE(box_.read(file) == before) << file;
  }
  for (const char* size : {"64", "32"}) {
    tune(fmt::format("p.toml --size n={}", size));
    output("export -o snapshot.db");
    output("report -o page.html");
  }
}

TEST_F(Commands, AnExportReplacesAKernelsHeaderOnlyIfItWroteIt) {
  box_.write("k.cu", "#include \"mine.h\"\n#include \"tuned.h\"\n__global__ void k(float* y) { *y = V; }\n");
  box_.write("k.toml", R"(source = "k.cu"
    parameters = { V = [1, 2] }
    buffers = { y = { type = "f32", count = 1, role = "output" } }
    launch = [{ kernel = "k", grid = [1], block = [1], args = ["y"] }])");
  box_.write("mine.h", "// Written by hand.\n");
  box_.write("tuned.h", "");
  expect_refusal("export k.toml --or-defaults -o mine.h", 2, "would be lost");
  output("export k.toml --or-defaults -o tuned.h");
  output("export k.toml --or-defaults -o tuned.h --rename V=W");
  EXPECT_THAT(box_.read("tuned.h"), HasSubstr("int W = 1;"));
}

TEST_F(Commands, EveryCommandTakesTheSameNameForACompiler) {
  Context context = context_of(epyc());
  context.compiler = "gcc 12.2.0";
  Store file = store();
  testing::tune(file, context, {{64, 1}});
  EXPECT_EQ(json("query --compiler host").size(), 1);
  EXPECT_THAT(output("export --compiler host --as ini"), HasSubstr("\nBLOCK=64\n"));
  expect_refusal("query --compiler hipcc", 1, "no such profile");
}

TEST_F(Commands, AVerifiedProfileIsOfExactlyThatSizeAndOfTodaysSource) {
  write_program();
  tune("p.toml");
  Profile profile = store().profiles("p").at(0);
  profile.evidence.other_sizes = {profile.context.size.with({{"n", 65}})};
  store().put_profile(profile);
  const auto at = [&](int n) {
    return verified_profile(store(), named_problem(box_.path("p.toml")), {{"n", n}}, profile.context.device.name);
  };
  EXPECT_TRUE(at(64).profile);
  EXPECT_TRUE(at(65).profile);
  EXPECT_THAT(at(66).why_none, HasSubstr("no winner was verified"));
  box_.write("run.sh", "echo t=2");
  EXPECT_THAT(at(64).why_none, HasSubstr("stale"));
}

}  // namespace
}  // namespace warpfit::testing
