#include <dlfcn.h>

#include "capture/protocol.hpp"
#include "capture/unseen_launches.hpp"
#include "tests/injection/injection_fixture.hpp"

namespace warpfit::capture {
namespace {

// Each launch prints its amount, its code's mark, its block, and the distance between its local arrays.
constexpr const char* opencl_source = R"(
#include "mark.h"
kernel void mark(global int* to, global int* from, local int* first, local int* second, int amount) {
  if (get_global_id(0) != get_global_offset(0)) return;
  to[0] = amount;
  to[1] = MARK;
  to[2] = get_local_size(0);
  to[3] = abs((int)((size_t)second - (size_t)first));
}
kernel void other(global int* to, global int* from, local int* first, local int* second, int amount) { to[0] = -amount; }
)";

const std::string opencl_start = "options=-Iown build=mark.cl kernel=mark ";

class InjectedOpencl : public InjectionTest {
 protected:
  InjectedOpencl() : InjectionTest("opencl_steps") {
    launcher_ = {"POCL_CACHE_DIR=" + testing::build_path("tests/injection/pocl-cache")};
    box_.write("mark.cl", opencl_source);
    box_.write("own/mark.h", "#define MARK 0\n");
    box_.write("winner/mark.h", "#define MARK 7\n");
  }

  void SetUp() override {
    InjectionTest::SetUp();
    if (!IsSkipped() && run_plain(program("start")).exit.code != 0) GTEST_SKIP() << "no OpenCL device";
  }

  BundleRow winner(const std::string& settings = "") {
    plain("options=-Iwinner build=mark.cl save_binary=winner.bin");
    BundleRow row = row_for(opencl_start + settings + "launch");
    row.image = box_.read("winner.bin");
    return row;
  }
};

TEST_F(InjectedOpencl, TheListHasEachShapeAndTellsWhichArgumentsWereConstant) {
  const std::vector<KernelUse> kernels =
      listed(opencl_start + "launch to=b from=a launch threads=128 amount=5 launch amount=6 launch launch");
  ASSERT_EQ(kernels.size(), 1U);
  ASSERT_EQ(kernels[0].shapes.size(), 2U);
  const ShapeUse& small = *std::ranges::find(kernels[0].shapes, 2U, &ShapeUse::launches);
  const ShapeUse& large = *std::ranges::find(kernels[0].shapes, 3U, &ShapeUse::launches);
  EXPECT_TRUE(small.is_first && !large.is_first);
  EXPECT_EQ(large.threads, (Dimensions{128, 1, 1}));
  EXPECT_EQ(large.buffer_bytes, 8192U);
  EXPECT_TRUE(small.arguments.at(4).is_constant(0, 4));
  EXPECT_EQ(small.arguments.at(4).bytes, bytes_of(1));
  EXPECT_FALSE(large.arguments.at(4).is_constant(0, 4));
  EXPECT_FALSE(kernels[0].arguments.at(4).is_constant(0, 4));
}

TEST_F(InjectedOpencl, KernelsOfOneNameStayApartWhenListedAndRecorded) {
  const std::string steps = opencl_start + "launch launch options=-Iwinner build=mark.cl kernel=mark amount=9 launch";
  std::vector<KernelUse> kernels = listed(steps);
  ASSERT_EQ(kernels.size(), 2U);
  const KernelUse& second = *std::ranges::find(kernels, 1U, &KernelUse::launches);
  const LaunchFacts facts = recorded(steps, choose_launches({second})).at(0).value();
  EXPECT_EQ(facts.options, "-Iwinner");
  EXPECT_EQ(facts.arguments.at(4).bytes, bytes_of(9));
}

TEST_F(InjectedOpencl, OneRunSavesTheFirstAndALateLaunchOfSeveralKernels) {
  const std::string steps = opencl_start + "launch amount=2 launch amount=3 launch amount=4 launch kernel=other launch";
  std::vector<KernelUse> kernels = listed(steps);
  std::ranges::sort(kernels, {}, &KernelUse::name);
  std::vector<std::pair<std::string, std::string>> saved;
  for (const std::optional<LaunchFacts>& facts : recorded(steps, choose_launches(kernels))) {
    saved.emplace_back(facts.value().kernel, facts->arguments.at(4).bytes);
    EXPECT_EQ(facts->callers.at(0).object, std::filesystem::canonical(plugin_file(plugin_)));
  }
  EXPECT_THAT(saved, ::testing::ElementsAre(std::pair{"mark", bytes_of(1)}, std::pair{"mark", bytes_of(4)},
                                            std::pair{"other", bytes_of(4)}));
  const std::string results = std::to_string(spool_->launch(1).facts()->saved.at(0).address);
  EXPECT_EQ(read_file(spool_->launch(1).file(results + before_suffix)).substr(0, 4), bytes_of(3));
  EXPECT_EQ(read_file(spool_->launch(1).file(results + after_suffix)).substr(0, 4), bytes_of(4));
}

TEST_F(InjectedOpencl, ALaunchThatCouldPassTheLimitOfDiskIsRefusedAndTheNextIsSaved) {
  const auto facts = recorded(opencl_start + "to=large launch to=a from=null launch", {{{"mark"}, {"mark"}}, 55000});
  EXPECT_THAT(facts.at(0).value().refused, HasSubstr("limit of 0.055 MB"));
  EXPECT_EQ(facts.at(1).value().refused, "");
}

TEST_F(InjectedOpencl, AWinnerGetsTheArgumentsOfEachLaunch) {
  const Substituted run =
      substituted(opencl_start + "launch amount=2 launch to=b from=a amount=3 launch renew=b launch", {winner()});
  EXPECT_EQ(run.output, "1 7 32 256\n2 7 32 256\n3 7 32 256\n3 7 32 256\n");
  EXPECT_EQ(run.outcomes, (Outcomes{{"replaced", 4}}));
}

TEST_F(InjectedOpencl, AWinnerThatIsACompiledObjectIsLinkedInTheFirstRunOnly) {
  setenv("WARPFIT_CACHE", box_.path("cache").c_str(), 1);
  plain("options=-Iwinner compile=mark.cl save_binary=winner.o");
  BundleRow row = row_for(opencl_start + "launch");
  row.image = box_.read("winner.o");
  for (const bool is_first_run : {true, false}) {
    EXPECT_EQ(substituted(opencl_start + "launch", {row}).output, "1 7 32 256\n");
    EXPECT_EQ(std::filesystem::exists(spool_->path() / (linked_prefix + std::string("0"))), is_first_run);
  }
  unsetenv("WARPFIT_CACHE");
}

TEST_F(InjectedOpencl, ACacheThatCannotKeepTheLinkedWinnerDoesNotHideHowTheProgramEnded) {
  setenv("WARPFIT_CACHE", box_.write("cache", "a file, where a folder is needed").c_str(), 1);
  plain("options=-Iwinner compile=mark.cl save_binary=winner.o");
  BundleRow row = row_for(opencl_start + "launch");
  row.image = box_.read("winner.o");
  EXPECT_EQ(substituted(opencl_start + "launch", {row}).output, "1 7 32 256\n");
  unsetenv("WARPFIT_CACHE");
}

TEST_F(InjectedOpencl, AnyOtherLaunchRunsAsTheProgramAsked) {
  BundleRow row = winner();
  row.guards = {{4, 0, bytes_of(1)}};
  expect_unchanged(opencl_start + "threads=128 launch threads=64 block=0 launch block=16 offset=16 launch", row,
                   {{"other_shape", 3}});
  expect_unchanged(
      opencl_start + "from=a launch from=large launch from=part launch from=null launch from=b local=512 launch", row,
      {{"other_buffers", 5}});
  expect_unchanged(opencl_start + "amount=2 launch kernel=other launch", row,
                   {{"other_arguments", 1}, {"no_winner", 1}});
  row.code.back() ^= 1;
  expect_unchanged(opencl_start + "launch", row, {{"other_device", 1}});
}

TEST_F(InjectedOpencl, AnIntegerMustBeInItsRangeAndTheValuesThatWereReplacedAreReported) {
  BundleRow row = winner();
  row.range_guards = {{.argument = 4, .bytes = 4, .range = {.lowest = -2, .highest = 10, .stride = 2}}};
  expect_unchanged(opencl_start + "amount=-4 launch amount=3 launch amount=12 launch", row, {{"other_integers", 3}});
  EXPECT_THAT(spool_->substitutions().at(0).used_rows, ::testing::IsEmpty());

  substituted(opencl_start + "amount=8 launch amount=3 launch amount=0 launch amount=4 launch", {{}, row});
  const std::vector<IntegerRange> met = {{.lowest = 0, .highest = 8, .stride = 4}};
  EXPECT_THAT(spool_->substitutions().at(0).used_rows, ::testing::ElementsAre(::testing::Pair(1U, met)));
}

TEST_F(InjectedOpencl, AnEditEndsSubstitutionAndAMoveDoesNot) {
  const BundleRow row = winner();
  std::filesystem::copy(box_.path("own"), box_.path("moved"));
  EXPECT_EQ(substituted("options=-Imoved build=mark.cl kernel=mark launch", {row}).output, "1 7 32 256\n");
  expect_unchanged("options=-Iown\t-DFAST build=mark.cl kernel=mark launch", row, {{"other_code", 1}});
  EXPECT_EQ(substituted(opencl_start + "launch options=-Iown\t-DFAST rebuild launch", {row}).output,
            "1 7 32 256\n1 0 16 256\n");
  box_.write("edited.cl", std::string(opencl_source) + "\n");
  expect_unchanged("options=-Iown build=edited.cl kernel=mark launch", row, {{"other_code", 1}});

  box_.write("own/mark.h", "# \\\r\n include <inner/value.h>\r\n");
  box_.write("own/inner/value.h", "#define MARK 0\n");
  const BundleRow nested = winner();
  box_.write("own/inner/value.h", "#define MARK 1\n");
  expect_unchanged(opencl_start + "launch", nested, {{"other_code", 1}});
}

TEST_F(InjectedOpencl, CodeWhoseHeaderAMacroNamesIsNeverReplaced) {
  box_.write("own/mark.h", "#define FILE <value.h>\n#include <computed.h>\n");
  box_.write("own/computed.h", "\xEF\xBB\xBF#include FILE\r\n");
  box_.write("own/value.h", "#define MARK 0\n");
  expect_unchanged(opencl_start + "launch", winner(), {{"unknown_code", 1}});
}

TEST_F(InjectedOpencl, TheProgramsOwnCodeCanGetAnotherShapeAndKeepsItsLocalMemory) {
  BundleRow row = row_for(opencl_start + "launch");
  EXPECT_EQ(substituted(opencl_start + "launch", {row}).output, "1 0 32 256\n");
  row.local_sizes = {{2, 1024}, {3, 1024}};
  EXPECT_EQ(substituted(opencl_start + "launch keep_local threads=32 launch", {row}).output,
            "1 0 32 1024\n1 0 16 256\n");
}

TEST_F(InjectedOpencl, EventsErrorsAndReferencesStayTheProgramsOwn) {
  const BundleRow row = winner();
  const Substituted run =
      substituted(opencl_start + "launch_after_event profile launch_after_event launch_in_wrong_context fork", {row});
  EXPECT_EQ(run.output,
            "waits 1\n1 7 32 256\nkernel 1, status 0, profiling -7\n"
            "waits 1\n1 7 32 256\nkernel 1, status 0, profiling 0\n"
            "error -34\nchild 0\n");
  // The winner is loaded, but nothing runs, so no command of the driver's holds a reference.
  expect_unchanged(opencl_start + "launch_in_wrong_context release_program", row, {{"refused", 1}});
}

TEST_F(InjectedOpencl, AWinnerThatTheDriverRefusesIsLeftOut) {
  BundleRow row = winner();
  row.block = {1 << 20, 1, 1};
  expect_unchanged(opencl_start + "launch", row, {{"refused", 1}});
  row.entry = "missing";
  expect_unchanged(opencl_start + "launch", row, {{"not_loaded", 1}});
  row.image = "not a binary";
  expect_unchanged(opencl_start + "launch launch", row, {{"not_loaded", 2}});
}

TEST_F(InjectedOpencl, ThreadsAndProcessesAreAllReplacedAndCountedEvenAfterACrash) {
  const BundleRow row = winner();
  launcher_.insert(launcher_.end(), {"sh", "-c", R"("$@" & "$@" crash; wait)", "sh"});
  const Substituted run = substituted(opencl_start + "launch_in_threads", {row});
  EXPECT_THAT(split(run.output, '\n'), ::testing::Contains("marks 420, mixed up 0").Times(2));
  EXPECT_EQ(run.outcomes, (Outcomes{{"replaced", 120}}));
}

TEST_F(InjectedOpencl, WithADamagedBundleTheProgramRunsUnchanged) {
  const BundleRow row = winner();
  launcher_.insert(launcher_.end(), {"sh", "-c", R"(truncate -s -1 "$WARPFIT_CAPTURE_SPOOL/bundle"; "$@")", "sh"});
  EXPECT_EQ(substituted(opencl_start + "launch", {row}).output, "1 0 16 256\n");
}

TEST_F(InjectedOpencl, TheLayerHasWhatLoadersThatUnloadItAskFor) {
  void* layer = dlopen(testing::build_path("warpfit-capture-opencl.so").c_str(), RTLD_NOW);
  ASSERT_NE(layer, nullptr);
  for (const char* name : {"clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties", "clDeinitLayer"}) {
    EXPECT_NE(dlsym(layer, name), nullptr) << name;
  }
}

class InjectedBehindLoaderWithoutLayers : public InjectionTest {
 protected:
  InjectedBehindLoaderWithoutLayers() : InjectionTest("libOpenCL") {}
};

TEST_F(InjectedBehindLoaderWithoutLayers, TheAdviceNamesTheLoaderAlsoIfAPlugInBroughtIt) {
  EXPECT_TRUE(listed("start").empty());
  EXPECT_THAT(why_no_launch_was_seen(*spool_), HasSubstr(plugin_file(plugin_) + " has no layers"));
  EXPECT_THAT(why_no_launch_was_seen(*spool_), HasSubstr("LD_PRELOAD"));
}

}  // namespace
}  // namespace warpfit::capture
