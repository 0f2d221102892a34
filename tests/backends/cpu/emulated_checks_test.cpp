// The cpu device's checks, on PTX from NVIDIA's compiler.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/backends/cpu/emulated_device.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(EmulatedDevice, SaysThatItIsAnEmulator) {
  EXPECT_THAT(compiler->identity(), ::testing::MatchesRegex("nvrtc .* \\(PTX emulator\\)"));
}

TEST_F(EmulatedDevice, GivesACompileErrorForAnInstructionThatItLacks) {
  const CompileResult result =
      compiler->compile(program("KERNEL test(float* x, cudaTextureObject_t t) {\n *x = tex1Dfetch<float>(t, 0); }"));
  EXPECT_EQ(result.status, Status::compile_error);
  EXPECT_THAT(result.log, HasSubstr("test.cu:2: error: the cpu device does not support the PTX instruction 'tex.1d"));
}

constexpr const char* skips_barrier =
    "KERNEL test(int* x, int) {\n if (threadIdx.x < 40) BARRIER;\n x[threadIdx.x] = 1; }";

TEST_F(EmulatedDevice, FaultsOnABarrierThatSomeThreadsSkip) {
  EXPECT_THAT(fault_of(skips_barrier, line_of(1, 64)),
              HasSubstr("test.cu:2: only 40 of 64 threads reached this barrier"));
}

TEST_F(EmulatedDevice, LetsThreadsExitBeforeABarrierIfTheyAreIdleOrOnRequest) {
  EXPECT_EQ(fault_of("KERNEL test(int* x, int) { if (threadIdx.x >= 40) return; BARRIER; *x = 1; }", line_of(9, 64)),
            "");
  EXPECT_EQ(fault_of(std::string("#define WARPFIT_ALLOW_EARLY_EXIT\n") + skips_barrier, line_of(1, 64)), "");
}

TEST_F(EmulatedDevice, FaultsOnThreadsAtDifferentBarriers) {
  EXPECT_THAT(
      fault_of(
          "KERNEL test(int* x, int) { if (threadIdx.x < 32) { BARRIER; x[0] = 1; }\n else { x[1] = 2; BARRIER; } }",
          line_of(1, 64)),
      HasSubstr("while other threads wait at line 1"));
}

TEST_F(EmulatedDevice, FaultsOnAShuffleThatALaneOfItsMaskMisses) {
  EXPECT_THAT(fault_of("KERNEL test(int* x, int n) {\n if (threadIdx.x) *x = __shfl_sync(~0u, n, 0); BARRIER; }",
                       line_of(1, 32)),
              HasSubstr("test.cu:2: not every lane of mask 0xffffffff"));
}

TEST_F(EmulatedDevice, FaultsOnAMisalignedVector) {
  EXPECT_THAT(fault_of("KERNEL test(int* x, int n) {\n *(int2*)x = __ldg((int2*)(x + n)); }", {}, 1),
              HasSubstr("test.cu:2: misaligned"));
}

TEST_F(EmulatedDevice, ReportsAFailedAssertionWithItsThreadAndStopsThoseWhoWait) {
  LaunchShape shape = line_of(2, 64);
  shape.cooperative = true;
  EXPECT_THAT(
      fault_of("#include <cassert>\nKERNEL test(volatile int* x, int n) {\n assert(blockIdx.x * threadIdx.x != 37); "
               "while (*x == 0) {} }",
               shape),
      AllOf(HasSubstr("test.cu:3: assertion failed: blockIdx.x"), HasSubstr("thread (37, 0, 0) of block (1, 0, 0)")));
}

TEST_F(EmulatedDevice, PoisonsSharedMemoryAndShowsAMissingBarrierInOneOrder) {
  Kernel& kernel = build(R"(KERNEL test(float* y) {
    SHARED volatile float first;
    if (threadIdx.x == 0) first = 1;
    y[blockIdx.x * 64 + threadIdx.x] = first;
  })");
  EXPECT_THAT(results_of<float>(kernel, line_of(8, 64), 512), Each(1));
  device->set_thread_order(1);
  EXPECT_EQ(
      std::ranges::count_if(results_of<float>(kernel, line_of(8, 64), 512), [](float y) { return std::isnan(y); }),
      256);
}

TEST_F(EmulatedDevice, DeliversAnAsynchronousCopyOnlyWhenItIsAwaited) {
  Kernel& kernel = build(R"(#include <cuda_pipeline_primitives.h>
    KERNEL test(int* y, const int* x) {
      SHARED __align__(8) volatile int staged[4];
      __pipeline_memcpy_async((int*)staged, x, 8, 4);
      __pipeline_commit();
      __pipeline_memcpy_async((int*)staged + 2, x + 1, 4);
      __pipeline_commit();
      y[0] = staged[0];
      __pipeline_wait_prior(1);
      for (int i = 0; i < 3; ++i) y[1 + i] = staged[i];
      __pipeline_wait_prior(0);
      y[4] = staged[2];
    })");
  EXPECT_THAT(results_of<int>(kernel, {}, 5, std::vector{5, 6}), ElementsAre(-1, 5, 0, -1, 6));
}

TEST_F(EmulatedDevice, LoadsPlainPtxByItsMangledNames) {
  const Program source =
      program("__constant__ int step = 3; namespace n { KERNEL test(int* y) { *y = step; } }", {"n::test"});
  const auto module = device->load({.image = compiler->listing(source, Listing::ptx)});
  EXPECT_THAT(results_of<int>(module->kernel("_ZN1n4testEPi"), {}, 1), ElementsAre(3));
  EXPECT_EQ(module->symbol("step").size, 4U);
  EXPECT_THAT(device_error(DeviceError::Kind::refused, [&] { module->kernel("test"); }), HasSubstr("no kernel 'test'"));
}

constexpr const char* overruns = R"(__constant__ int table[4];
KERNEL test(int* x, int n) {
  SHARED int tile[8];
  int own[4] = {1, 2, 3, 4};
  tile[threadIdx.x] = own[n & 3];
  BARRIER;
  if (n == 1) atomicAdd(x + 63 + n, 1);
  if (n == 2) x[0] = tile[6 + n];
  if (n == 3) x[1] = table[n + threadIdx.x];
})";

TEST_F(SanitizedEmulatedDevice, NamesTheLineOfAnOverrunOfABuffer) {
  EXPECT_EQ(fault_of(overruns, line_of(2, 8), 0), "");
  EXPECT_THAT(fault_of(overruns, line_of(2, 8), 1),
              HasSubstr("test.cu:7: out-of-bounds write of 4 bytes at offset 256 of a buffer"));
}

TEST_F(SanitizedEmulatedDevice, NamesTheSharedVariable) {
  EXPECT_THAT(fault_of(overruns, line_of(2, 8), 2),
              HasSubstr("test.cu:8: out-of-bounds read of 4 bytes at offset 32 of shared variable 'tile'"));
}

TEST_F(SanitizedEmulatedDevice, NamesTheConstantVariable) {
  EXPECT_THAT(fault_of(overruns, line_of(2, 8), 3),
              HasSubstr("test.cu:9: out-of-bounds read of 4 bytes at offset 16 of variable 'table'"));
}

}  // namespace
}  // namespace warpfit::testing
