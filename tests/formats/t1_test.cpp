#include "formats/t1.hpp"

#include <gmock/gmock.h>

#include "core/space.hpp"
#include "formats/t1/python_text.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string kernel_tuner_file = R"json({
"ConfigurationSpace": {
  "TuningParameters": [
    {"Name": "block_size_x", "Type": "int", "Values": "[2**i for i in range(5, 8)]", "Default": 64},
    {"Name": "tile", "Type": "int", "Values": "[1, 2] + list(range(2, 5))", "Default": [2]},
    {"Name": "width", "Type": "int", "Values": "[3, 5]"}],
  "Conditions": [{"Parameters": [], "Expression": "block_size_x * tile <= LIMIT"}]},
"BenchmarkConfig": {"LIMIT": 256, "iterations": 10},
"KernelSpecification": {
  "Language": "CUDA", "KernelName": "blur<tile>", "KernelFile": "kernel.cu", "CompilerOptions": ["-std=c++11 -DA=1", ""],
  "LocalSize": {"X": "block_size_x", "Y": "block_size_y"}, "GlobalSize": {"X": "999999"},
  "ProblemSize": [1000, 7], "GridDivX": ["block_size_x", "tile"], "GridDivY": [], "SharedMemory": 0,
  "Arguments": [
    {"Name": "out", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "FillType": "Constant",
     "FillValue": 0.0, "Size": "ProblemSize[0] * ProblemSize[1]", "Output": 1},
    {"Name": "in", "Type": "float16", "MemoryType": "Vector", "AccessType": "ReadOnly", "FillType": "Random",
     "Size": "ProblemSize[0] + max(width)"},
    {"Name": "weights", "Type": "float", "MemoryType": "Vector", "MemType": "Constant", "FillType": "Random", "Size": 5},
    {"Type": "uint32", "MemoryType": "Scalar", "FillValue": 4000000001}]}})json";

const std::string ktt_file = R"json({
"ConfigurationSpace": {"TuningParameters": [
  {"Name": "B", "Type": "uint", "Values": "[16, 48]"}, {"Name": "F", "Type": "float", "Values": "[1, 2]"}],
  "Conditions": [{"Parameters": ["B"], "Expression": "B > 16"}]},
"Budget": [{"Type": "ConfigurationCount", "BudgetValue": 10}],
"KernelSpecification": {
  "Language": "OpenCL", "KernelName": "add", "KernelFile": "kernel.cu", "SharedMemory": 64,
  "GlobalSize": {"X": "100"}, "LocalSize": {"X": "B"},
  "Arguments": [
    {"Name": "a", "Type": "int32", "MemoryType": "Vector", "AccessType": "ReadOnly", "FillType": "Random",
     "FillValue": 20, "RandomSeed": 7, "Size": 96},
    {"Name": "work", "Type": "double3", "MemoryType": "Vector", "Size": 2},
    {"Name": "sum", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 96}],
  "ReferenceArguments": [{"Name": "r", "TargetName": "sum", "FillType": "Generator", "DataSource": "2 * i",
    "ValidationMethod": "SideBySideRelativeComparison", "ValidationThreshold": 0.01}]}})json";

std::string edited(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

class T1 : public ::testing::Test {
 protected:
  T1() { write_file_atomically(folder_ / "kernel.cu", "__constant__ float weights[9];"); }

  Problem read(const std::string& text) {
    write_file_atomically(folder_ / "p.json", text);
    return read_t1(folder_ / "p.json");
  }
  std::string error(const std::string& text) {
    try {
      read(text);
    } catch (const InputError& caught) {
      return caught.what();
    }
    return "no error";
  }
  // The space must survive whatever is wrong with the kernel.
  std::string refusal(const std::string& text) {
    const Problem problem = read(text);
    EXPECT_TRUE(std::holds_alternative<std::monostate>(problem.body));
    EXPECT_GT(Space(problem.space, problem.size).valid_count(), 0);
    return problem.unrunnable;
  }
  static std::vector<std::int64_t> at_defaults(const Problem& problem, const std::vector<Expression>& expressions) {
    std::vector<std::int64_t> numbers;
    for (const Expression& expression : expressions) {
      numbers.push_back(expression.evaluate(problem.size.with(problem.space.defaults())).as_int());
    }
    return numbers;
  }

  TemporaryFolder folder_;
};

TEST_F(T1, TheSpaceFollowsPythonAndTheExpressionsOwnNames) {
  const Problem problem = read(kernel_tuner_file);
  EXPECT_EQ(problem.name, "blur");
  EXPECT_EQ(problem.size.text(), "size_x=1000,size_y=7,LIMIT=256");
  EXPECT_EQ(problem.space.defaults().text(), "block_size_x=64,tile=2,width=3");
  const Space space(problem.space, problem.size);
  EXPECT_EQ(space.total(), 24);
  EXPECT_EQ(space.valid_count(), 20);
}

TEST_F(T1, KernelTunersGridComesFromProblemSize) {
  const Problem problem = read(kernel_tuner_file);
  ASSERT_EQ(problem.unrunnable, "");
  const auto& kernel = std::get<KernelSpec>(problem.body);
  EXPECT_THAT(at_defaults(problem, kernel.launches[0].block), ElementsAre(64, 1, 1));
  EXPECT_THAT(at_defaults(problem, kernel.launches[0].grid), ElementsAre(8, 7, 1));
  EXPECT_THAT(kernel.options, ElementsAre("-DA=1"));
  NamedValues defines;
  for (const auto& [name, expression] : kernel.defines) defines.set(name, at_defaults(problem, {expression})[0]);
  EXPECT_EQ(defines, NamedValues::parse(
                         "grid_size_x=8,grid_size_y=7,grid_size_z=1,block_size_y=1,block_size_z=1,kernel_tuner=1"));
}

TEST_F(T1, BuffersAreSizedForEveryConfigurationAndConstantsAreBothSymbolAndArgument) {
  const Problem problem = read(kernel_tuner_file);
  const auto& kernel = std::get<KernelSpec>(problem.body);
  EXPECT_THAT(at_defaults(problem, {*kernel.buffers[0].count, *kernel.buffers[1].count}), ElementsAre(7000, 1005 * 16));
  EXPECT_EQ(kernel.buffers[0].role, Role::inout);
  EXPECT_EQ(kernel.buffers[1].type, "f32");
  EXPECT_EQ(kernel.buffers[2].symbol, "weights");
  ASSERT_EQ(kernel.launches[0].args.size(), 4);
  EXPECT_EQ(kernel.launches[0].args[3].value.evaluate({}), 4000000001);
}

TEST_F(T1, KttsGridCountsThreadsInOpenClAndRoundsDown) {
  const Problem problem = read(ktt_file);
  ASSERT_EQ(problem.unrunnable, "");
  EXPECT_THAT(at_defaults(problem, std::get<KernelSpec>(problem.body).launches[0].grid), ElementsAre(2, 1, 1));
  const Problem cuda = read(edited(ktt_file, "OpenCL", "CUDA"));
  const LaunchSpec& launch = std::get<KernelSpec>(cuda.body).launches[0];
  EXPECT_THAT(at_defaults(cuda, {launch.grid[0], launch.shared}), ElementsAre(100, 64));
}

TEST_F(T1, KttsReferencesSayWhatIsCheckedAndHowClosely) {
  const Problem problem = read(ktt_file);
  const auto& kernel = std::get<KernelSpec>(problem.body);
  const auto& random = std::get<RandomFill>(*kernel.buffers[0].fill);
  EXPECT_TRUE(random.low->evaluate({}) == 0 && random.high->evaluate({}) == 20 && random.seed == 7);
  EXPECT_EQ(kernel.buffers[1].role, Role::scratch);
  EXPECT_EQ(kernel.buffers[1].count->evaluate({}), 8);
  EXPECT_EQ(std::get<Expression>(*kernel.buffers[2].expected).text(), "2 * i");
  EXPECT_EQ(kernel.tolerance.rtol, 0.01);
  EXPECT_EQ(kernel.launches[0].args.back().kind, ArgumentSpec::Kind::local);
}

TEST_F(T1, DefaultsAreMadeValidWithANotice) {
  const Problem problem = read(ktt_file);
  EXPECT_EQ(problem.space.defaults().text(), "B=48,F=1.0");
  EXPECT_THAT(problem.warnings, ElementsAre(HasSubstr("break its conditions")));
  EXPECT_THAT(read(edited(kernel_tuner_file, "\"Default\": 64", "\"Default\": 7")).warnings,
              Contains(HasSubstr("p.json:4: ConfigurationSpace.TuningParameters[0].Default is not one of")));
}

TEST_F(T1, TheFirstBudgetToBeMetHolds) {
  EXPECT_EQ(t1_budget(read(ktt_file)).configurations, 10);
  const T1Budget budget = t1_budget(read(edited(ktt_file, "10}]", R"(10}, {"Type": "TuningDuration", "BudgetValue": 90},
    {"Type": "ConfigurationFraction", "BudgetValue": 0.5}])")));
  EXPECT_EQ(budget.configurations, 1);
  EXPECT_EQ(budget.seconds, 90);
}

TEST_F(T1, OlderDialectsDifferOnlyInSpelling) {
  const Problem problem = read(
      "\xEF\xBB\xBF"
      R"({"configuration_space": {
    "tuning_parameters": [{"name": "B", "type": "int32", "values": [8, 16]}, {"name": "ON", "type": "boolean"}],
    "constraints": ["B == 8 or ON"]},
    "benchmarkConfig": {"weights": 3, "N": 4},
    "kernelSpecification": {"language": "cuda", "kernelName": "k", "kernelFile": "kernel.cu", "sharedMemory": null,
      "blockSize": {"X": "B", "Y": 1}, "gridSize": {"X": "64 // B", "Y": 2},
      "arguments": [{"Type": "int", "length": 64, "memoryType": "vector", "fillType": "uninitialized"},
                    {"Type": "int", "memoryType": "scalar", "value": "64"}]}})");
  ASSERT_EQ(problem.unrunnable, "");
  EXPECT_EQ(Space(problem.space, problem.size).valid_count(), 3);
  const auto& kernel = std::get<KernelSpec>(problem.body);
  EXPECT_THAT(at_defaults(problem, kernel.launches[0].grid), ElementsAre(8, 2, 1));
  ASSERT_EQ(kernel.defines.size(), 1);
  EXPECT_EQ(kernel.defines[0].name, "weights");
}

TEST_F(T1, AKernelThatCannotRunSafelyIsRefusedWithEveryReason) {
  EXPECT_THAT(refusal(edited(edited(ktt_file, "kernel.cu", "gone.cl"), R"("X": "B")", R"("X": "BB")")),
              AllOf(HasSubstr("p.json:7: KernelSpecification.KernelFile names 'gone.cl'"), HasSubstr("p.json:8:"),
                    HasSubstr("'BB'")));
  EXPECT_THAT(refusal(edited(ktt_file, "OpenCL", "Vulkan")), HasSubstr("must be CUDA, HIP or OpenCL"));
  EXPECT_THAT(refusal(edited(ktt_file, "\"Random\"", "\"Script\"")), HasSubstr("Arguments[0].FillType is Script"));
  EXPECT_THAT(refusal(edited(ktt_file, R"("TargetName": "sum")", R"("TargetName": "summ")")), HasSubstr("'sum'"));
  EXPECT_THAT(refusal(edited(kernel_tuner_file, "max(width)", "width")), HasSubstr("write max(width)"));
  EXPECT_THAT(refusal(edited(kernel_tuner_file, "\"Arguments\"", "\"Unused\"")),
              HasSubstr("no variant could be verified"));
  EXPECT_THAT(refusal(edited(edited(edited(kernel_tuner_file, "float16", "float"), "ProblemSize[0] + max(width)", "1"),
                             "\"Size\": 5", "\"Size\": 1")),
              HasSubstr("look like placeholders"));
}

TEST_F(T1, AnUntunedBlockIsKernelTunersDefaultUnlessNothingUsesIt) {
  const std::string untuned =
      edited(edited(kernel_tuner_file, R"("Name": "block_size_x")", R"("Name": "M")"), "block_size_x * tile", "M");
  const Problem problem = read(untuned);
  EXPECT_THAT(at_defaults(problem, std::get<KernelSpec>(problem.body).launches[0].block), ElementsAre(256, 1, 1));
  EXPECT_THAT(refusal(edited(untuned, R"(["block_size_x", "tile"])", R"(["M"])")), HasSubstr("real block size"));
}

TEST_F(T1, AFaultInTheSpaceNamesItsLine) {
  EXPECT_THAT(error(edited(kernel_tuner_file, "* tile <=", "* tyle <=")),
              AllOf(HasSubstr("p.json:7:"), HasSubstr("'tile'")));
  EXPECT_THAT(error(edited(kernel_tuner_file, "\"[3, 5]\"", "\"[]\"")),
              HasSubstr("p.json:6: ConfigurationSpace.TuningParameters[2].Values is an empty"));
  EXPECT_THAT(error(edited(kernel_tuner_file, "\"width\"", "\"tile\"")), HasSubstr("repeats"));
  EXPECT_THAT(error(edited(kernel_tuner_file, "64},", "64}")), HasSubstr("p.json:5: not valid JSON"));
  EXPECT_THAT(error(R"({"results": []})"), HasSubstr("not a T1 file"));
}

TEST(PythonText, OnlyWholeNamesOutsideStringsAreReplaced) {
  EXPECT_EQ(t1::replace_names("n*nn+'n'+device.n+P[0]+P[1]+1e5", {{"n", "2"}, {"P[0]", "n"}, {"e5", "x"}}),
            "2*nn+'n'+device.n+n+P[1]+1e5");
}

TEST(PythonText, CeilDivBecomesPlainPythonWithTheSameValue) {
  const std::string text = t1::without_ceil_div("1 + ceil_div(ceil_div(max(n, 1), 2), 3) ** 2");
  EXPECT_EQ(text.find("ceil_div"), std::string::npos);
  EXPECT_EQ(Expression(text).evaluate({{"n", 13}}), 10);
}

}  // namespace
}  // namespace warpfit
