// `export --as patch`. The tests name the winner themselves, so that no timing decides what is patched.
#include <filesystem>

#include "db/store.hpp"
#include "tests/source/source_fixture.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// Every value of STEP gives the same result.
constexpr const char* stepping_body =
    "(int* x) {\n  for (int i = 0; i < 64; i += STEP)\n    for (int j = 0; j < STEP; ++j) x[i + j] += 5;\n}\n";
constexpr const char* overriding_step = "STEP = { values = [2, 8], overrides = true }";

class Patch : public KernelSource {
 protected:
  void SetUp() override {
    KernelSource::SetUp();
    if (!find_program("patch")) GTEST_SKIP() << "no patch";
  }

  // Tunes, and then stores times by which `winner` is the fastest, `runner_up` the next, and all others slow.
  void tune_with_winner(const std::string& winner, const std::string& runner_up = "") const {
    const ProcessResult tuned = warpfit("tune " + tuned_ + " --samples 1 --db store.db");
    ASSERT_EQ(tuned.exit_code, 0) << tuned.err;
    Store store = Store::open_for_writing(box_.path("store.db"), [](const std::string&) {});
    Profile profile = store.profiles("k").at(0);
    for (Trial trial : store.fastest_trials(profile.context, 100)) {
      const bool wins = trial.config == NamedValues::parse(winner);
      trial.outcome.time_ms = wins ? 1 : !runner_up.empty() && trial.config == NamedValues::parse(runner_up) ? 2 : 10;
      store.put_trial(profile.context, trial);
      if (wins) profile.best = trial;
    }
    store.put_profile(profile);
  }

  // Applies the patch, and returns what the export said.
  std::string apply_patch() const {
    const ProcessResult exported = warpfit("export --as patch --db store.db");
    EXPECT_EQ(exported.exit_code, 0) << exported.err;
    box_.write("change.diff", exported.out);
    EXPECT_TRUE(box_.run({"patch", "-p1", "-i", "change.diff"}).ok()) << exported.out;
    return exported.err;
  }

  std::string tuned_ = "k.toml --device cpu";
};

TEST_F(Patch, SetsAConstantInAHeader) {
  box_.write("inc/step.h", "\xEF\xBB\xBF#define STEP 2u\r\n");
  box_.write("k.cu", std::string("#include \"inc/step.h\"\n__global__ void k") + stepping_body);
  write_problem(overriding_step);
  tune_with_winner("STEP=8");
  EXPECT_THAT(apply_patch(), HasSubstr("the patch sets STEP=8 at inc/step.h:1"));
  EXPECT_EQ(box_.read("inc/step.h"), "\xEF\xBB\xBF#define STEP 8u\r\n");
}

TEST_F(Patch, SetsATemplateArgumentAtTheLaunch) {
  const std::string kernel = std::string("template <class T, int STEP>\n__global__ void k") + stepping_body;
  box_.write("k.cu", kernel + "#ifdef __CUDACC__\nvoid go(int* x) { k<int, 2><<<1, 1>>>(x); }\n#endif\n");
  write_problem("STEP = [2, 8]", "k<int, STEP>");
  tune_with_winner("STEP=8");
  apply_patch();
  EXPECT_THAT(box_.read("k.cu"), HasSubstr("k<int, 8><<<1, 1>>>"));
}

TEST_F(Patch, ChangesTheProgramsOwnFileAndNamesTheLineOfItsLaunch) {
  if (!has("opencl:") || !find_program("addr2line")) GTEST_SKIP() << "no OpenCL device, or no addr2line";
  const std::string kernel = R"(
    kernel void k(global int* x) {
      for (int i = 0; i < 8; i += STEP)
        for (int j = 0; j < STEP; ++j) x[get_global_id(0) * 8 + i + j] += 5;
    })";
  box_.write("k.cl", "#define STEP 2" + kernel);
  box_.write("app.c", R"(#include <CL/cl.h>
    #include <stdio.h>
    int main(void) {
      static char text[1000] = "// Put in front by the program.\n";
      static int x[512];
      fread(text + 32, 1, 900, fopen("k.cl", "r"));
      cl_platform_id platform;
      cl_device_id device;
      clGetPlatformIDs(1, &platform, 0), clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0);
      cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
      cl_command_queue queue = clCreateCommandQueue(context, device, 0, 0);
      cl_program program = clCreateProgramWithSource(context, 1, (const char*[]){text}, 0, 0);
      clBuildProgram(program, 1, &device, "", 0, 0);
      cl_kernel kernel = clCreateKernel(program, "k", 0);
      cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, 0);
      clSetKernelArg(kernel, 0, sizeof memory, &memory);
      clEnqueueNDRangeKernel(queue, kernel, 1, 0, (size_t[]){64}, (size_t[]){16}, 0, 0, 0);
      return clFinish(queue);
    })");
  ASSERT_TRUE(box_.run({"cc", "-g", "-DCL_TARGET_OPENCL_VERSION=120", "app.c", "-o", "app", "-lOpenCL"}).ok());
  const ProcessResult captured =
      warpfit("capture --kernel k --parameter STEP=2,8 --parameter BLOCK=16,32 -o cap -- ./app");
  ASSERT_EQ(captured.exit_code, 0) << captured.err;
  tuned_ = "cap/k.toml";
  tune_with_winner("STEP=8,BLOCK=32", "STEP=8,BLOCK=16");
  EXPECT_THAT(apply_patch(), HasSubstr("app.c:17 (in main) becomes local size 32 and global size 64"));
  EXPECT_EQ(box_.read("k.cl"), "#define STEP 8" + kernel);
}

TEST_F(Patch, GivesAKernelLaunchBoundsOrChangesThoseThatItHas) {
  for (const std::string bounds : {"", "__launch_bounds__(256) "}) {
    std::filesystem::remove(box_.path("store.db"));
    box_.write("k.cu", "__global__ void " + bounds + "k(int* x) { x[threadIdx.x] += 5; }\n");
    write_problem("MIN_BLOCKS = { values = [0, 4], launch_bounds = true }", "k", "", "grid = [1], block = [64]");
    tune_with_winner("MIN_BLOCKS=4");
    EXPECT_THAT(apply_patch(), HasSubstr("a launch of a larger block than the problem's will fail"));
    EXPECT_EQ(box_.read("k.cu"), "__global__ void __launch_bounds__(64, 4) k(int* x) { x[threadIdx.x] += 5; }\n");
  }
}

TEST_F(Patch, GivesNoLaunchBoundsWhereAnotherSizeHasALargerBlock) {
  const std::string source = "__global__ void k(int* x) { x[threadIdx.x] += 5; }\n";
  const std::string bounds = "MIN_BLOCKS = { values = [0, 4], launch_bounds = true }";
  const std::string sizes = "size = { n = 16 }\nother_sizes = [{ n = 64 }]\n";
  box_.write("k.cu", source);

  write_problem(bounds, "k", "", "grid = [1], block = ['n']");
  box_.write("k.toml", sizes + box_.read("k.toml"));
  tune_with_winner("MIN_BLOCKS=4");
  EXPECT_THAT(apply_patch(), HasSubstr("its block follows the size"));
  EXPECT_EQ(box_.read("k.cu"), source);

  std::filesystem::remove(box_.path("store.db"));
  box_.write("k.cu", "__global__ void k(int* x) { for (int i = threadIdx.x; i < 64; i += blockDim.x) x[i] += 5; }\n");
  write_problem(bounds + ", BLOCK = [16, 64]", "k", "", "grid = [1], block = ['BLOCK']");
  box_.write("k.toml", sizes + "defaults = [{ BLOCK = 'min(n, 64)' }]\n" + box_.read("k.toml"));
  tune_with_winner("MIN_BLOCKS=4,BLOCK=16");
  EXPECT_THAT(apply_patch(), HasSubstr("at n=64 the program runs MIN_BLOCKS=0 BLOCK=64"));
  EXPECT_EQ(box_.read("change.diff"), "");
}

class PatchOfCudaProgram : public Patch {
 protected:
  void SetUp() override {
    Patch::SetUp();
    const std::string runtime = build_path("stand_in/cudart/lib");
    if (!std::filesystem::exists(runtime + "/libcudart.so.13") || !find_program("nvcc") || !find_program("addr2line"))
      GTEST_SKIP() << "no CUDA 13, or no addr2line";
    box_.set_environment("LD_LIBRARY_PATH", runtime);
    tuned_ = "cap/k.toml";
  }

  std::string output_after_building() const {
    const ProcessResult built = box_.run({"nvcc", "-g", "-arch=compute_80", "--compress-mode=none", "--no-device-link",
                                          "-cudart", "shared", "src/app.cu", "-o", "app"});
    EXPECT_EQ(built.exit_code, 0) << built.err;
    return box_.run({"./app"}).out;
  }
};

TEST_F(PatchOfCudaProgram, SetsItsConstantTemplateArgumentAndBoundsAndTheRebuiltProgramIsRight) {
  box_.write("src/k.cuh", R"(constexpr int STEP = 2;
    template <int FIRST>
    __global__ void k(int* x) {
      int* own = x + 8 * (blockIdx.x * blockDim.x + threadIdx.x);
      for (int i = 0; i < 8; i += STEP)
        for (int j = 0; j < STEP; ++j) own[(FIRST + i + j) % 8] += 5;
    })");
  box_.write("src/app.cu", R"(#include "k.cuh"
    extern "C" int printf(const char*, ...);
    int main() {
      int host[512] = {}, *x;
      cudaMalloc(&x, sizeof host);
      cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
      k<1><<<4, 16>>>(x);
      cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);
      printf("%d", host[511]);
    })");
  ASSERT_EQ(output_after_building(), "5");
  const ProcessResult captured = warpfit(
      "capture --kernel k --source src/app.cu --parameter STEP=2,8 --parameter FIRST=1,3 --parameter BLOCK=16,32 -o "
      "cap -- ./app");
  ASSERT_EQ(captured.exit_code, 0) << captured.err;
  // So small a kernel is offered no launch bounds.
  std::string problem = box_.read(tuned_);
  const std::string table = "[parameters]\n";
  box_.write(tuned_, problem.insert(problem.find(table) + table.size(),
                                    "MIN_BLOCKS = { values = [0, 4], launch_bounds = true }\n"));

  tune_with_winner("MIN_BLOCKS=4,STEP=8,FIRST=3,BLOCK=32", "MIN_BLOCKS=4,STEP=8,FIRST=3,BLOCK=16");
  const std::string notes = apply_patch();
  EXPECT_THAT(notes, HasSubstr("needs __launch_bounds__(32, 4)"));
  EXPECT_THAT(notes, HasSubstr("src/app.cu:7 (in main) becomes block 32 and grid 2"));
  EXPECT_THAT(box_.read("src/k.cuh"), AllOf(HasSubstr("STEP = 8;"), HasSubstr("void __launch_bounds__(16, 4) k(")));
  EXPECT_THAT(box_.read("src/app.cu"), HasSubstr("k<3><<<4, 16>>>"));
  EXPECT_EQ(output_after_building(), "5");
}

TEST_F(Patch, NeverSetsATileWithoutItsLaunch) {
  const std::string source =
      "#define STEP 2\n__global__ void k(int* x) {\n  for (int j = 0; j < STEP; ++j) x[blockIdx.x * STEP + j] += "
      "5;\n}\n";
  box_.write("k.cu", source);
  write_problem(overriding_step, "k", "", "grid = ['64 // STEP'], block = [1]");
  tune_with_winner("STEP=8");
  const std::string notes = apply_patch();
  EXPECT_EQ(box_.read("k.cu"), source);
  EXPECT_THAT(notes, HasSubstr("STEP=8 at k.cu:1: it goes with the launch below"));
  EXPECT_THAT(notes, HasSubstr("becomes block 1 and grid 8"));
}

TEST_F(Patch, LeavesAConstantThatAnotherKernelUses) {
  const std::string source =
      std::string("const int STEP = 2;\n__device__ int step() { return STEP; }\n__global__ void k") + stepping_body +
      "__global__ void other(int* x) { *x = step(); }\n";
  box_.write("k.cu", source);
  write_problem(overriding_step);
  tune_with_winner("STEP=8");
  EXPECT_THAT(apply_patch(), HasSubstr("other uses it too"));
  EXPECT_EQ(box_.read("k.cu"), source);
}

TEST_F(Patch, TakesTheFastestTrialThatNeedsOnlyEditsAndNeverFixesAnArgument) {
  const std::string kernel =
      "__global__ void k(int* x, int n) {\n  for (int i = 0; i < n; i += STEP)\n    for (int j = 0; j < STEP; ++j) x[i "
      "+ j] += 5;\n}\n";
  box_.write("k.cu", "#ifndef STEP\n#define STEP 2\n#endif\n" + kernel);
  write_problem("STEP = [2, 4, 8], C = { values = [0, 1], fixes = ['n'] }", "k", ", 'i32(64)'");
  tune_with_winner("STEP=8,C=1", "STEP=4,C=0");
  EXPECT_THAT(apply_patch(), HasSubstr("C=1: it is right only for these arguments"));
  EXPECT_EQ(box_.read("k.cu"), "#ifndef STEP\n#define STEP 4\n#endif\n" + kernel);
}

}  // namespace
}  // namespace warpfit::testing
