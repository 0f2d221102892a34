// Usage: cuda_program SCENARIO [N]. It prints a sum of its results and the runtime's last error.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "kernels.cu"

namespace {

template <class T>
T* counting(int count) {
  T* values = nullptr;
  cudaMallocManaged(&values, count * sizeof(T));
  for (int i = 0; i < count; ++i) values[i] = static_cast<T>(i % 17);
  return values;
}

int blocks(int n) { return (n + 63) / 64; }

void blend_steps(float* y, const float* x, int n, cudaStream_t stream) {
  for (int step = 0; step < 3; ++step) {
    sim::blend<float, 2><<<blocks(n), 64, 0, stream>>>(y, x, nullptr, 0.1F * (step + 1), n);
  }
}

// Each thread works on its own part of the same two allocations.
void blend_in_threads(float* y, const float* x, int n) {
  std::thread threads[4];
  for (int part = 0; part < 4; ++part) {
    threads[part] = std::thread([=] {
      cudaStream_t stream = nullptr;
      cudaStreamCreate(&stream);
      for (int round = 0; round < 5; ++round) blend_steps(y + part * (n / 4), x + part * (n / 4), n / 4, stream);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void blend_in_graph(float* y, const float* x, int n) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  blend_steps(y, x, n, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  cudaGraphLaunch(ready, stream);
}

// `pool` has 3n values: the results, and the inputs with a cell to spare on either side.
void smooth_in_pool(float* pool, int n) {
  const float host_weights[3] = {0.25F, 0.5F, 0.125F};
  const Field host_offsets = {counting<float>(5), 5};
  cudaMemcpyToSymbol(weights, host_weights, sizeof(host_weights));
  cudaMemcpyToSymbol(offsets, &host_offsets, sizeof(host_offsets));
  smooth<<<blocks(n), 64>>>({{pool, n}, {pool + n + 1, n}, 0.3, {1, 2}, true});
}

void gather_in_pool(float* pool, int n) {
  int* index = reinterpret_cast<int*>(pool + 2 * n);
  for (int i = 0; i < n; ++i) index[i] = n - 1 - i;
  gather<<<blocks(n), 64>>>(pool, pool + n, index, n);
}

}  // namespace

int main(int argc, char** argv) {
  const auto is = [&](const char* scenario) { return argc > 1 && std::strcmp(argv[1], scenario) == 0; };
  const int n = argc > 2 ? std::atoi(argv[2]) : 1000;
  float* y = counting<float>(is("pool") ? 3 * n : n);
  float* x = counting<float>(n);
  if (is("error")) cudaSetDevice(99);
  if (is("blend") || is("error")) blend_steps(y, x, n, nullptr);
  if (is("threads")) blend_in_threads(y, x, n);
  if (is("graph")) blend_in_graph(y, x, n);
  if (is("tiles")) tile_sums<<<n / 64, 64, 64 * sizeof(float)>>>(y, x);
  void* arguments[] = {&y};
  if (is("reverse")) cudaLaunchCooperativeKernel(reverse, 2, 64, arguments);
  if (is("pool")) {
    smooth_in_pool(y, n);
    gather_in_pool(y, n);
  }
  if (is("rows")) {
    float** rows = nullptr;
    cudaMallocManaged(&rows, sizeof(y));
    rows[0] = y + 1;
    clear_rows<<<1, 1>>>(rows);
    clear_hidden<<<1, 1>>>(reinterpret_cast<unsigned long long*>(rows), x);
  }
  cudaDeviceSynchronize();
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += y[i];
  std::printf("sum %.9g, last error %d\n", sum, cudaGetLastError());
}
