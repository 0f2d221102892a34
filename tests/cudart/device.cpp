// Errors, and the one device's properties.
#include <cstdio>
#include <utility>

#include "system/process.hpp"
#include "tests/cudart/program.hpp"

namespace warpfit::cudart {
namespace {

std::size_t memory_bytes_of(const DeviceInfo& info) {
  const std::optional<std::string> megabytes = environment_variable("STAND_IN_MEMORY_MB");
  return megabytes ? std::stoull(*megabytes) << 20U : static_cast<std::size_t>(info.memory_bytes);
}

// A winner is substituted only on the device that it was tuned on. That is the stand-in driver's, where a test
// describes one, and otherwise the cpu device, which runs this runtime's kernels.
std::string name_of(const DeviceInfo& info) {
  const std::optional<std::string> architectures = environment_variable("STAND_IN_DEVICES");
  return architectures ? "Stand-in " + architectures->substr(0, architectures->find(',')) : info.identity.name;
}

cudaDeviceProp properties_of(const DeviceInfo& info) {
  cudaDeviceProp properties{};
  std::snprintf(properties.name, sizeof(properties.name), "%s", name_of(info).c_str());
  properties.major = 8;
  properties.totalGlobalMem = memory_bytes_of(info);
  properties.totalConstMem = 65536;
  properties.sharedMemPerBlock = 49152;
  properties.sharedMemPerBlockOptin = properties.sharedMemPerMultiprocessor =
      static_cast<std::size_t>(info.max_shared_bytes);
  properties.regsPerBlock = properties.regsPerMultiprocessor = 65536;
  properties.warpSize = info.warp_size;
  properties.maxThreadsPerBlock = properties.maxThreadsPerMultiProcessor = static_cast<int>(info.max_threads);
  properties.multiProcessorCount = static_cast<int>(info.identity.units);
  properties.l2CacheSize = static_cast<int>(info.l2_bytes);
  properties.unifiedAddressing = properties.managedMemory = properties.concurrentManagedAccess = 1;
  properties.canMapHostMemory = properties.cooperativeLaunch = properties.memoryPoolsSupported = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    properties.maxThreadsDim[axis] = static_cast<int>(info.max_block[axis]);
    properties.maxGridSize[axis] = static_cast<int>(info.max_grid[axis]);
  }
  return properties;
}

cudaError_t answer(int* to, int value) {
  *to = value;
  return cudaSuccess;
}

}  // namespace

extern "C" {

cudaError_t cudaPeekAtLastError() { return last_error(); }
cudaError_t cudaGetLastError() { return std::exchange(last_error(), cudaSuccess); }

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "no error";
    case cudaErrorInvalidValue:
      return "invalid argument";
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorInvalidConfiguration:
      return "invalid configuration argument";
    case cudaErrorIllegalAddress:
      return "an illegal memory access was encountered";
    default:
      return "an error in the stand-in CUDA runtime";
  }
}

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaSetDevice(int device) {
  return guarded([device] { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; });
}

cudaError_t cudaDeviceReset() {
  return guarded([] {
    program().allocations.clear();
    ++program().context;
    return program().fault = cudaSuccess;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return guarded([=] {
    *properties = properties_of(program().device->info());
    return cudaSetDevice(device);
  });
}

// What is not listed is 0.
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  cudaDeviceProp is{};
  const cudaError_t code = cudaGetDeviceProperties(&is, device);
  std::map<cudaDeviceAttr, int> values = {
      {cudaDevAttrComputeCapabilityMajor, is.major},
      {cudaDevAttrMultiProcessorCount, is.multiProcessorCount},
      {cudaDevAttrWarpSize, is.warpSize},
      {cudaDevAttrMaxThreadsPerBlock, is.maxThreadsPerBlock},
      {cudaDevAttrMaxThreadsPerMultiProcessor, is.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxBlockDimX, is.maxThreadsDim[0]},
      {cudaDevAttrMaxBlockDimY, is.maxThreadsDim[1]},
      {cudaDevAttrMaxBlockDimZ, is.maxThreadsDim[2]},
      {cudaDevAttrMaxGridDimX, is.maxGridSize[0]},
      {cudaDevAttrMaxGridDimY, is.maxGridSize[1]},
      {cudaDevAttrMaxGridDimZ, is.maxGridSize[2]},
      {cudaDevAttrMaxSharedMemoryPerBlock, static_cast<int>(is.sharedMemPerBlock)},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, static_cast<int>(is.sharedMemPerBlockOptin)},
      {cudaDevAttrL2CacheSize, is.l2CacheSize},
      {cudaDevAttrCooperativeLaunch, 1},
      {cudaDevAttrManagedMemory, 1}};
  *value = values[attribute];
  return code;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return guarded([=] {
    *free = *total = memory_bytes_of(program().device->info());
    for (const auto& entry : program().allocations) *free -= std::min(*free, entry.second.bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int, std::size_t) {
  return answer(blocks, 1);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void*, int, std::size_t,
                                                                   unsigned) {
  return answer(blocks, 1);
}

// Hints, which change nothing here.
cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) { return cudaSuccess; }
cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return cudaSuccess; }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return cudaSuccess; }
cudaError_t cudaDeviceSetLimit(cudaLimit, std::size_t) { return cudaSuccess; }
cudaError_t cudaSetDeviceFlags(unsigned) { return cudaSuccess; }
cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }

CUDART_ALIAS(cudaGetErrorName, cudaGetErrorString)
CUDART_ALIAS(cudaDriverGetVersion, cudaRuntimeGetVersion)

CUDART_ALIAS(hipGetDevice, cudaGetDevice)
CUDART_ALIAS(hipGetDeviceProperties, cudaGetDeviceProperties)
CUDART_ALIAS(hipDriverGetVersion, cudaRuntimeGetVersion)
CUDART_ALIAS(hipMemGetInfo, cudaMemGetInfo)
CUDART_ALIAS(hipSetDevice, cudaSetDevice)
CUDART_ALIAS(hipDeviceReset, cudaDeviceReset)
CUDART_ALIAS(hipPeekAtLastError, cudaPeekAtLastError)
CUDART_ALIAS(hipGetLastError, cudaGetLastError)
}

}  // namespace warpfit::cudart
