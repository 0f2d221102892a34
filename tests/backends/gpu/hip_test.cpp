#include <gmock/gmock.h>

#include "backends/gpu/dialect.hpp"
#include "backends/hip/architectures.hpp"
#include "backends/hip/backend.hpp"
#include "backends/hip/driver.hpp"
#include "backends/hip/toolkit.hpp"
#include "backends/registry.hpp"
#include "core/error.hpp"
#include "tests/conformance/device_bench.hpp"

namespace warpfit::hip {
namespace {

DeviceInfo target(const std::string& arch) { return architecture_named(make_backends(), arch); }

std::pair<double, std::string> occupancy_of(const std::string& arch, const KernelInfo& kernel, std::int64_t threads) {
  const Occupancy found = occupancy(target(arch), kernel, {.block = {threads, 1, 1}}).value();
  return {found.fraction, found.limited_by};
}

TEST(HipDriverTable, EverySymbolIsInTheInstalledRuntime) {
  const Driver driver{SharedLibrary(library_candidates({"libamdhip64"}))};
  EXPECT_EQ(driver.describe(hipErrorIllegalAddress), "hipErrorIllegalAddress");
  EXPECT_FALSE(Driver::is_refusal(hipErrorIllegalAddress));
}

TEST(HipOccupancy, NamesWhatLimitsIt) {
  using Result = std::pair<double, std::string>;
  EXPECT_EQ(occupancy_of("gfx90a", {.registers = 64, .scalar_registers = 30}, 256), Result(1, "warps"));
  EXPECT_EQ(occupancy_of("gfx90a", {.registers = 65}, 256), Result(7.0 / 8, "registers"));
  EXPECT_EQ(occupancy_of("gfx90a", {.registers = 8, .scalar_registers = 80}, 256), Result(1, "warps"));
  EXPECT_EQ(occupancy_of("gfx90a", {.registers = 8, .scalar_registers = 81}, 256), Result(7.0 / 8, "registers"));
  EXPECT_EQ(occupancy_of("gfx90a", {.registers = 8, .scalar_registers = 102}, 256), Result(6.0 / 8, "registers"));
  EXPECT_EQ(occupancy_of("gfx90a", {.registers = 8, .shared_bytes = 32768}, 256), Result(0.25, "shared memory"));
  EXPECT_EQ(occupancy_of("gfx908", {.registers = 8}, 128), Result(0.8, "blocks"));
  EXPECT_EQ(occupancy_of("gfx1100", {.registers = 97}, 128), Result(0.75, "registers"));
  EXPECT_EQ(occupancy_of("gfx90a", {.registers = 8, .max_threads = 128}, 256), Result(0, "warps"));
}

TEST(HipOccupancy, RoundsSharedMemoryUpToEachArchitecturesGranule) {
  const auto blocks = [](const std::string& arch, std::int64_t bytes) {
    return blocks_on_a_unit(*find_architecture(arch), {.shared_bytes = bytes}, {}).blocks;
  };
  EXPECT_EQ(blocks("gfx942", 8193), 64 * 1024 / 8704);
  EXPECT_EQ(blocks("gfx950", 8192), 160 * 1024 / 8960);
  EXPECT_EQ(blocks("gfx1100", 8193), 128 * 1024 / 9216);
}

TEST(HipOccupancy, CapsWhatTheRuntimeReportsForACooperativeLaunch) {
  const LaunchShape wave = {.block = {64, 1, 1}};
  const KernelInfo scalar = {.registers = 8, .scalar_registers = 92};
  EXPECT_EQ(Driver::truly_resident(32, target("gfx942"), scalar, wave), 28);
  EXPECT_EQ(Driver::truly_resident(20, target("gfx942"), scalar, wave), 20);
  EXPECT_EQ(Driver::truly_resident(21, target("gfx90a"), {.registers = 8, .shared_bytes = 3076}, wave), 18);
  EXPECT_EQ(Driver::truly_resident(32, {.identity = {.arch = "gfx9999"}}, scalar, wave), 32);
}

TEST(Hiprtc, IsNeverGivenAnArchitectureThatWouldAbortIt) {
  EXPECT_THROW(make_hip_backend()->compiler({.identity = {.arch = "gfx9999"}, .index = -1}, {}), InputError);
  int built = 0;
  for (const DeviceInfo& arch : architectures()) {
    try {
      const CompileResult result = make_hip_backend()->compiler(arch, {})->compile(
          {.source = {"k.cu", "__global__ void k(int* x) { *x = __ballot_sync(~0u, *x); }"}, .kernels = {"k"}});
      EXPECT_EQ(result.status, Status::ok) << arch.identity.arch << result.log;
      ++built;
    } catch (const Unavailable& error) {
      EXPECT_THAT(error.remedy(), ::testing::HasSubstr("or later"));
    }
  }
  EXPECT_GE(built, 4);
}

TEST(Hiprtc, RefusesAVariableThatTheRuntimeWouldNotFind) {
  const auto compiler = make_hip_backend()->compiler(target("gfx90a"), {});
  const CompileResult result = compiler->compile(
      {.source = {"k.cu", "namespace { __constant__ int w[4]; } __global__ void k(int* x) { *x = w[*x]; }"},
       .kernels = {"k"},
       .symbols = {"w"}});
  EXPECT_EQ(result.status, Status::compile_error);
  EXPECT_THAT(result.log, ::testing::HasSubstr("HIP cannot write w"));
}

// The header that gives hiprtc CUDA's names, executed by the cpu device with 64 lanes.
class CudaOnWideWavefronts : public ::testing::Test, public testing::DeviceBench {
 protected:
  std::vector<int> run(const std::string& expression) {
    setenv("WARPFIT_CPU_LANES", "64", 1);
    open(std::move(make_backends().back()));
    unsetenv("WARPFIT_CPU_LANES");
    Program wanted = program("KERNEL test(int* x) { const int t = threadIdx.x; x[t] = " + expression + "; }");
    const gpu::Sources sources = gpu::sources_for(wanted, gpu::Dialect::hiprtc);
    wanted.headers = {*std::ranges::find(sources.headers, "warpfit_cuda_on_hip.h", &SourceFile::name),
                      {"warpfit_basics.h", "\n"}};
    wanted.source.text =
        "#define __builtin_amdgcn_fence(...)\n#define __builtin_amdgcn_wave_barrier()\n" + sources.text;
    wanted.preamble.clear();
    const DevicePointer x = zeros<int>(64);
    launch(*stream, load(wanted).kernel("test"), testing::line_of(1, 64), x);
    return to_host<int>(x, 64);
  }
};

TEST_F(CudaOnWideWavefronts, CodeForThirtyTwoLanesSeesTwoWarps) {
  EXPECT_EQ(run("__shfl_sync(0xffffffff, t, 1) + 100 * __ballot_sync(0xffffffff, t == 1 || t == 34) + "
                "1000 * __all_sync(0xffffffff, t > 5) + 10000 * __popc(__match_any_sync(0xffffffff, t / 40))"),
            testing::tabulate(64, [](int t) { return t < 32 ? 320201 : (t < 40 ? 80000 : 240000) + 1433; }));
}

TEST_F(CudaOnWideWavefronts, CodeThatAsksForTheWarpSizeSeesOne) {
  EXPECT_EQ(run("__shfl_sync(0xffffffff, t, warpSize - 1) + 100 * __popcll(__ballot_sync(0xffffffff, t % 2))"),
            std::vector(64, 3263));
}

}  // namespace
}  // namespace warpfit::hip
