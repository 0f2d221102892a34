// What stands behind the stand-in CUDA runtime. It is not a GPU, and its times say nothing about one.
//
// It runs a real nvcc program by executing the PTX in its fat binaries on the cpu device, so the program must be built
// with `-cudart shared --compress-mode=none`. Every call finishes before it returns, and device memory is host memory.
// A few functions also go by HIP's names, for programs whose host code clang compiled as HIP.
//
// The environment describes it:
//   STAND_IN_MEMORY_MB  the memory that the device says it has
//   STAND_IN_LOAD_MS    what loading a module at its first use adds to the clock of events
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "device/backend.hpp"
#include "device/device.hpp"

// A second name for a function that this file defines.
#define CUDART_ALIAS(other, name) __asm__(".globl " #other "\n.set " #other ", " #name);

struct CUgraph_st {
  std::vector<std::function<cudaError_t()>> steps;
  bool is_spoiled = false;  // By a wait for the whole device while it was being recorded.
};

struct CUstream_st {
  std::unique_ptr<CUgraph_st> graph;  // While one is being recorded.
};

namespace warpfit::cudart {

struct FatBinary {
  std::string ptx;                                      // Empty if it has none that can be read.
  std::vector<std::pair<void**, std::string>> managed;  // Where the program expects a variable's address.
  std::unique_ptr<Module> module;
};

struct Entity {
  FatBinary* binary;
  std::string name;
};

struct Allocation {
  std::unique_ptr<Memory> memory;
  std::size_t bytes;
  cudaMemoryType type;
};

struct RunningProgram {
  std::recursive_mutex mutex;
  std::unique_ptr<Backend> backend;
  std::unique_ptr<Device> device;
  std::unique_ptr<Stream> stream;
  std::deque<FatBinary> binaries;
  std::map<const void*, Entity> entities;  // Kernels and variables, by their stand-ins in host code.
  std::map<const void*, Allocation, std::greater<>> allocations;
  cudaError_t fault = cudaSuccess;  // A kernel's, which every later wait reports.
  std::set<CUgraph_st*> graphs_being_recorded;
  std::chrono::milliseconds time_spent_loading{0};
  std::uint64_t context = 1;  // A reset makes a new one.
};

RunningProgram& program();
// Loads it at first use.
Module& module_of(FatBinary& binary);

// What cudaGetLastError returns on this thread.
cudaError_t& last_error();
// Runs `body` under the lock. A failure is kept as the last error, and an exception is also printed.
cudaError_t guarded(const std::function<cudaError_t()>& body);
// The same, unless the stream is recording a graph, which then takes the step.
cudaError_t in_stream(cudaStream_t stream, const std::function<cudaError_t()>& step);
// Under the lock.
cudaError_t launch_in_stream(Kernel& kernel, const LaunchShape& shape, void** arguments, cudaStream_t stream);
// Null for the default streams.
CUstream_st* created_stream(cudaStream_t stream);

}  // namespace warpfit::cudart
