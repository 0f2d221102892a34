#include "offers/offers.hpp"

#include "frontend/survey.hpp"
#include "tests/source/source_fixture.hpp"

namespace warpfit::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Offers : public KernelSource {
 protected:
  Problem problem_of(const std::string& source, const std::string& kernel = "k") const {
    return {.name = "k",
            .body = KernelSpec{.source = {box_.write("k.cu", source), source}, .launches = {{.kernel = kernel}}}};
  }

  std::vector<std::string> offered(const Problem& problem) const {
    std::vector<std::string> names;
    for (const SourceParameter& offer : offer_constants(problem, cpu_)) names.push_back(offer.parameter.name);
    return names;
  }

  Parameter ask(Problem& problem, const std::string& name) const {
    add_asked_parameters(problem, {{.name = name, .values = {2, 8}, .default_value = 2}}, cpu_);
    return problem.space.parameters.back();
  }

  DeviceInfo cpu_{.identity = {.backend = "cpu", .is_cpu = true}};
};

TEST_F(Offers, TilesAreOfferedButNoCapacityOrLimit) {
  const Problem problem = problem_of(R"(
    #define EDGE 16
    #define CELLS (EDGE * EDGE)
    #define MOST_NEIGHBOURS 64
    #define MOST_STEPS 100
    #define GAIN 3
    constexpr int rows = 4;
    __global__ void other(int* x) { const int strip = 2; for (int i = 0; i < strip; ++i) x[strip * i] = 0; }
    __global__ void k(int* x) {
      __shared__ int tile[CELLS];
      int neighbours[MOST_NEIGHBOURS];
      for (int step = 0; step < MOST_STEPS && x[0] > 0; ++step) neighbours[x[0]--] = step;
      for (int row = 0; row < rows; ++row) x[threadIdx.x * rows + row] = tile[row] * GAIN + neighbours[1];
    })");
  EXPECT_THAT(offered(problem), ElementsAre("EDGE", "rows"));
  const Parameter edge = offer_constants(problem, cpu_).front().parameter;
  EXPECT_TRUE(edge.overrides);
  EXPECT_EQ(edge.values, (std::vector<Value>{4, 8, 16, 32, 64}));
  EXPECT_EQ(edge.default_value, Value(16));
}

TEST_F(Offers, BehindAnAliasItIsTheMacroThatHasTheValue) {
  Problem problem = problem_of(R"(
    #ifdef USER_EDGE
    #define TILE USER_EDGE
    #else
    #define TILE 16
    #endif
    __global__ void k(int* x) { __shared__ int t[TILE]; x[blockIdx.x * TILE] = t[0]; })");
  EXPECT_THAT(offered(problem), ElementsAre("TILE"));
  std::get<KernelSpec>(problem.body).options = {"-DUSER_EDGE=8"};
  ASSERT_THAT(offered(problem), ElementsAre("USER_EDGE"));
  add_source_parameter(problem, offer_constants(problem, cpu_).front());
  EXPECT_THAT(std::get<KernelSpec>(problem.body).options, IsEmpty());
  EXPECT_THAT(offered(problem), IsEmpty());
}

TEST_F(Offers, AnAskedNameKeepsItsPresentValueAsTheDefault) {
  Problem problem = problem_of(R"(
    #ifndef OPEN
    #define OPEN 3
    #endif
    #define DERIVED (2 * OPEN - 1)
    enum { LISTED = 7 };
    template <class T, int ARGUMENT> __global__ void k(T* x) { *x = OPEN + DERIVED + LISTED + ARGUMENT; })",
                               "k<int, 9>");
  for (const auto& [name, value, overrides] :
       {std::tuple{"DERIVED", 5, true}, {"OPEN", 3, false}, {"LISTED", 7, true}, {"ARGUMENT", 9, false}}) {
    const Parameter parameter = ask(problem, name);
    EXPECT_EQ(parameter.values, (std::vector<Value>{2, 8, value})) << name;
    EXPECT_EQ(parameter.default_value, Value(value)) << name;
    EXPECT_EQ(parameter.overrides, overrides) << name;
  }
  EXPECT_EQ(std::get<KernelSpec>(problem.body).launches.front().kernel, "k<int, ARGUMENT>");
}

TEST_F(Offers, AnAskedNameThatIsNoConstantIsRefused) {
  Problem problem = problem_of("#define TILE 4\n__global__ void k(int* x, int n) { *x = n * TILE; }");
  EXPECT_THAT([&] { ask(problem, "n"); }, ::testing::ThrowsMessage<InputError>(HasSubstr("names a variable")));
  EXPECT_THAT([&] { ask(problem, "TIEL"); }, ::testing::ThrowsMessage<InputError>(HasSubstr("did you mean 'TILE'")));
}

TEST_F(Offers, AParameterOfAnotherKernelsTemplateIsRefused) {
  Problem problem = problem_of(
      "template <int U> __global__ void other(int* x) { *x = U; }\n"
      "__global__ void k(int* x, int n) { *x = n; }");
  EXPECT_THAT([&] { ask(problem, "U"); }, ::testing::ThrowsMessage<InputError>(HasSubstr("of another template")));
}

TEST_F(Offers, LaunchBoundsAreOfferedOnlyWhereRegistersMatter) {
  if (!has("nvrtc")) GTEST_SKIP() << "no NVRTC";
  write_problem("B = [256]", "k", "", "grid = [1], block = ['B']");
  box_.write("k.cu", "__global__ void k(int* x) { x[threadIdx.x] += 1; }");
  EXPECT_THAT(warpfit("inspect k.toml --arch sm_90 --launch-bounds").err, HasSubstr("launch bounds change nothing"));

  box_.write("k.cu", R"(__global__ void k(int* x) {
    int held[60];
    for (int i = 0; i < 60; ++i) held[i] = x[i];
    for (int step = 0; step < x[63]; ++step)
      for (int i = 0; i < 60; ++i) held[i] = held[i] * held[(i + 7) % 60] + step;
    for (int i = 0; i < 60; ++i) x[i] = held[i];
  })");
  const ProcessResult result = warpfit("inspect k.toml --arch sm_90 --launch-bounds");
  EXPECT_THAT(result.err, ::testing::ContainsRegex("MIN_BLOCKS = . values = .0, .*4.*launch_bounds = true"));
  // Four blocks of 256 threads leave each thread 64 registers.
  EXPECT_THAT(result.out, ::testing::ContainsRegex("\n *4 +ok[^\n]* 256 +64 "));
}

TEST_F(Offers, OneSurveyAnswersTheLaterQuestions) {
  const std::string text = "struct Cell { int a; };\n__global__ void k(Cell* x) { uint3 t = threadIdx; x->a = t.x; }";
  Program program{.source = {box_.write("k.cu", text), text}};
  ASSERT_EQ(survey_source(program, VendorHeaders::cuda).survey.kernels.size(), 1);
  program.kernels = {"k"};
  const auto with_bodies = read_declarations(program, {.used_variables = true});
  EXPECT_EQ(read_declarations(program, {.types = {"Cell"}}), with_bodies);
  EXPECT_EQ(with_bodies->types.at("Cell").size, 4);
}

TEST_F(Offers, ASurveyListsTheErrorDirectivesThatItReached) {
  const std::string text = "#if 0\n#error skipped\n#else\n#  error choose an order\n#endif\nint error = nothing;\n";
  EXPECT_THAT(survey_source({.source = {"k.cu", text}}, VendorHeaders::cuda).survey.error_directives,
              ElementsAre("k.cu:4: #error choose an order"));
}

TEST_F(Offers, AnOpenClSourceIsReadWithItsDevicesExtensions) {
  Program program{.language = Language::opencl,
                  .source = {"k.cl", "#ifdef cl_khr_fp16\ntypedef short real;\n#else\ntypedef float real;\n#endif\n"},
                  .compiler_macros = {"-Dcl_khr_fp64", "-D__OPENCL_VERSION__=120"}};
  EXPECT_EQ(read_declarations(program, {.types = {"real"}})->types.at("real").size, 4);
  program.compiler_macros.emplace_back("-Dcl_khr_fp16");
  EXPECT_EQ(read_declarations(program, {.types = {"real"}})->types.at("real").size, 2);
}

}  // namespace
}  // namespace warpfit::testing
