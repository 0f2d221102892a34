#include "problem_file/problem_file.hpp"

#include <gtest/gtest.h>

#include "core/text.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/text_checks.hpp"
#include "workload/instance.hpp"
#include "workload/kernel_workload.hpp"
#include "workload/limits.hpp"

namespace warpfit::testing {
namespace {

class ProblemFile : public ::testing::Test {
 protected:
  ProblemFile() { box_.copy_problem("scale"); }

  void edit(const std::string& from, const std::string& to, const std::string& file = "scale.toml") const {
    std::string text = box_.read(file);
    box_.write(file, text.replace(text.find(from), from.size(), to));
  }
  Problem read() const { return read_problem_file(box_.path("scale.toml")); }
  KernelWorkload workload(const Size& size = {}) const { return KernelWorkload(make_instance(read(), {}, size)); }
  std::string fingerprint() const {
    const Problem problem = read();
    return kernel_fingerprint(std::get<KernelSpec>(problem.body), problem.space);
  }

  Sandbox box_;
};

struct Mistake {
  const char* from;
  const char* to;
  const char* message;
};

class ProblemMistake : public ProblemFile, public ::testing::WithParamInterface<Mistake> {};

TEST_P(ProblemMistake, IsReportedWithItsLine) {
  edit(GetParam().from, GetParam().to);
  EXPECT_TRUE(contains(error_of<InputError>([this] { workload(); }), GetParam().message));
}

INSTANTIATE_TEST_SUITE_P(
    All, ProblemMistake,
    ::testing::Values(
        Mistake{"constraints", "contraints", "scale.toml:4: unknown key 'contraints'; did you mean 'constraints'?"},
        Mistake{"BLOCK * ITEMS <=", "BLOCK * ITEM <=", "did you mean 'ITEMS'?"},
        Mistake{"n = 100003", "n = 100,003", "scale.toml:7: not valid TOML"},
        Mistake{"n = 100003", "n = 100003\nconstraints = []", "scale.toml:8: 'constraints' is inside [size]"},
        Mistake{"n = 100003", "n = 100003\nBLOCK = 1", "scale.toml:11: 'BLOCK' is both a size and a parameter"},
        Mistake{"n = 100003", "n = 99999999999999",
                "scale.toml:14: the buffer 'x' would have 99999999999999 elements, over the limit"},
        Mistake{"n = 100003", "n = 3000000000", "scale.toml:21: 3000000000 does not fit in i32"},
        Mistake{"default = 128", "default = 100",
                "scale.toml:10: 'BLOCK' has the default 100, which is not one of its values"},
        Mistake{"range(1, 9)", "range(0)", "scale.toml:11: 'ITEMS' has no values"},
        Mistake{"range(1, 9)", "range(200000)", "scale.toml:11: "},
        Mistake{"\"f32\", count", "\"f33\", count", "scale.toml:14: unknown type 'f33'"},
        Mistake{"count = \"n\"", "count = \"n * ITEMS\"", "scale.toml:14: all variants share this data"},
        Mistake{"fill = \"random\"", "file = \"gone.npy\"", "gone.npy: cannot be read"},
        Mistake{"\"random\"", "\"zeros\"", "scale.toml:14: unknown fill 'zeros'; a fill is \"random\", a number"},
        Mistake{"\"output\"", "\"ouptut\"", "scale.toml:15: unknown role 'ouptut'; did you mean 'output'?"},
        Mistake{"\"output\"", "\"output\", fill = 0", "scale.toml:15: 'y' is an output, which starts poisoned"},
        Mistake{"\"output\"", "\"scratch\"", "no result could be verified"},
        Mistake{"kernel = \"scale\"", "kernel = \"sclae\"",
                "scale.toml:18: unknown kernel 'sclae'; did you mean 'scale'?"},
        Mistake{"ceil_div(n, BLOCK * ITEMS)", "n / BLOCK",
                "scale.toml:19: 'n / BLOCK' is 781.2734375, not a whole number"},
        Mistake{"\"i32(n)\"", "\"n\"", "scale.toml:21: the argument 'n' needs a type"},
        Mistake{"\"f32(2.5)\"", "2.5", "scale.toml:21: 'args' has a number with no type; write \"f32(2.5)\""},
        Mistake{"[\"y\",", "[\"z\",", "scale.toml:21: unknown buffer 'z'"},
        Mistake{"fill = \"random\"", "file = \"x_{m}.npy\"", "scale.toml:14: unknown size 'm'"},
        Mistake{"fill = \"random\"", "range = [0, \"BLOCK\"]", "all variants share this data"},
        Mistake{"[\"y\",", "[\"z + 1\",", "unknown buffer 'z'"},
        Mistake{"time_ms", "time_s", "did you mean 'time_ms'?"}));

TEST_F(ProblemFile, ReadsAsWindowsSavesIt) {
  const std::string clean = fingerprint();
  box_.write("scale.toml", "\xEF\xBB\xBF" + join(split(box_.read("scale.toml"), '\n'), "\r\n"));
  EXPECT_EQ(read().space.defaults().text(), "BLOCK=128,ITEMS=1");
  EXPECT_EQ(fingerprint(), clean);
}

TEST_F(ProblemFile, RefusesAKeyThatWouldOverflowTheStack) {
  box_.write("scale.toml", join(std::vector<std::string>(200'000, "a"), ".") + " = 1");
  EXPECT_TRUE(contains(error_of<InputError>([this] { read(); }), "scale.toml:1: a key has over the limit"));
}

TEST_F(ProblemFile, KeepsItsSpaceWhenTheSourceIsMissing) {
  edit("scale.cu", "gone.cu");
  EXPECT_TRUE(contains(read().unrunnable, "scale.toml:3: source "));
  EXPECT_EQ(read().space.parameters.size(), 2U);
}

TEST_F(ProblemFile, WarnsOfAParameterThatOnlyACommentUses) {
  EXPECT_TRUE(read().warnings.empty());
  edit("[parameters]", "[parameters]\nUNROLL = [1, 2]");
  edit("// y =", "// UNROLL y =", "scale.cu");
  ASSERT_EQ(read().warnings.size(), 1U);
  EXPECT_TRUE(contains(read().warnings[0], "scale.toml:10: warning: the parameter 'UNROLL'"));
}

TEST_F(ProblemFile, KeepsALaunchOnlyParameterOutOfTheProgram) {
  edit("[parameters]", "[parameters]\nEXTRA = [0, 1]");
  edit("BLOCK * ITEMS)\"", "BLOCK * ITEMS) + EXTRA\"");
  const Plan plain = workload().plan(NamedValues::parse("EXTRA=0,BLOCK=32,ITEMS=1"));
  const Plan extra = workload().plan(NamedValues::parse("EXTRA=1,BLOCK=32,ITEMS=1"));
  EXPECT_EQ(plain.programs[0].defines, extra.programs[0].defines);
  EXPECT_NE(variant_hash(plain, {}), variant_hash(extra, {}));
}

TEST_F(ProblemFile, PassesAParameterThatTokenPastingCouldName) {
  edit("[parameters]", "[parameters]\nTILE_X = [1, 2]");
  edit("// y =", "#define TILE(axis) TILE_##axis\n// y =", "scale.cu");
  EXPECT_EQ(workload().plan(read().space.defaults()).programs[0].defines.size(), 3U);
}

TEST(SizeWords, TypesAndAFamilysWordsComeInAnyCaseButNotFilesOrAUsersOwn) {
  Problem problem{.size = {{"precision", "f32"}, {"input", "left"}}};
  const auto resolved = [&](const char* text) { return resolve_size(problem, false, NamedValues::parse(text)).text(); };
  EXPECT_EQ(resolved("precision=F64,input=Right"), "precision=f64,input=Right");
  problem.body = FamilySpec{"any"};
  EXPECT_EQ(resolved("input=Right"), "precision=f32,input=right");
  EXPECT_EQ(resolved("input=Roads.mtx"), "precision=f32,input=Roads.mtx");
}

TEST_F(ProblemFile, MovesADefaultThatIsInvalidAtThisSize) {
  edit("constraints = [", "constraints = [\"n % BLOCK == 0\", ");
  EXPECT_EQ(make_instance(read(), {}, {{"n", 192}}).defaults.text(), "BLOCK=64,ITEMS=1");
  EXPECT_TRUE(contains(error_of<JobError>([this] { workload(); }), "n % BLOCK == 0"));
  EXPECT_TRUE(contains(error_of<InputError>([this] { workload({{"N", 1}}); }), "did you mean 'n'?"));
}

TEST_F(ProblemFile, FingerprintFollowsNestedHeadersFlagsAndData) {
  box_.write("lib/outer.h", "#include \"inner.h\"\n");
  box_.write("lib/inner.h", "#define A 1\n");
  box_.write("x.bin", "1234");
  edit("// y =", "#define HEADER <outer.h>\n#include HEADER\n// y =", "scale.cu");
  edit("source =", "options = [\"-Ilib\"]\nsource =");
  edit("fill = \"random\"", "file = \"x.bin\"");
  std::string last = fingerprint();
  const auto changed = [&] { return std::exchange(last, fingerprint()) != fingerprint(); };

  edit("[32, 64,", "[16, 64, 32,");
  EXPECT_FALSE(changed());
  const Program planned = workload({{"n", 1}}).plan(read().space.defaults()).programs[0];
  EXPECT_FALSE(changed_header(planned));
  box_.write("lib/inner.h", "#define A 2\n");
  EXPECT_TRUE(changed());
  EXPECT_TRUE(changed_header(planned));
  edit("\"-Ilib\"", "\"-Ilib\", \"--use_fast_math\"");
  EXPECT_TRUE(changed());
  box_.write("x.bin", "1235");
  EXPECT_TRUE(changed());
}

TEST_F(ProblemFile, PlansALoopByItsLargestGridAndTellsLoopsApart) {
  edit("grid = [\"ceil_div(n, BLOCK * ITEMS)\"]", "for = 'k in range(0, 10, EXTRA)'\ngrid = ['k']");
  edit("[parameters]", "[parameters]\nEXTRA = [3, 9]");
  const Plan threes = workload().plan(NamedValues::parse("EXTRA=3,BLOCK=32,ITEMS=1"));
  ASSERT_EQ(threes.launches.size(), 1U);
  EXPECT_EQ(threes.launches[0].shape.grid[0], 9);
  EXPECT_NE(variant_hash(threes, {}),
            variant_hash(workload().plan(NamedValues::parse("EXTRA=9,BLOCK=32,ITEMS=1")), {}));
  edit("range(0, 10, EXTRA)", "range(100001)");
  EXPECT_TRUE(contains(error_of<InputError>([this] { workload(); }), "over the limit of 100000"));
  edit("k in", "n in");
  EXPECT_TRUE(contains(error_of<InputError>([this] { read(); }), "the loop's variable 'n' is already a size"));
}

TEST_F(ProblemFile, KnowsWhatCannotLaunch) {
  const Plan plan = workload().plan(NamedValues::parse("BLOCK=256,ITEMS=1"));
  EXPECT_FALSE(over_limit(plan, {}, {}));
  EXPECT_TRUE(over_limit(plan, {}, {.max_threads = 128}));
  EXPECT_TRUE(over_limit(plan, {{.kernels = {{.name = "scale", .max_threads = 128}}}}, {}));
  EXPECT_TRUE(over_limit(plan, {{.kernels = {{.name = "scale", .shared_bytes = 1 << 20}}}}, {}));
}

}  // namespace
}  // namespace warpfit::testing
