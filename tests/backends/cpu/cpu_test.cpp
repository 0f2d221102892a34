// What the cpu device adds to the conformance suite: its strictness, its sanitizer and the breadth of its CUDA.
#include <gmock/gmock.h>

#include <cmath>

#include "backends/cpu/backend.hpp"
#include "tests/conformance/device_bench.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CpuDevice : public ::testing::Test, public DeviceBench {
 protected:
  void SetUp() override { open(make_cpu_backend(32)); }

  // The fault, if any, of one launch of test(int* x, int n) on 64 ints.
  std::string fault_of(const std::string& source, const LaunchShape& shape, int n = 0) {
    Kernel& kernel = build(source);
    const DevicePointer x = zeros<int>(64);
    return device_error(DeviceError::Kind::fault, [&] {
      launch(*stream, kernel, shape, x, n);
      stream->synchronize();
    });
  }
};

TEST_F(CpuDevice, FaultsOnABarrierThatSomeThreadsMiss) {
  EXPECT_THAT(fault_of("KERNEL test(int*, int) {\n if (threadIdx.x < 40) __syncthreads(); }", line_of(9, 64)),
              HasSubstr("test.cu:2: only 40 of 64 threads reached this barrier"));
}

TEST_F(CpuDevice, LetsThreadsExitBeforeABarrierOnRequest) {
  EXPECT_EQ(fault_of("#define WARPFIT_ALLOW_EARLY_EXIT\n"
                     "KERNEL test(int*, int) { if (threadIdx.x >= 40) return; __syncthreads(); }",
                     line_of(9, 64)),
            "");
}

TEST_F(CpuDevice, FaultsOnThreadsAtDifferentBarriers) {
  EXPECT_THAT(fault_of("KERNEL test(int*, int) { if (threadIdx.x < 32) BARRIER;\n else BARRIER; }", line_of(1, 64)),
              HasSubstr("while other threads wait at line 1"));
}

TEST_F(CpuDevice, FaultsOnAShuffleThatALaneOfItsMaskMisses) {
  EXPECT_THAT(
      fault_of("KERNEL test(int* x, int) { if (threadIdx.x) *x = __shfl_sync(~0u, 1, 0); BARRIER; }", line_of(1, 32)),
      HasSubstr("not every lane of mask 0xffffffff"));
}

TEST_F(CpuDevice, FaultsOnAMisalignedVector) {
  EXPECT_THAT(fault_of("KERNEL test(int* x, int n) {\n x[0] = ((int2*)(x + n))->y; }", {}, 1),
              HasSubstr("test.cu:2: misaligned address"));
}

TEST_F(CpuDevice, FaultsOnAWritePastDynamicSharedMemory) {
  EXPECT_THAT(
      fault_of("extern __shared__ int tile[]; KERNEL test(int*, int) { tile[threadIdx.x] = 1; }", line_of(1, 33, 128)),
      HasSubstr("wrote past its 128 bytes of dynamic shared memory"));
}

TEST_F(CpuDevice, ReportsAFailedAssertionWithItsThread) {
  EXPECT_THAT(
      fault_of("#include <cassert>\nKERNEL test(int*, int) { BARRIER; assert(threadIdx.x != 5); }", line_of(1, 8)),
      AllOf(HasSubstr("test.cu:2: assertion failed: threadIdx.x != 5"), HasSubstr("thread (5, 0, 0)")));
}

TEST_F(CpuDevice, StopsBlocksThatWaitForOneThatFaulted) {
  EXPECT_THAT(fault_of("KERNEL test(int*, int) { if (blockIdx.x) __trap(); for (;;) __nanosleep(1); }",
                       {.grid = {2, 1, 1}, .cooperative = true}),
              HasSubstr("__trap()"));
}

TEST_F(CpuDevice, DiesOnAWritePastTheEndOfAnAllocation) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(fault_of("KERNEL test(int* x, int n) { x[n] = 1; }", {}, 64), "");
}

TEST_F(CpuDevice, PoisonsSharedMemoryForEachBlock) {
  Kernel& kernel = build(R"(KERNEL test(float* x) {
    __shared__ float fixed[4];
    extern __shared__ float dynamic[];
    x[2 * blockIdx.x] = fixed[blockIdx.x % 4];
    x[2 * blockIdx.x + 1] = dynamic[3];
    BARRIER;
    fixed[(blockIdx.x + 1) % 4] = dynamic[3] = 1;
  })");
  const DevicePointer x = zeros<float>(512);
  launch(*stream, kernel, line_of(256, 1, 16), x);
  EXPECT_THAT(to_host<float>(x, 512), Each(::testing::IsNan()));
}

TEST_F(CpuDevice, ShowsAMissingBarrierInOneOfTheTwoOrders) {
  Kernel& kernel = build(R"(KERNEL test(int* x) {
    __shared__ int first;
    if (threadIdx.x == 0) first = 7;
    __syncwarp();
    x[threadIdx.x] = first;
  })");
  const DevicePointer x = zeros<int>(64);
  launch(*stream, kernel, line_of(1, 64), x);
  EXPECT_THAT(to_host<int>(x, 64), Each(7));
  device->set_thread_order(1);
  launch(*stream, kernel, line_of(1, 64), x);
  EXPECT_EQ(to_host<int>(x, 64), tabulate(64, [](int i) { return i < 32 ? 7 : -1; }));
}

TEST_F(CpuDevice, DeliversAnAsynchronousCopyOnlyWhenItIsAwaited) {
  Kernel& kernel = build(R"(#include <cuda_pipeline.h>
    KERNEL test(int* x) {
      __shared__ __align__(8) int tile[4];
      __pipeline_memcpy_async(tile, x, 8, 4);
      __pipeline_commit();
      __pipeline_memcpy_async(tile + 2, x + 2, 4);
      __pipeline_commit();
      __pipeline_wait_prior(1);
      for (int i = 0; i < 3; ++i) x[4 + i] = tile[i];
      __pipeline_wait_prior(0);
      x[7] = tile[2];
    })");
  const DevicePointer x = to_device(std::vector{1, 2, 3, 4, 9, 9, 9, 9});
  launch(*stream, kernel, {}, x);
  EXPECT_THAT(to_host<int>(x + 16, 4), ElementsAre(1, 0, -1, 3));
}

TEST_F(CpuDevice, DescribesAKernelsParameters) {
  using Kind = ParameterInfo::Kind;
  const auto parameters = *build(R"(#include <cuda_fp16.h>
    KERNEL test(const double* __restrict__, half*, float4*, short, float, int3) {})")
                               .parameters();
  const auto is = [](std::size_t size, Kind kind, std::optional<ElementType> pointee = {}) {
    return ::testing::FieldsAre(size, kind, pointee);
  };
  EXPECT_THAT(parameters,
              ElementsAre(is(8, Kind::pointer, ElementType::f64), is(8, Kind::pointer, ElementType::f16),
                          is(8, Kind::pointer), is(2, Kind::integer), is(4, Kind::floating), is(12, Kind::aggregate)));
}

TEST_F(CpuDevice, RefusesArgumentsThatAreNotTheKernels) {
  Kernel& kernel = build("KERNEL test(long) {}");
  EXPECT_THAT(device_error(DeviceError::Kind::refused, [&] { launch(*stream, kernel, {}, 1); }),
              HasSubstr("argument 1 has 4 bytes and its parameter has 8"));
}

TEST_F(CpuDevice, SaysInOneLineThatAKernelIsMissing) {
  EXPECT_THAT(compiler->compile(program("KERNEL scale() {}", {"scael"})).log,
              ::testing::MatchesRegex("test.cu: error: cannot use 'scael': [^\n]*'scale'[^\n]*\n"));
}

TEST_F(CpuDevice, KeepsMemoryThatQueuedWorkStillUses) {
  auto memory = device->allocate(4);
  const DevicePointer copy = zeros<int>(1);
  stream->hold();
  stream->fill(memory->pointer(), 1, 4);
  stream->copy(copy, memory->pointer(), 4);
  memory.reset();
  stream->release();
  EXPECT_THAT(to_host<int>(copy, 1), ElementsAre(0x01010101));
}

// The kernels check themselves: a failed assertion is a fault that names its line.
constexpr const char* scalar_checks = R"(#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math_constants.h>
KERNEL test(int* x, int zero) {
  __shared__ alignas(16) float spelled_as_nvcc_allows[4];
  const float one = 1 + zero;
  assert(sizeof(sqrt(one)) == 4 && sizeof(sqrt(1.0)) == 8 && sqrt(4) == 2 && rsqrtf(4 * one) == 0.5f);
  assert(pow(2 * one, 3 * one) == 8 && abs(-one / 2) == 0.5f && abs(-3) == 3 && __expf(zero) == 1 && isnan(nanf("")));
  assert(min(1u, 2) == 1 && max(-1L, 2L) == 2 && min(one, nanf("")) == 1 && __saturatef(3) == 1);
  assert(__popc(0xF0) == 4 && __clz(zero) == 32 && __ffs(8) == 4 && __brev(6) == 0x60000000 && __mul24(-2, 3) == -6);
  assert(__byte_perm(0x33221100, 0x77665544, 0x0167) == 0x00116677 && __umulhi(1u << 31, 6) == 3);
  assert(__dp4a(0x01FF0203, 0x04050607, 1) == 33 && uint(M_PI) == 3 && FLT_MAX < INFINITY && CUDART_INF_F > one);
  assert(__float2int_rn(2.5f) == 2 && __float2int_rd(-0.5f) == -1 && __float2int_rz(1e20f) == 2147483647);
  assert(__half_as_ushort(1.0f) == 0x3C00 && __half_as_ushort(65520.0f) == 0x7C00 && __half_as_ushort(-0.0f) == 0x8000);
  assert(__half2float(__float2half(2049)) == 2048 && __half2float(__float2half(2051)) == 2052);
  assert(__bfloat16_as_ushort(3.14159f) == 0x4049 && __low2float(__floats2half2_rn(2, 3) * __float2half2_rn(4)) == 8);
  for (unsigned bits = 0; bits <= 0x7F80; ++bits) {
    assert(bits > 0x7C00 || __half_as_ushort(__half2float(__ushort_as_half(bits))) == bits);
    assert(__float_as_uint(__ushort_as_bfloat16(bits)) == bits << 16);
    assert(__bfloat16_as_ushort(__uint_as_float(bits << 16)) == bits);
  }
  assert(__half2float(__ushort_as_half(1)) == 0x1p-24f && half(1) < half(2));
  unsigned* u = (unsigned*)x;
  assert(atomicInc(u, 1) == 0 && atomicInc(u, 1) == 1 && atomicDec(u, 9) == 0 && atomicExch(u, 4) == 9);
  assert(atomicCAS(u, 3, 5) == 4 && atomicCAS(u, 4, 5) == 4 && atomicMin(u, 2) == 5 && __ldg(u) == 2);
  assert(atomicAdd((double*)(x + 2), 1.5) == 0 && *(double*)(x + 2) == 1.5 && atomicAdd((half*)(x + 4), 1) == half(0));
})";

TEST_F(CpuDevice, HasCudasScalarFunctions) { EXPECT_EQ(fault_of(scalar_checks, {}), ""); }

TEST_F(CpuDevice, LivesWithTheStandardHeaders) {
  const std::string includes =
      "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <cfloat>\n"
      "#include <algorithm>\n#include <climits>\n#include <cstdint>\n#include <cuda_runtime.h>\n#include "
      "<hip/hip_runtime.h>\nusing namespace std;\n";
  EXPECT_EQ(fault_of(includes + scalar_checks, {}), "");
}

TEST_F(CpuDevice, LinksASourceThatNeedsTheStandardLibrary) {
  EXPECT_EQ(fault_of("#include <iostream>\nKERNEL test(int* x, int n) { *x = n; }", {}), "");
}

TEST_F(CpuDevice, LetsTheHolderOfASpinLockRun) {
  EXPECT_EQ(fault_of(R"(KERNEL test(int* x, int) {
    while (atomicCAS(x, 0, 1) != 0) {}
    __nanosleep(1);
    atomicExch(x, 0);
  })",
                     line_of(1, 4)),
            "");
}

class Lanes : public CpuDevice, public ::testing::WithParamInterface<int> {
 protected:
  void SetUp() override { open(make_cpu_backend(GetParam())); }
};

TEST_P(Lanes, MatchReduceAndDivergeInAPartialWarp) {
  const std::string source = R"(#include <cooperative_groups/reduce.h>
  namespace cg = cooperative_groups;
  KERNEL test(int* x, int lanes) {
    const int t = threadIdx.x, here = t < 64 ? lanes : 16;
    assert(warpSize == lanes && __popcll(__activemask()) == here && __reduce_add_sync(~0u, 2) == 2 * here);
    if (t % 2 == 0) {
      const auto even = __activemask();
      assert(__popcll(even) == here / 2 && __shfl_sync(even, t, 2) == t / lanes * lanes + 2);
    }
    assert(__popcll(__activemask()) == here && __popcll(__match_any_sync(~0u, t % 4)) == here / 4);
    const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    if (tile.meta_group_rank() % 2 == 1) {
      assert(tile.ballot(t % 8 == 1) == 2 && cg::reduce(tile, t, cg::greater<int>()) == (t | 7));
    }
    for (int round = 1; round < 4; ++round) {
      atomicAdd(x + round, 1);
      cg::this_grid().sync();
      assert(x[round] == cg::this_grid().size());
    }
  })";
  for (const int order : {0, 1}) {
    device->set_thread_order(order);
    EXPECT_EQ(fault_of(source, {.grid = {2, 1, 1}, .block = {80, 1, 1}, .cooperative = true}, GetParam()), "");
  }
  EXPECT_THAT(compiler->identity(), HasSubstr(std::to_string(GetParam()) + " lanes"));
}

INSTANTIATE_TEST_SUITE_P(CpuDevice, Lanes, ::testing::Values(32, 64));

struct Access {
  std::array<int, 4> indices;  // Into global, static shared, dynamic shared memory, and for an asynchronous copy.
  std::string fault;
};

TEST(Sanitizer, NamesTheLineAndTheVariableOfEachOverrun) {
  DeviceBench builder;
  builder.open(make_cpu_backend(), {.sanitize = true});
  const CompileResult built = builder.compiler->compile(builder.program(R"(#include <cuda_pipeline.h>
    __constant__ int table[2] = {1, 2};
    KERNEL test(int* x, int4 at) {
      __shared__ int tile[8], other[8];
      extern __shared__ int dynamic[];
      int local[4] = {1, 2, 3, 4};
      atomicAdd(x + at.x, 1);
      tile[at.y] = other[threadIdx.x] = local[threadIdx.x] + table[threadIdx.x];
      BARRIER;
      x[1] = dynamic[at.z] + __shfl_sync(3, tile[threadIdx.x] + other[threadIdx.x], 0);
      __pipeline_memcpy_async(tile, x + at.w, 4);
    })"));
  ASSERT_EQ(built.status, Status::ok) << built.log;
  const std::vector<Access> accesses = {
      {{9, 7, 3, 9}, ""},
      {{10, 0, 0, 0}, "test.cu:7: out-of-bounds write of 4 bytes at offset 40 of buffer 'x', which has 40 bytes"},
      {{-1, 0, 0, 0}, "test.cu:7: out-of-bounds write of 4 bytes at offset -4 of buffer 'x'"},
      {{0, 8, 0, 0}, "test.cu:8: out-of-bounds write of 4 bytes at offset 32 of shared variable 'tile'"},
      {{0, -1, 0, 0}, "test.cu:8: out-of-bounds write of 4 bytes at offset -4 of shared variable 'tile'"},
      {{0, 0, 4, 0}, "test.cu:10: out-of-bounds read of 4 bytes at offset 16 of dynamic shared memory"},
      {{0, 0, 0, 10}, "test.cu:11: out-of-bounds read of 4 bytes at offset 40 of buffer 'x'"}};
  for (const Access& access : accesses) {
    const auto device = builder.backend->open(0);
    const auto module = device->load(built.binary);
    const auto memory = device->allocate(1024);
    const auto stream = device->create_stream();
    memory->confine("x", 256, 40);
    launch(*stream, module->kernel("test"), line_of(1, 2, 16), memory->pointer() + 256, access.indices);
    const std::string fault = device_error(DeviceError::Kind::fault, [&] { stream->synchronize(); });
    EXPECT_EQ(access.fault.empty() ? fault : fault.substr(0, access.fault.size()), access.fault);
  }
}

}  // namespace
}  // namespace warpfit::testing
