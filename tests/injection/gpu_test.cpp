// CUDA and HIP on the stand-in runtime. None of this runs on a GPU.
#include <fmt/core.h>

#include "capture/protocol.hpp"
#include "tests/injection/injection_fixture.hpp"

namespace warpfit::capture {
namespace {

struct MarkingPtx {
  int mark = 0;
  std::string kernel = "mark";
  std::string space = "const";
  Words variables = {"factor"};

  // Each launch prints its amount, its code's mark, its block, and the last variable.
  std::string text() const {
    std::string declarations;
    for (const std::string& name : variables) declarations += fmt::format(".{} .align 4 .u32 {};\n", space, name);
    return fmt::format(R"(
.version 8.0
.target sm_80
.address_size 64
{0}
.visible .entry {1}(.param .u64 to, .param .u64 from, .param .u32 amount) {{
  .reg .b32 %r<4>;
  .reg .b64 %rd<1>;
  ld.param.u64 %rd0, [to];
  ld.param.u32 %r0, [amount];
  mov.u32 %r1, {2};
  mov.u32 %r2, %ntid.x;
  ld.{3}.u32 %r3, [{4}];
  st.v4.u32 [%rd0], {{%r0, %r1, %r2, %r3}};
  ret;
}}
)",
                       declarations, kernel, mark, space, variables.back());
  }
};

const std::string gpu_start = "build=mark.ptx kernel=mark constant=factor ";

class GpuInjectionTest : public InjectionTest {
 protected:
  explicit GpuInjectionTest(const std::string& plugin) : InjectionTest(plugin) {
    box_.write("mark.ptx", MarkingPtx().text());
    answer_ = {{"argument", "8"},  {"pointer", "0"},  {"argument", "8"},
               {"pointer", "any"}, {"argument", "4"}, {"variable", "factor"}};
  }

  BundleRow winner(const std::string& steps = gpu_start + "launch") {
    BundleRow row = row_for(steps);
    row.image = MarkingPtx{.mark = 7}.text();
    row.variables = {{"factor", "factor"}};
    return row;
  }
};

class InjectedGpu : public GpuInjectionTest, public ::testing::WithParamInterface<const char*> {
 protected:
  InjectedGpu() : GpuInjectionTest(GetParam() + std::string("_steps")) {}
};

INSTANTIATE_TEST_SUITE_P(, InjectedGpu, ::testing::Values("cuda", "hip"), [](const auto& api) { return api.param; });

TEST_P(InjectedGpu, OneRunSavesSeveralLaunchesAndKeepsKernelsOfOneNameApart) {
  box_.write("second.ptx", MarkingPtx{.mark = 1}.text());
  const std::string steps =
      gpu_start + "launch amount=2 launch build=second.ptx kernel=mark constant=factor amount=3 launch";
  std::vector<KernelUse> kernels = listed(steps);
  std::ranges::sort(kernels, std::greater(), &KernelUse::launches);
  Words amounts;
  for (const std::optional<LaunchFacts>& facts : recorded(steps, choose_launches(kernels))) {
    amounts.push_back(facts.value().arguments.at(2).bytes);
    EXPECT_EQ(facts->saved.size(), 3U);
    EXPECT_EQ(facts->callers.at(0).object, std::filesystem::canonical(plugin_file(plugin_)));
  }
  EXPECT_EQ(amounts, (Words{bytes_of(1), bytes_of(2), bytes_of(3)}));
  EXPECT_THAT(read_file(spool_->launch(2).file(module_file)), HasSubstr(box_.read("second.ptx")));
}

TEST_P(InjectedGpu, AWinnerGetsTheArgumentsAndConstantsOfEachLaunchAlsoAfterAReset) {
  const Substituted run = substituted(
      gpu_start + "set=5 launch set=6 to=b from=a amount=2 launch=with_config reset set=8 launch fork last_error",
      {winner()});
  EXPECT_EQ(run.output, "1 7 32 5\n2 7 32 6\n2 7 32 8\nchild 0\nlast error 0\n");
  EXPECT_EQ(run.outcomes, (Outcomes{{"replaced", 3}}));
}

TEST_P(InjectedGpu, AnyOtherLaunchRunsAsTheProgramAsked) {
  BundleRow row = winner();
  row.guards = {{2, 0, bytes_of(1)}};
  expect_unchanged(gpu_start + "threads=128 launch threads=64 shared=16 launch", row, {{"other_shape", 2}});
  expect_unchanged(gpu_start + "from=a launch from=large launch from=part launch from=null launch", row,
                   {{"other_buffers", 4}});
  expect_unchanged(gpu_start + "amount=2 launch", row, {{"other_arguments", 1}});
  expect_unchanged(gpu_start + "launch=cooperative launch=with_attribute begin_graph launch=into_graph end_graph", row,
                   {{"special_launch", 3}});
  expect_unchanged(gpu_start + "fail launch last_error", row, {{"pending_error", 1}});
  box_.write("mark.ptx", MarkingPtx{.mark = 1}.text());
  expect_unchanged(gpu_start + "launch", row, {{"other_code", 1}});
}

TEST_P(InjectedGpu, AnIntegerMustBeInItsRangeAndTheValuesThatWereReplacedAreReported) {
  BundleRow row = winner();
  row.range_guards = {{.argument = 2, .bytes = 4, .range = {.lowest = -2, .highest = 10, .stride = 2}}};
  expect_unchanged(gpu_start + "amount=-4 launch amount=3 launch amount=12 launch", row, {{"other_integers", 3}});
  EXPECT_THAT(spool_->substitutions().at(0).used_rows, ::testing::IsEmpty());

  substituted(gpu_start + "amount=8 launch amount=3 launch amount=0 launch amount=4 launch", {{}, row});
  const std::vector<IntegerRange> met = {{.lowest = 0, .highest = 8, .stride = 4}};
  EXPECT_THAT(spool_->substitutions().at(0).used_rows, ::testing::ElementsAre(::testing::Pair(1U, met)));
}

TEST_P(InjectedGpu, AKernelWithADeviceVariableGetsOnlyAnotherShape) {
  box_.write("mark.ptx", MarkingPtx{.space = "global"}.text());
  const std::string steps = "build=mark.ptx kernel=mark variable=factor set=5 launch";
  BundleRow row = winner(steps);
  expect_unchanged(steps, row, {{"device_variable", 1}});
  row.image.clear();
  EXPECT_EQ(substituted(steps + " amount=2 launch=with_config", {row}).output, "1 0 32 5\n2 0 32 5\n");
}

TEST_P(InjectedGpu, AWinnerThatTheDriverRefusesLeavesNoError) {
  const std::string steps = gpu_start + "launch last_error";
  BundleRow row = winner();
  row.block = {4096, 1, 1};
  expect_unchanged(steps, row, {{"refused", 1}});
  row.image = "not an image";
  expect_unchanged(steps, row, {{"not_loaded", 1}});
  row.image.clear();
  expect_unchanged(steps, row, {{"refused", 1}});
}

TEST_P(InjectedGpu, ThreadsAreAllReplaced) {
  EXPECT_EQ(substituted(gpu_start + "launch_in_threads", {winner()}).output, "marks 420, mixed up 0\n");
}

TEST_P(InjectedGpu, LoadingAModuleIsNotChargedToItsFirstLaunch) {
  launcher_ = {"STAND_IN_LOAD_MS=36000000"};
  const double time_ms = listed(gpu_start + "launch").at(0).time_ms;
  EXPECT_GT(time_ms, 0);
  EXPECT_LT(time_ms, 18000000);
}

TEST_P(InjectedGpu, APoolOfOverHalfTheDeviceIsRefusedWithItsSize) {
  launcher_ = {"STAND_IN_MEMORY_MB=1"};
  EXPECT_THAT(first_launch(gpu_start + "to=large launch").refused, HasSubstr("point into 1.004 MB"));
  EXPECT_EQ(first_launch(gpu_start + "launch").refused, "");
}

TEST_P(InjectedGpu, AGraphThatAnotherStreamIsRecordingIsNotSpoiled) {
  const auto facts = recorded(gpu_start + "begin_graph launch end_graph amount=2 launch", {{{"mark"}, {"mark"}}});
  EXPECT_THAT(output(), HasSubstr("graph 0"));
  EXPECT_THAT(facts.at(0).value().refused, HasSubstr("another stream"));
  EXPECT_EQ(facts.at(1).value().refused, "");
}

class InjectedCuda : public GpuInjectionTest {
 protected:
  InjectedCuda() : GpuInjectionTest("cuda_steps") {}

  // A module of two files that were compiled with -rdc=true, each with a static `factor`. The kernel uses the second's.
  std::string linked_files(const std::string& kernel) const {
    const Words variables = {"__nv_static_6__a_one_factor", "__nv_static_6__b_two_factor"};
    box_.write("linked.ptx", MarkingPtx{.kernel = kernel, .variables = variables}.text());
    return fmt::format("build=linked.ptx kernel={} constant={} set=1 constant={} set=2 launch", kernel, variables[0],
                       variables[1]);
  }
};

TEST_F(InjectedCuda, UnderSeparableCompilationAStaticKernelFindsItsOwnFilesVariable) {
  const std::string steps = linked_files("__nv_static_6__b_two__Z4markPiS_i");
  EXPECT_EQ(listed(steps).at(0).name, "mark");
  const MemoryRange factor = first_launch(steps).saved.at(2);
  EXPECT_EQ(factor.variable, "factor");
  EXPECT_EQ(read_file(spool_->launch(0).file(std::to_string(factor.address) + before_suffix)), bytes_of(2));
  EXPECT_EQ(substituted(steps, {winner(steps)}).output, "1 7 32 2\n");
}

TEST_F(InjectedCuda, AVariableThatIsAmbiguousOrUnregisteredIsNotPassedOver) {
  EXPECT_THAT(first_launch(linked_files("mark")).refused, HasSubstr("several files"));
  EXPECT_EQ(first_launch("build=mark.ptx kernel=mark launch").unregistered_variables, Words{"factor"});
}

TEST_F(InjectedCuda, EachOfTwoRuntimesGetsItsOwnCallersCalls) {
  const BundleRow row = winner();
  const std::string newer = "plugin=" + plugin_file("cuda_steps");
  const std::string older = "plugin=" + plugin_file("older_cuda_steps");
  plugin_ = "libOpenCL";  // It has no steps, and leaves the order of loading to the test.
  const std::vector<std::pair<std::string, std::string>> orders = {
      {older, newer}, {newer, older}, {"global_" + older, newer}, {"global_" + newer, "global_" + older}};
  for (const auto& [first, second] : orders) {
    const std::string steps = fmt::format("{0} {2}launch fail {1} {2}launch last_error", first, second, gpu_start);
    EXPECT_EQ(listed(steps).at(0).launches, 2U);
    EXPECT_EQ(output(), "1 0 16 0\n1 0 16 0\nlast error 0\n");
    EXPECT_EQ(substituted(steps, {row}).output, "1 7 32 0\n1 7 32 0\nlast error 0\n");
  }
}

class InjectedHip : public GpuInjectionTest {
 protected:
  InjectedHip() : GpuInjectionTest("hip_steps") {}
};

TEST_F(InjectedHip, EveryWayOfLaunchingIsListed) {
  EXPECT_EQ(listed(gpu_start + "launch launch=with_config launch=cooperative").at(0).launches, 3U);
  EXPECT_EQ(output(), "1 0 16 0\n1 0 16 0\n1 0 16 0\n");
  const std::string steps = gpu_start + "launch=from_module launch=threads_from_module";
  const KernelUse from_module = listed(steps).at(0);
  EXPECT_EQ(from_module.name, "mark");
  EXPECT_EQ(from_module.shapes.at(0).launches, 2U);
  EXPECT_THAT(first_launch(steps).refused, HasSubstr("loaded the kernel's module itself"));
}

}  // namespace
}  // namespace warpfit::capture
