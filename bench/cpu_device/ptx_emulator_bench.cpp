// How many thread-instructions the PTX emulator runs in a second of one core's CPU time. A lane that has branched
// elsewhere does not count. The PTX comes from NVRTC.
#include <benchmark/benchmark.h>

#include "backends/cpu/ptx/interpreter.hpp"
#include "backends/registry.hpp"

namespace warpfit {
namespace {

constexpr const char* source = R"(
#include <cuda_fp16.h>
#define KERNEL extern "C" __global__ void
#define RANK (blockIdx.x * blockDim.x + threadIdx.x)
KERNEL saxpy(float* y, const float* x) { y[RANK] = 0.5f * y[RANK] + x[RANK]; }
KERNEL tiled_product(float* y, const float* x) {
  __shared__ float a[16][16], b[16][16];
  const int row = threadIdx.x / 16, column = threadIdx.x % 16;
  float sum = 0;
  for (int tile = 0; tile < 8; ++tile) {
    a[row][column] = x[tile * 256 + threadIdx.x];
    b[row][column] = x[(tile + 8) * 256 + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += a[row][k] * b[k][column];
    __syncthreads();
  }
  y[RANK] = sum;
}
KERNEL shuffle_sum(float* y, const float* x) {
  float sum = x[RANK];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(y, sum);
}
KERNEL maths(float* y, const float* x) { y[RANK] = pow(1.5 + x[RANK], 2.5) + sinf(x[RANK]) * rsqrtf(1 + x[RANK]); }
KERNEL halves(__half2* y, const float* x) { y[RANK] = __hfma2(y[RANK], __float2half2_rn(0.5f), __float2half2_rn(x[RANK])); }
KERNEL divergent(float* y, const float*) {
  int steps = 0;
  for (unsigned n = RANK + 1; n != 1; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
  y[RANK] = steps;
}
)";

void emulate(benchmark::State& state, const char* name) {
  constexpr std::uint32_t blocks = 64;
  constexpr std::uint32_t threads = 256;
  const Backends backends = make_backends();
  Backend& cpu = backend_named(backends, "cpu");
  const CompileResult compiled =
      cpu.compiler(cpu.devices().front(), {"nvrtc"})->compile({.source = {"bench.cu", source}, .kernels = {name}});
  const auto kernel = std::make_shared<const ptx::Kernel>(
      ptx::decode(std::make_shared<const ptx::Module>(compiled.binary.image), name));

  std::vector<float> y(std::size_t{blocks} * threads);
  std::vector<float> x(y.size(), 0.75F);
  alignas(16) const std::array<const float*, 2> parameters = {y.data(), x.data()};
  const ptx::Grid grid = {.blocks = {blocks, 1, 1},
                          .threads = {threads, 1, 1},
                          .parameters = reinterpret_cast<const std::byte*>(parameters.data())};
  ptx::Interpreter interpreter;
  while (state.KeepRunning()) {
    interpreter.prepare(kernel, grid);
    for (std::uint32_t block = 0; block < blocks; ++block) interpreter.run_block({block, 0, 0});
  }
  state.counters["thread-instructions"] = {static_cast<double>(interpreter.thread_instructions()),
                                           benchmark::Counter::kIsRate};
}

BENCHMARK_CAPTURE(emulate, saxpy, "saxpy");
BENCHMARK_CAPTURE(emulate, tiled_product, "tiled_product");
BENCHMARK_CAPTURE(emulate, shuffle_sum, "shuffle_sum");
BENCHMARK_CAPTURE(emulate, maths, "maths");
BENCHMARK_CAPTURE(emulate, halves, "halves");
BENCHMARK_CAPTURE(emulate, divergent, "divergent");

}  // namespace
}  // namespace warpfit
