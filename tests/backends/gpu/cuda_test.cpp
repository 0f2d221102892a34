#include <gmock/gmock.h>

#include "backends/cuda/architectures.hpp"
#include "backends/cuda/backend.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/registry.hpp"
#include "core/error.hpp"
#include "device/toolkit.hpp"

namespace warpfit::cuda {
namespace {

using ::testing::HasSubstr;

DeviceInfo target(const std::string& arch) { return architecture_named(make_backends(), arch); }

void expect_occupancy(const std::string& arch, const KernelInfo& kernel, const LaunchShape& shape, double fraction,
                      const std::string& limit) {
  const Occupancy found = occupancy(target(arch), kernel, shape).value();
  EXPECT_DOUBLE_EQ(found.fraction, fraction);
  EXPECT_EQ(found.limited_by, limit);
}

TEST(CudaDriverTable, EverySymbolIsInTheToolkitsStub) {
  auto stub = cuda_toolkit().find("lib64/stubs/libcuda.so");
  if (!stub) stub = cuda_toolkit().find("lib/stubs/libcuda.so");
  if (!stub) GTEST_SKIP() << "this toolkit has no stub library";
  const Driver driver{SharedLibrary({*stub})};
  EXPECT_EQ(driver.initialise.function(0), CUDA_ERROR_STUB_LIBRARY);
  EXPECT_STREQ(driver.allocate.name, "cuMemAlloc_v2");
}

TEST(CudaDriverTable, ErrorsThatRuinTheContextAreFaults) {
  for (const int code : {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911, 999}) {
    EXPECT_FALSE(Driver::is_refusal(static_cast<CUresult>(code))) << code;
  }
  for (const int code : {1, 2, 701, 720}) EXPECT_TRUE(Driver::is_refusal(static_cast<CUresult>(code))) << code;
}

TEST(CudaOccupancy, NamesWhatLimitsIt) {
  expect_occupancy("sm_90", {.registers = 32}, {.block = {256, 1, 1}}, 1, "warps");
  expect_occupancy("sm_90", {.registers = 128}, {.block = {256, 1, 1}}, 0.25, "registers");
  expect_occupancy("sm_90", {.registers = 16}, {.block = {32, 1, 1}}, 0.5, "blocks");
  // Two blocks of 113 KiB fit, with the 1 KiB that each gives to the system, and two that are any larger do not.
  expect_occupancy("sm_90", {.registers = 16}, {.block = {256, 1, 1}, .shared_bytes = 113 * 1024}, 0.25,
                   "shared memory");
  expect_occupancy("sm_90", {.registers = 16, .shared_bytes = 4}, {.block = {256, 1, 1}, .shared_bytes = 113 * 1024},
                   0.125, "shared memory");
  expect_occupancy("sm_86", {.registers = 16}, {.block = {1024, 1, 1}}, 2.0 / 3, "warps");
  expect_occupancy("sm_80", {.registers = 72}, {.block = {1024, 1, 1}}, 0, "registers");
  expect_occupancy("sm_75", {.registers = 16}, {.block = {64, 1, 1}, .shared_bytes = 65537}, 0, "shared memory");
}

TEST(CudaOccupancy, TheToolkitAgreesWithEveryArchitecturesLimits) {
  for (const DeviceInfo& arch : architectures()) {
    const auto fullest =
        occupancy(arch, {.registers = 16}, {.block = {32, 1, 1}, .shared_bytes = arch.max_shared_bytes});
    if (!fullest && capability_of(arch.identity.arch) > 90) continue;
    EXPECT_GT(fullest.value().fraction, 0) << arch.identity.arch;
  }
  for (int registers = 65; registers <= 255; ++registers) {
    const std::int64_t most = most_threads_with(registers);
    EXPECT_GT(occupancy(target("sm_90"), {.registers = registers}, {.block = {most, 1, 1}})->fraction, 0);
    EXPECT_EQ(occupancy(target("sm_90"), {.registers = registers}, {.block = {most + 1, 1, 1}})->fraction, 0);
  }
  EXPECT_EQ(most_threads_with(64), 0);
}

TEST(Nvrtc, TakesTheDevicesSpecialInstructionsAndListsPtx) {
  const auto compiler = make_cuda_backend()->compiler(target("sm_90"), {});
  const Program program = {.source = {"k.cu", "__global__ void k() {}"}, .options = {"-arch=sm_90a"}, .kernels = {"k"}};
  EXPECT_THAT(compiler->listing(program, Listing::ptx), HasSubstr(".target sm_90a"));
}

TEST(Nvrtc, MixesWithTheToolkitsOwnLibrary) {
  const char* source = R"(#include <algorithm>
    #include <array>
    #include <cmath>
    #include <cstdint>
    #include <cooperative_groups.h>
    #include <cuda/std/cmath>
    __global__ void k(uint64_t* x) {
      cooperative_groups::this_grid().sync();
      const std::array<float, 1> a = {std::sqrt(float(*x))};
      *x = UINT64_MAX - std::min(a[0], 1.0F);
    })";
  const auto compiler = make_cuda_backend()->compiler(target("sm_80"), {});
  const CompileResult result = compiler->compile({.source = {"k.cu", source}, .kernels = {"k"}});
  EXPECT_EQ(result.status, Status::ok) << result.log;
}

TEST(Nvrtc, ReportsAMisspeltOptionOrCompiler) {
  const auto compiler = make_cuda_backend()->compiler(target("sm_80"), {});
  EXPECT_THAT(compiler->compile({.options = {"--use_fast_maths"}}).log, HasSubstr("--use_fast_maths"));
  EXPECT_THROW(make_cuda_backend()->compiler(target("sm_80"), {"nvc"}), InputError);
}

}  // namespace
}  // namespace warpfit::cuda
