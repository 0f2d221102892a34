// The toolkit's device libraries on the PTX emulator, against the host's results. They were written for real GPUs, so
// they do not share the emulator's assumptions.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/backends/cpu/emulated_device.hpp"

namespace warpfit::testing {
namespace {

using ::testing::ElementsAre;

std::vector<int> random_integers(int count, int least, int most) {
  std::mt19937 random(static_cast<unsigned>(count));
  return tabulate(count, [&](int) { return std::uniform_int_distribution(least, most)(random); });
}

TEST_F(EmulatedDevice, RunsCubsSortScanAndReduce) {
  Kernel& kernel = build(R"(#include <cub/block/block_radix_sort.cuh>
    #include <cub/block/block_reduce.cuh>
    #include <cub/block/block_scan.cuh>
    KERNEL test(int* y, const int* x) {
      using Sort = cub::BlockRadixSort<int, 96, 3>;
      using Scan = cub::BlockScan<int, 96, cub::BLOCK_SCAN_WARP_SCANS>;
      using Reduce = cub::BlockReduce<double, 96>;
      SHARED Sort::TempStorage sort;
      SHARED Scan::TempStorage scan;
      SHARED Reduce::TempStorage reduce;
      int keys[3];
      for (int i = 0; i < 3; ++i) keys[i] = x[3 * threadIdx.x + i];
      const double sum = Reduce(reduce).Sum(double(keys[0]) + keys[1] + keys[2]);
      Sort(sort).Sort(keys);
      Scan(scan).InclusiveSum(keys, keys);
      for (int i = 0; i < 3; ++i) y[3 * threadIdx.x + i] = keys[i];
      if (threadIdx.x == 0) y[288] = sum;
    })");
  const std::vector<int> input = random_integers(288, -1000000, 1000000);
  std::vector<int> wanted = input;
  std::ranges::sort(wanted);
  std::partial_sum(wanted.begin(), wanted.end(), wanted.begin());
  wanted.push_back(wanted.back());
  for (const int order : {0, 1}) {
    device->set_thread_order(order);
    EXPECT_EQ(results_of<int>(kernel, line_of(1, 96), 289, input), wanted);
  }
}

struct MathsFunction {
  const char* call;
  long double (*exact)(long double);
};

#define WARPFIT_MATHS(call)                   \
  MathsFunction {                             \
    #call, [](long double x) -> long double { \
      using namespace std;                    \
      return call;                            \
    }                                         \
  }
const std::array maths_functions = {WARPFIT_MATHS(sin(x)),
                                    WARPFIT_MATHS(cos(x * 1073741824 * 1073741824)),
                                    WARPFIT_MATHS(tan(x)),
                                    WARPFIT_MATHS(atan2(x, x + x * x)),
                                    WARPFIT_MATHS(asin(x / 32)),
                                    WARPFIT_MATHS(exp(x)),
                                    WARPFIT_MATHS(expm1(-x)),
                                    WARPFIT_MATHS(log(x)),
                                    WARPFIT_MATHS(log1p(x)),
                                    WARPFIT_MATHS(log10(x)),
                                    WARPFIT_MATHS(pow(x, x)),
                                    WARPFIT_MATHS(cbrt(x)),
                                    WARPFIT_MATHS(hypot(x, x)),
                                    WARPFIT_MATHS(tanh(x)),
                                    WARPFIT_MATHS(asinh(x)),
                                    WARPFIT_MATHS(erf(x)),
                                    WARPFIT_MATHS(erfc(x / 4)),
                                    WARPFIT_MATHS(tgamma(x)),
                                    WARPFIT_MATHS(lgamma(x + 4)),
                                    WARPFIT_MATHS(fmod(x * 1024, x + 1)),
                                    WARPFIT_MATHS(remainder(x * 64, x + 1)),
                                    WARPFIT_MATHS(round(x)),
                                    WARPFIT_MATHS(ldexp(x, ilogb(x))),
                                    WARPFIT_MATHS(llrint(x * 4096))};
#undef WARPFIT_MATHS

TEST_F(EmulatedDevice, RunsTheMathsLibraryWithinItsDocumentedError) {
  std::string calls;
  for (const MathsFunction& function : maths_functions) calls += fmt::format("*y++ = {};\n", function.call);
  Module& module = load(program(fmt::format("template <class T> KERNEL test(T* y, const T* xs) {{ const T x = "
                                            "xs[threadIdx.x]; y += threadIdx.x * {}; {} }}",
                                            maths_functions.size(), calls),
                                {"test<float>", "test<double>"}));
  const auto check = [&]<class T>(const char* kernel, T epsilon) {
    // With so few bits, the arithmetic inside each call's parentheses is exact.
    std::vector<T> xs;
    for (const int n : random_integers(256, 1, 20 * 64)) xs.push_back(static_cast<T>(n) / 64);
    const std::vector<T> results =
        results_of<T>(module.kernel(kernel), line_of(1, 256), xs.size() * maths_functions.size(), xs);
    constexpr T most_ulps = 10;  // CUDA's bound for tgamma, which is the loosest of these.
    for (std::size_t i = 0; i < results.size(); ++i) {
      const MathsFunction& function = maths_functions[i % maths_functions.size()];
      const T x = xs[i / maths_functions.size()];
      const auto wanted = static_cast<T>(function.exact(x));
      ASSERT_NEAR(results[i], wanted, most_ulps * epsilon * std::abs(wanted))
          << function.call << " at " << x << " in " << kernel;
    }
  };
  check("test<float>", 0x1p-23F);
  check("test<double>", 0x1p-52);
}

TEST_F(EmulatedDevice, RunsHalfPrecisionAndItsMaths) {
  Kernel& kernel = build(R"(#include <cuda_bf16.h>
    #include <cuda_fp16.h>
    KERNEL test(float* y, const int* n) {
      const __half2 pair = __hfma2(__floats2half2_rn(n[0], n[1]), __float2half2_rn(0.5f), __float2half2_rn(1));
      SHARED __half sum;
      sum = 0;
      BARRIER;
      atomicAdd(&sum, __low2half(pair));
      BARRIER;
      y[0] = sum;
      y[1] = __high2float(__hmax2(pair, __hneg2(pair)));
      y[2] = hsqrt(hexp2(__int2half_rn(n[0] + 1)));
      y[3] = __nv_bfloat16(n[0]) * __nv_bfloat16(n[1]) + __nv_bfloat16(0.001f);
      y[4] = hlog(__int2half_rn(n[0]));
      y[5] = __hbgt2(pair, __float2half2_rn(-9));
    })");
  EXPECT_THAT(results_of<float>(kernel, line_of(1, 64), 6, std::vector{3, -8}),
              ElementsAre(160, 3, 4, -24, ::testing::FloatNear(std::log(3.0F), 1e-3F), 1));
}

TEST_F(EmulatedDevice, RunsCooperativeGroupsAndBarrierObjects) {
  Kernel& kernel = build(R"(#include <cooperative_groups.h>
    #include <cooperative_groups/reduce.h>
    #include <cuda/barrier>
    namespace cg = cooperative_groups;
    KERNEL test(int* y, const int* x) {
      const auto block = cg::this_thread_block();
      SHARED __align__(16) int staged[128];
      #pragma nv_diag_suppress static_var_with_dynamic_init
      SHARED cuda::barrier<cuda::thread_scope_block> arrived;
      if (threadIdx.x == 0) init(&arrived, block.size());
      block.sync();
      cuda::memcpy_async(block, staged, x, cuda::aligned_size_t<16>(256), arrived);
      cuda::memcpy_async(block, staged + 64, x + 64, cuda::aligned_size_t<4>(256), arrived);
      arrived.arrive_and_wait();
      const auto tile = cg::tiled_partition<64>(block);
      const int sum = cg::reduce(tile, staged[127 - threadIdx.x], cg::plus<int>());
      if (tile.thread_rank() == 0) atomicAdd(y, sum);
      if (threadIdx.x % 3 == 0) {
        const auto active = cg::coalesced_threads();
        if (active.thread_rank() == 0) atomicAdd(y + 1, active.size());
      }
      cg::this_grid().sync();
      y[2 + blockIdx.x] = y[0] + y[1];
    })");
  const std::vector<int> input = random_integers(128, 0, 99);
  const int sum = 2 * std::accumulate(input.begin(), input.end(), 0);
  LaunchShape shape = line_of(2, 128);
  shape.cooperative = true;
  EXPECT_THAT(results_of<int>(kernel, shape, 4, input), ElementsAre(sum, 86, sum + 86, sum + 86));
}

TEST_F(EmulatedDevice, RunsRecursionVirtualCallsAndPrintf) {
  Kernel& kernel = build(R"(
    struct Pair { int first; double second; };
    __device__ __noinline__ Pair fibonacci(int n) {
      if (n < 2) return {n, 1};
      const Pair a = fibonacci(n - 1), b = fibonacci(n - 2);
      return {a.first + b.first, a.second + b.second};
    }
    struct Base { __device__ virtual ~Base() {} __device__ virtual int apply(int x) { return x; } };
    struct Negated : Base { __device__ int apply(int x) override { return -x; } };
    __device__ __noinline__ Base* make(bool negated) { return negated ? new Negated : new Base; }
    KERNEL test(int* y) {
      Base* object = make(threadIdx.x % 2);
      const Pair pair = fibonacci(threadIdx.x);
      y[threadIdx.x] = object->apply(pair.first);
      delete object;
      if (threadIdx.x == 7) printf("%s %3d%% %.1f %lld%c\n", "seven", pair.first, pair.second, 1ll << 40, '!');
    })");
  ::testing::internal::CaptureStdout();
  const std::vector<int> results = results_of<int>(kernel, line_of(1, 8), 8);
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "seven  13% 21.0 1099511627776!\n");
  EXPECT_THAT(results, ElementsAre(0, -1, 1, -2, 3, -5, 8, -13));
}

TEST_F(NvccEmulatedDevice, RunsCurandAndComplexNumbersFromAFileWithHostCode) {
  Program source = program(R"(#include <cuComplex.h>
    #include <cstdio>
    #if __has_include(<curand_kernel.h>)
    #include <curand_kernel.h>
    KERNEL test(unsigned* y) {
      curandStatePhilox4_32_10_t state;
      curand_init(0, 0, 0, &state);
      for (int i = 0; i < 4; ++i) y[i] = curand(&state);
      y[4] = cuCreal(cuCdiv(make_cuDoubleComplex(y[4] + 11, 2), make_cuDoubleComplex(1, 2))) + 0.5;
    }
    #else
    #error no cuRAND
    #endif
    int main() { test<<<1, 1>>>(nullptr); std::puts("host"); })");
  const CompileResult result = compiler->compile(source);
  if (result.log.find("no cuRAND") != std::string::npos) GTEST_SKIP() << "the toolkit has no cuRAND";
  ASSERT_EQ(result.status, Status::ok) << result.log;
  // The published answer of Philox4x32-10 for a counter and a key of zeros.
  EXPECT_THAT(results_of<unsigned>(device->load(result.binary)->kernel("test"), {}, 5),
              ElementsAre(0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8, 3));
  EXPECT_EQ(result.binary.image.find("/tmp/"), std::string::npos);
}

// Row-major D = A * B + 1, with A of m x k and B of k x n. Small integers are exact in every type.
class EmulatedTensorCores : public EmulatedDevice {
 protected:
  void expect_product(Kernel& kernel, int m, int n, int k) {
    const std::vector<int> a = random_integers(m * k, -5, 5);
    const std::vector<int> b = random_integers(k * n + 1, -5, 5);
    const std::vector<int> wanted = tabulate(m * n, [&](int place) {
      int sum = 1;
      for (int i = 0; i < k; ++i) sum += a[place / n * k + i] * b[i * n + place % n];
      return sum;
    });
    EXPECT_EQ(results_of<int>(kernel, line_of(1, 32), wanted.size(), a, b), wanted) << m << "x" << n << "x" << k;
  }
};

TEST_F(EmulatedTensorCores, MultiplyThroughWmma) {
  const std::vector<std::string> kernels = {"test<half, half, float, 16, 16, 16>", "test<half, half, half, 32, 8, 16>",
                                            "test<float, precision::tf32, float, 16, 16, 8>",
                                            "test<double, double, double, 8, 8, 4>",
                                            "test<signed char, signed char, int, 8, 32, 16>"};
  Module& module = load(program(R"(#include <mma.h>
    using namespace nvcuda::wmma;
    template <class T, class Precision, class Sum, int M, int N, int K> KERNEL test(int* d, const int* a, const int* b) {
      SHARED __align__(32) T as[M * K], bs[N * K];
      SHARED __align__(32) Sum ds[M * N];
      for (int i = threadIdx.x; i < M * K; i += 32) as[i] = a[i];
      for (int i = threadIdx.x; i < N * K; i += 32) bs[i % N * K + i / N] = b[i];
      BARRIER;
      fragment<matrix_a, M, N, K, Precision, row_major> left;
      fragment<matrix_b, M, N, K, Precision, col_major> right;
      fragment<accumulator, M, N, K, Sum> sum;
      load_matrix_sync(left, as, K);
      load_matrix_sync(right, bs, K);
      fill_fragment(sum, Sum(1));
      mma_sync(sum, left, right, sum);
      store_matrix_sync(ds, sum, N, mem_row_major);
      BARRIER;
      for (int i = threadIdx.x; i < M * N; i += 32) d[i] = ds[i];
    })",
                                kernels));
  const std::vector<std::array<int, 3>> shapes = {{16, 16, 16}, {32, 8, 16}, {16, 16, 8}, {8, 8, 4}, {8, 32, 16}};
  for (std::size_t i = 0; i < kernels.size(); ++i)
    expect_product(module.kernel(kernels[i]), shapes[i][0], shapes[i][1], shapes[i][2]);
}

// The places are written out as the PTX manual's figures give them: g is the lane's group and t its place in the group.
TEST_F(EmulatedTensorCores, MultiplyThroughMmaWithTheDocumentedLayouts) {
  Module& module = load(program(R"cuda(#include <cuda_fp16.h>
    #define PLACES const int g = threadIdx.x / 4, t = threadIdx.x % 4
    #define STORE d[g * 8 + 2 * t] = c[0], d[g * 8 + 2 * t + 1] = c[1], d[g * 8 + 64 + 2 * t] = c[2], d[g * 8 + 65 + 2 * t] = c[3]
    KERNEL small(int* d, const int* a, const int* b) {
      PLACES;
      double c[2] = {1, 1};
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(c[0]), "+d"(c[1]) : "d"(1.0 * a[g * 4 + t]), "d"(1.0 * b[t * 8 + g]));
      d[g * 8 + 2 * t] = c[0], d[g * 8 + 2 * t + 1] = c[1];
    }
    KERNEL doubles(int* d, const int* a, const int* b) {
      PLACES;
      double c[4] = {1, 1, 1, 1};
      asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
          : "d"(1.0 * a[g * 8 + t]), "d"(1.0 * a[g * 8 + 64 + t]), "d"(1.0 * a[g * 8 + t + 4]), "d"(1.0 * a[g * 8 + 68 + t]),
            "d"(1.0 * b[t * 8 + g]), "d"(1.0 * b[t * 8 + 32 + g]));
      STORE;
    }
    KERNEL tf32(int* d, const int* a, const int* b) {
      PLACES;
      float c[4] = {1, 1, 1, 1};
      // The low bits are not part of a tf32.
      const auto bits = [](int x) { return __float_as_uint(x) | 0x1FFF; };
      asm("mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
          : "r"(bits(a[g * 4 + t])), "r"(bits(a[g * 4 + 32 + t])), "r"(bits(b[t * 8 + g])));
      STORE;
    }
    KERNEL halves(int* d, const int* a, const int* b) {
      PLACES;
      SHARED __align__(16) __half as[16][16], bs[16][8];
      for (int i = threadIdx.x; i < 256; i += 32) as[i / 16][i % 16] = a[i], bs[i / 16][i % 8] = b[i / 16 * 8 + i % 8];
      BARRIER;
      unsigned x[4], y[2];
      float c[4] = {1, 1, 1, 1};
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
          : "r"(unsigned(__cvta_generic_to_shared(&as[threadIdx.x % 16][threadIdx.x / 16 * 8]))));
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.b16 {%0, %1}, [%2];" : "=r"(y[0]), "=r"(y[1]) : "l"(bs[threadIdx.x % 16]));
      if (x[2] != *(unsigned*)&as[g][8 + 2 * t] || y[1] >> 16 != __half_as_ushort(bs[9 + 2 * t][g])) __trap();
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
      STORE;
    })cuda",
                                {"small", "doubles", "tf32", "halves"}));
  expect_product(module.kernel("small"), 8, 8, 4);
  expect_product(module.kernel("doubles"), 16, 8, 8);
  expect_product(module.kernel("tf32"), 16, 8, 4);
  expect_product(module.kernel("halves"), 16, 8, 16);
}

}  // namespace
}  // namespace warpfit::testing
