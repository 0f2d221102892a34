// What the cpu device costs, in CPU time summed over its threads and its compiler's processes.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include "backends/cpu/backend.hpp"

namespace warpfit {
namespace {

constexpr const char* source = R"(
__global__ void plain(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
__global__ void barriers(float* x) { for (int i = 0; i < 64; ++i) __syncthreads(); }
__global__ void shuffles(float* x) { for (int i = 0; i < 64; ++i) __shfl_xor_sync(~0u, i, 1); }
)";

struct MeasurementSetup {
  Program program(const std::string& kernel) const { return {.source = {"bench.cu", source}, .kernels = {kernel}}; }

  std::unique_ptr<Backend> backend = make_cpu_backend();
  std::unique_ptr<Device> device = backend->open(0);
  std::unique_ptr<Compiler> compiler = backend->compiler(device->info(), {});
};

double children_seconds() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

void compile(benchmark::State& state) {
  const MeasurementSetup setup;
  while (state.KeepRunning()) {
    const double before = children_seconds();
    setup.compiler->compile(setup.program("plain"));
    state.SetIterationTime(children_seconds() - before);
  }
}

// `each` is the time of one step of one thread.
void run(benchmark::State& state, const char* name, std::int64_t blocks, std::int64_t threads, int launches,
         int steps) {
  const MeasurementSetup setup;
  const auto module = setup.device->load(setup.compiler->compile(setup.program(name)).binary);
  const auto memory = setup.device->allocate(static_cast<std::size_t>(4 * blocks * threads));
  const auto stream = setup.device->create_stream();
  Kernel& kernel = module->kernel(name);
  while (state.KeepRunning()) {
    for (int i = 0; i < launches; ++i) launch(*stream, kernel, {{blocks, 1, 1}, {threads, 1, 1}}, memory->pointer());
    stream->synchronize();
  }
  state.counters["each"] = {static_cast<double>(blocks * threads * launches * steps),
                            benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

BENCHMARK(compile)->UseManualTime()->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(run, thread, "plain", 4096, 256, 1, 1)->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(run, barrier, "barriers", 64, 256, 1, 64)->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(run, shuffle, "shuffles", 64, 256, 1, 64)->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(run, launch, "plain", 1, 1, 1000, 1)->MeasureProcessCPUTime();

}  // namespace
}  // namespace warpfit
