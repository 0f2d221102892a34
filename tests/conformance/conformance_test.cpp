// What every back end must do alike. Select one with --gtest_filter='*/cuda'; one with no device is skipped.
#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>
#include <thread>

#include "backends/registry.hpp"
#include "core/text.hpp"
#include "tests/conformance/device_bench.hpp"

namespace warpfit::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* increment = "KERNEL test(GLOBAL int* x) { x[BLOCK(x) * THREADS(x) + THREAD(x)] += 1; }";

class Conformance : public ::testing::TestWithParam<std::string>, public DeviceBench {
 protected:
  void SetUp() override {
    const std::vector<std::string> route = split(GetParam(), '_');
    try {
      for (auto& candidate : make_backends()) {
        if (candidate->name() == route.front()) open(std::move(candidate), {route.size() > 1 ? route.back() : ""});
      }
    } catch (const Unavailable& error) {
      GTEST_SKIP() << error.what();
    }
  }

  template <class Action>
  static bool is_refused(Action action) {
    return !device_error(DeviceError::Kind::refused, action).empty();
  }
};

// The back ends that take CUDA C++.
class CudaConformance : public Conformance {};

TEST_P(Conformance, DescribesItsDevice) {
  const DeviceInfo& info = device->info();
  EXPECT_EQ(info.identity, backend->devices().front().identity);
  EXPECT_EQ(info.identity.backend, backend->name());
  EXPECT_NE(info.identity.name, "");
  EXPECT_GT(info.identity.units, 0);
  EXPECT_GE(info.max_threads, 256);
  EXPECT_GE(info.max_shared_bytes, 16384);
  EXPECT_GT(info.memory_bytes, 0);
  EXPECT_THAT(compiler->identity(), HasSubstr(" "));
}

TEST_P(Conformance, CopiesAndFillsAtAnyOffset) {
  const DevicePointer first = to_device(tabulate(8, [](int i) { return static_cast<std::uint8_t>(i); }));
  const DevicePointer second = zeros<std::uint8_t>(8);
  EXPECT_EQ(first.address % 256, 0U);
  const std::uint8_t uploaded = 77;
  stream->fill(second + 1, 9, 2);
  stream->copy(second + 3, first + 5, 3);
  stream->upload(second + 7, &uploaded, 1);
  EXPECT_THAT(to_host<std::uint8_t>(second, 8), ElementsAre(0, 9, 9, 5, 6, 7, 0, 77));
  EXPECT_THAT(to_host<std::uint8_t>(second + 4, 2), ElementsAre(6, 7));
}

TEST_P(Conformance, CopiesThroughPinnedMemory) {
  const auto pinned = device->allocate_pinned(8);
  const DevicePointer data = zeros<char>(4);
  std::memcpy(pinned->data(), "abcd----", 8);
  stream->upload(data, pinned->data(), 4);
  stream->download(pinned->data() + 4, data, 4);
  stream->synchronize();
  EXPECT_EQ(std::memcmp(pinned->data(), "abcdabcd", 8), 0);
}

TEST_P(Conformance, RefusesTooMuchMemoryAndGoesOn) {
  EXPECT_TRUE(is_refused([&] { device->allocate(std::size_t{1} << 50); }));
  EXPECT_THAT(to_host<int>(to_device(std::vector{7}), 1), ElementsAre(7));
}

TEST_P(Conformance, GivesEachThreadItsPlaceInThreeDimensions) {
  Kernel& kernel = build(R"(KERNEL test(GLOBAL int* x) {
    const int block = (BLOCK(z) * BLOCKS(y) + BLOCK(y)) * BLOCKS(x) + BLOCK(x);
    const int i = ((block * THREADS(z) + THREAD(z)) * THREADS(y) + THREAD(y)) * THREADS(x) + THREAD(x);
    x[i] += i + BLOCKS(z);
  })");
  const int count = 3 * 2 * 4 * 5 * 7 * 2;
  const DevicePointer x = zeros<int>(count);
  launch(*stream, kernel, {.grid = {3, 2, 4}, .block = {5, 7, 2}}, x);
  EXPECT_EQ(to_host<int>(x, count), tabulate(count, [](int i) { return i + 4; }));
}

TEST_P(Conformance, PassesScalarsStructsAndPointersIntoABuffer) {
  Kernel& kernel = build(R"(typedef struct { int a; float b; } Pair;
    KERNEL test(GLOBAL float* x, char c, long l, float f, Pair p) {
      x[0] = c; x[1] = l >> 32; x[2] = f; x[3] = p.a; x[4] = p.b;
    })");
  const struct {
    int a = 4;
    float b = 5.5F;
  } pair;
  const DevicePointer x = zeros<float>(2048);
  launch(*stream, kernel, {}, x + 4096, std::int8_t{1}, std::int64_t{2} << 32, 3.5F, pair);
  EXPECT_THAT(to_host<float>(x + 4092, 6), ElementsAre(0, 1, 2, 3.5, 4, 5.5));

  const auto parameters = kernel.parameters();
  if (!parameters) return;
  const std::vector<std::size_t> sizes = {8, 1, 8, 4, 8};
  ASSERT_EQ(parameters->size(), sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) EXPECT_THAT((*parameters)[i].size, ::testing::AnyOf(0U, sizes[i]));
}

TEST_P(Conformance, SharesMemoryAcrossBarriersAndAddsAtomically) {
  Kernel& kernel = build(R"(KERNEL test(GLOBAL int* totals) {
    SHARED int partial[128];
    partial[THREAD(x)] = BLOCK(x) * 128 + THREAD(x);
    for (int stride = 64; stride > 0; stride /= 2) {
      BARRIER;
      if (THREAD(x) < stride) partial[THREAD(x)] += partial[THREAD(x) + stride];
    }
    if (THREAD(x) == 0) { atomicAdd(totals, partial[0]); atomicMax(totals + 1, BLOCK(x)); }
  })");
  for (int order = 0; order < device->thread_orders(); ++order) {
    device->set_thread_order(order);
    const DevicePointer totals = zeros<int>(2);
    launch(*stream, kernel, line_of(100, 128), totals);
    EXPECT_THAT(to_host<int>(totals, 2), ElementsAre(12800 * 12799 / 2, 99));
  }
}

TEST_P(Conformance, SeesDefinesWithPlainNamesAndHeadersInMemory) {
  Program wanted = program("#include \"sum.h\"\nKERNEL test(GLOBAL T* x) { x[0] = SUM; }");
  wanted.headers = {{"sum.h", "#define SUM (N + size + width)\n"}};
  wanted.defines = {{"T", "int"}, {"N", "1"}, {"size", "20"}, {"width", "300"}};
  const DevicePointer x = zeros<int>(1);
  launch(*stream, load(wanted).kernel("test"), {}, x);
  EXPECT_THAT(to_host<int>(x, 1), ElementsAre(321));
}

TEST_P(Conformance, NamesTheLineOfACompileError) {
  const CompileResult result = compiler->compile(program("\n\nKERNEL test(GLOBAL int* x) { x[0] = missing; }"));
  EXPECT_EQ(result.status, Status::compile_error);
  EXPECT_THAT(result.log, ::testing::ContainsRegex("test\\.c[ul][:(]3.*missing"));
}

TEST_P(Conformance, NamesAKernelThatTheSourceLacks) {
  const CompileResult result = compiler->compile(program(increment, {"absent"}));
  EXPECT_EQ(result.status, Status::compile_error);
  EXPECT_THAT(result.log, HasSubstr("absent"));
}

TEST_P(Conformance, RefusesABlockThatIsTooLargeAndGoesOn) {
  Kernel& kernel = build(increment);
  const DevicePointer x = zeros<int>(64);
  EXPECT_TRUE(is_refused([&] { launch(*stream, kernel, line_of(1, 2 * device->info().max_threads), x); }));
  launch(*stream, kernel, line_of(1, 64), x);
  EXPECT_THAT(to_host<int>(x, 64), Each(1));
}

TEST_P(Conformance, TimesGatedWorkWithEvents) {
  Kernel& kernel = build(increment);
  const DevicePointer x = zeros<int>(65536);
  const auto start = device->create_event();
  const auto end = device->create_event();
  EXPECT_TRUE(start->done());
  launch(*stream, kernel, line_of(1024, 64), x);
  stream->synchronize();

  stream->hold();
  stream->record(*start);
  launch(*stream, kernel, line_of(1024, 64), x);
  stream->record(*end);
  EXPECT_FALSE(end->done());
  stream->release();
  end->synchronize();
  EXPECT_TRUE(start->done());
  EXPECT_GT(end->ms_since(*start), 0);
  EXPECT_THAT(to_host<int>(x, 65536), Each(2));
}

TEST_P(Conformance, TakesALongQueueBehindTheGate) {
  Kernel& kernel = build(increment);
  const DevicePointer x = zeros<int>(64);
  launch(*stream, kernel, line_of(1, 64), x);
  stream->synchronize();
  stream->hold();
  for (int i = 1; i < 2000; ++i) launch(*stream, kernel, line_of(1, 64), x);
  stream->release();
  EXPECT_THAT(to_host<int>(x, 64), Each(2000));
}

TEST_P(Conformance, OrdersOneStreamAfterAnother) {
  const DevicePointer first = zeros<std::uint8_t>(1 << 22);
  const DevicePointer second = zeros<std::uint8_t>(1);
  const auto other = device->create_stream();
  const auto filled = device->create_event();
  for (std::uint8_t round = 1; round < 10; ++round) {
    other->fill(first, round, 1 << 22);
    other->record(*filled);
    stream->wait(*filled);
    stream->copy(second, first + ((1 << 22) - 1), 1);
    EXPECT_THAT(to_host<std::uint8_t>(second, 1), ElementsAre(round));
  }
}

TEST_P(Conformance, ServesManyHostThreads) {
  Kernel& kernel = build(increment);
  const auto buffers = tabulate(6, [&](int) { return zeros<int>(256); });
  {
    std::vector<std::jthread> threads;
    threads.reserve(buffers.size());
    for (const DevicePointer x : buffers) {
      threads.emplace_back([&, x] {
        const auto own = device->create_stream();
        const auto event = device->create_event();
        for (int i = 0; i < 100; ++i) {
          launch(*own, kernel, line_of(4, 64), x);
          own->record(*event);
          if (i % 10 == 3) event->synchronize();
        }
        own->synchronize();
      });
    }
  }
  for (const DevicePointer x : buffers) EXPECT_THAT(to_host<int>(x, 256), Each(100));
}

TEST_P(Conformance, FaultsOrDiesOnAWildWrite) {
  if (backend->language() == Language::opencl && !device->info().identity.is_cpu) {
    GTEST_SKIP() << "OpenCL promises nothing here";
  }
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto write = [&] {
    Kernel& kernel = build("KERNEL test(long address) { *(GLOBAL volatile int*)address = 1; }");
    const std::string message = device_error(DeviceError::Kind::fault, [&] {
      launch(*stream, kernel, {}, std::int64_t{8});
      stream->synchronize();
    });
    std::_Exit(message.empty() ? 0 : 1);
  };
  EXPECT_DEATH(write(), "");
}

TEST_P(CudaConformance, BuildsTheSameImageWhateverUnusedMacrosSay) {
  Program wanted = program(increment);
  wanted.defines = {{"UNUSED", "1"}};
  const std::string first = compiler->compile(wanted).binary.image;
  wanted.defines = {{"UNUSED", "22"}};
  EXPECT_NE(first, "");
  EXPECT_TRUE(first == compiler->compile(wanted).binary.image);
}

TEST_P(CudaConformance, RunsTemplateKernelsOnConstantMemory) {
  Program wanted = program(R"(__constant__ int weights[2];
    namespace stage { template <class T, int I> __global__ void pick(T* x) { x[I] = weights[I]; } })",
                           {"stage::pick<float, 0>", "stage::pick<float, 1>"});
  wanted.symbols = {"weights"};
  Module& module = load(wanted);
  const std::array weights = {3, 4};
  ASSERT_EQ(module.symbol("weights").size, sizeof(weights));
  stream->upload(module.symbol("weights").pointer, weights.data(), sizeof(weights));
  const DevicePointer x = zeros<float>(2);
  for (const std::string& name : wanted.kernels) launch(*stream, module.kernel(name), {}, x);
  EXPECT_THAT(to_host<float>(x, 2), ElementsAre(3, 4));
}

TEST_P(CudaConformance, ReportsEachKernelsSharedMemoryAndBounds) {
  Program wanted = program(R"(template <int Count> __global__ void __launch_bounds__(Count / 2) mirror(int* x) {
    __shared__ int tile[Count];
    tile[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
  })",
                           {"mirror<128>", "mirror<512>"});
  const CompileResult result = compiler->compile(wanted);
  ASSERT_EQ(result.binary.kernels.size(), 2U) << result.log;
  EXPECT_EQ(result.binary.kernels[0].shared_bytes, 512);
  EXPECT_EQ(result.binary.kernels[1].shared_bytes, 2048);
  const auto module = device->load(result.binary);
  const DevicePointer x = zeros<int>(128);
  EXPECT_TRUE(is_refused([&] { launch(*stream, module->kernel("mirror<128>"), line_of(1, 128), x); }));
}

TEST_P(CudaConformance, CallsTooMuchStaticSharedMemoryTooLarge) {
  const CompileResult result = compiler->compile(program(R"(KERNEL test(int* x) {
    __shared__ int tile[100000];
    tile[x[0]] = 1;
    __syncthreads();
    x[1] = tile[x[2]];
  })"));
  EXPECT_EQ(result.status, Status::too_large) << result.log;
}

TEST_P(CudaConformance, GivesDynamicSharedMemoryUpToTheLimit) {
  Kernel& kernel = build(R"(KERNEL test(int* x, int count) {
    extern __shared__ int tile[];
    tile[count - 1 - threadIdx.x] = threadIdx.x;
    __syncthreads();
    x[threadIdx.x] = tile[count - 64 + threadIdx.x];
  })");
  const std::int64_t limit = device->info().max_shared_bytes;
  const DevicePointer x = zeros<int>(64);
  launch(*stream, kernel, line_of(1, 64, limit), x, static_cast<int>(limit / 4));
  EXPECT_EQ(to_host<int>(x, 64), tabulate(64, [](int i) { return 63 - i; }));
  EXPECT_TRUE(is_refused([&] { launch(*stream, kernel, line_of(1, 64, limit + 4), x, 64); }));
}

TEST_P(CudaConformance, ShufflesAndVotesWithinWarps) {
  Kernel& kernel = build(R"(
    #ifdef __HIP__
    #define LANES(operation, ...) operation(__VA_ARGS__)
    #else
    #define LANES(operation, ...) operation##_sync(0xffffffffu, __VA_ARGS__)
    #endif
    KERNEL test(int* x) {
      const int t = threadIdx.x;
      x[t] = LANES(__shfl, t, 3, 8);
      x[128 + t] = LANES(__shfl_up, t, 2, 16);
      x[256 + t] = LANES(__shfl_down, (double)t, 5);
      x[384 + t] = LANES(__shfl_xor, t, 9);
      x[512 + t] = __popcll(LANES(__ballot, t % 4 == 0)) + 100 * !!LANES(__any, t == 0) + 1000 * !!LANES(__all, t > 0);
      x[640 + t] = __syncthreads_count(t < 5) + 10 * !!__syncthreads_or(t == 9) + 100 * !!__syncthreads_and(t != 9);
    })");
  const int lanes = device->info().warp_size;
  const auto expected = tabulate(768, [&](int i) {
    const int t = i % 128;
    return std::array{t / 8 * 8 + 3,
                      t % 16 < 2 ? t : t - 2,
                      t % lanes + 5 < lanes ? t + 5 : t,
                      t ^ 9,
                      lanes / 4 + (t < lanes ? 100 : 1000),
                      15}
        .at(static_cast<std::size_t>(i / 128));
  });
  for (int order = 0; order < device->thread_orders(); ++order) {
    device->set_thread_order(order);
    const DevicePointer x = zeros<int>(768);
    launch(*stream, kernel, line_of(1, 128), x);
    EXPECT_EQ(to_host<int>(x, 768), expected);
  }
}

TEST_P(CudaConformance, KeepsAllBlocksOfACooperativeLaunchResident) {
  if (!device->info().cooperative_launch) GTEST_SKIP() << "no co-operative launches";
  Kernel& kernel = build(R"(KERNEL test(int* arrived, int* seen) {
    if (threadIdx.x == 0) {
      atomicAdd(arrived, 1);
      while (atomicAdd(arrived, 0) < (int)gridDim.x) {
    #ifndef __HIP__
        __nanosleep(100);
    #endif
      }
    }
    __syncthreads();
    seen[blockIdx.x] = atomicAdd(arrived, 0);
  })");
  const std::int64_t most = kernel.max_resident_blocks(64, 0);
  ASSERT_GE(most, device->info().identity.units);
  const DevicePointer arrived = zeros<int>(1);
  const DevicePointer seen = zeros<int>(static_cast<std::size_t>(most));
  LaunchShape shape = {.grid = {most, 1, 1}, .block = {64, 1, 1}, .cooperative = true};
  launch(*stream, kernel, shape, arrived, seen);
  EXPECT_THAT(to_host<int>(seen, static_cast<std::size_t>(most)), Each(most));
  shape.grid[0] = most + 1;
  EXPECT_TRUE(is_refused([&] { launch(*stream, kernel, shape, arrived, seen); }));
}

std::vector<std::string> backend_names(std::optional<Language> language) {
  std::vector<std::string> names;
  for (const auto& backend : make_backends()) {
    if (!language || backend->language() == language) names.push_back(backend->name());
  }
  // The cpu device again, with the PTX emulator.
  names.emplace_back("cpu_nvrtc");
  return names;
}

std::string name_of(const ::testing::TestParamInfo<std::string>& info) { return info.param; }

INSTANTIATE_TEST_SUITE_P(Backends, Conformance, ::testing::ValuesIn(backend_names(std::nullopt)), name_of);
INSTANTIATE_TEST_SUITE_P(Backends, CudaConformance, ::testing::ValuesIn(backend_names(Language::cuda)), name_of);

}  // namespace
}  // namespace warpfit::testing
