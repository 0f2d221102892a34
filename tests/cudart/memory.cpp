// Allocations, copies and device variables.
#include <cstring>

#include "tests/cudart/program.hpp"

namespace warpfit::cudart {
namespace {

cudaError_t allocate(void** address, std::size_t bytes, cudaMemoryType type) {
  return guarded([=] {
    *address = nullptr;
    if (bytes == 0) return cudaSuccess;
    try {
      std::unique_ptr<Memory> memory = program().device->allocate(bytes);
      *address = reinterpret_cast<void*>(memory->pointer().address);
      program().allocations[*address] = {std::move(memory), bytes, type};
      // New memory reads the same in every run.
      std::memset(*address, 0, bytes);
    } catch (const DeviceError&) {
      return cudaErrorMemoryAllocation;
    }
    return cudaSuccess;
  });
}

// The bytes from `offset` of a variable, or null if it has fewer.
char* inside_variable(const void* shadow, std::size_t offset, std::size_t bytes, std::size_t* size = nullptr) {
  const auto found = program().entities.find(shadow);
  if (found == program().entities.end()) return nullptr;
  const Module::Symbol symbol = module_of(*found->second.binary).symbol(found->second.name);
  if (size != nullptr) *size = symbol.size;
  return offset + bytes <= symbol.size ? reinterpret_cast<char*>(symbol.pointer.address) + offset : nullptr;
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** address, std::size_t bytes) { return allocate(address, bytes, cudaMemoryTypeDevice); }
cudaError_t cudaMallocAsync(void** address, std::size_t bytes, cudaStream_t) { return cudaMalloc(address, bytes); }
cudaError_t cudaMallocHost(void** address, std::size_t bytes) { return allocate(address, bytes, cudaMemoryTypeHost); }
cudaError_t cudaHostAlloc(void** address, std::size_t bytes, unsigned) { return cudaMallocHost(address, bytes); }

cudaError_t cudaMallocManaged(void** address, std::size_t bytes, unsigned) {
  return allocate(address, bytes, cudaMemoryTypeManaged);
}

cudaError_t cudaMallocPitch(void** address, std::size_t* pitch, std::size_t width, std::size_t height) {
  constexpr std::size_t row_alignment = 512;
  *pitch = (width + row_alignment - 1) / row_alignment * row_alignment;
  return cudaMalloc(address, *pitch * height);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* to, cudaExtent extent) {
  to->xsize = extent.width;
  to->ysize = extent.height;
  return cudaMallocPitch(&to->ptr, &to->pitch, extent.width, extent.height * extent.depth);
}

cudaError_t cudaFree(void* address) {
  return guarded([=] {
    return address == nullptr || program().allocations.erase(address) > 0 ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t) { return cudaFree(address); }
cudaError_t cudaHostRegister(void*, std::size_t, unsigned) { return cudaSuccess; }
cudaError_t cudaHostUnregister(void*) { return cudaSuccess; }
cudaError_t cudaMemPrefetchAsync(const void*, std::size_t, cudaMemLocation, unsigned, cudaStream_t) {
  return cudaSuccess;
}
cudaError_t cudaMemAdvise(const void*, std::size_t, cudaMemoryAdvise, cudaMemLocation) { return cudaSuccess; }

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned) {
  *device = host;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return guarded([=] {
    *attributes = {};
    const auto found = program().allocations.lower_bound(address);
    if (found != program().allocations.end() &&
        address < static_cast<const char*>(found->first) + found->second.bytes) {
      attributes->type = found->second.type;
      attributes->devicePointer = const_cast<void*>(address);
    }
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind, cudaStream_t stream) {
  return in_stream(stream, [=] {
    if (width > 0 && (to == nullptr || from == nullptr)) return cudaErrorInvalidValue;
    for (std::size_t row = 0; row < height && width > 0; ++row) {
      std::memmove(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch, width);
    }
    return program().fault;
  });
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                         std::size_t height, cudaMemcpyKind kind) {
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, nullptr);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, 0, from, 0, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(to, from, bytes, kind, nullptr);
}

cudaError_t cudaMemset2D(void* to, std::size_t pitch, int byte, std::size_t width, std::size_t height) {
  for (std::size_t row = 0; row < height; ++row) cudaMemset(static_cast<char*>(to) + row * pitch, byte, width);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int byte, std::size_t bytes, cudaStream_t stream) {
  return in_stream(stream, [=] {
    if (bytes > 0) std::memset(to, byte, bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaMemset(void* to, int byte, std::size_t bytes) { return cudaMemsetAsync(to, byte, bytes, nullptr); }

cudaError_t cudaGetSymbolAddress(void** address, const void* shadow) {
  return guarded(
      [=] { return (*address = inside_variable(shadow, 0, 0)) != nullptr ? cudaSuccess : cudaErrorInvalidSymbol; });
}

cudaError_t cudaGetSymbolSize(std::size_t* bytes, const void* shadow) {
  return guarded(
      [=] { return inside_variable(shadow, 0, 0, bytes) != nullptr ? cudaSuccess : cudaErrorInvalidSymbol; });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* shadow, const void* from, std::size_t bytes, std::size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return guarded([=] { return cudaMemcpyAsync(inside_variable(shadow, offset, bytes), from, bytes, kind, stream); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* shadow, std::size_t bytes, std::size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return guarded([=] { return cudaMemcpyAsync(to, inside_variable(shadow, offset, bytes), bytes, kind, stream); });
}

cudaError_t cudaMemcpyToSymbol(const void* shadow, const void* from, std::size_t bytes, std::size_t offset,
                               cudaMemcpyKind kind) {
  return cudaMemcpyToSymbolAsync(shadow, from, bytes, offset, kind, nullptr);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* shadow, std::size_t bytes, std::size_t offset,
                                 cudaMemcpyKind kind) {
  return cudaMemcpyFromSymbolAsync(to, shadow, bytes, offset, kind, nullptr);
}

CUDART_ALIAS(cudaFreeHost, cudaFree)

// For `--default-stream per-thread`.
CUDART_ALIAS(cudaMallocAsync_ptsz, cudaMallocAsync)
CUDART_ALIAS(cudaFreeAsync_ptsz, cudaFreeAsync)
CUDART_ALIAS(cudaMemcpy_ptds, cudaMemcpy)
CUDART_ALIAS(cudaMemcpyAsync_ptsz, cudaMemcpyAsync)
CUDART_ALIAS(cudaMemcpy2D_ptds, cudaMemcpy2D)
CUDART_ALIAS(cudaMemset_ptds, cudaMemset)
CUDART_ALIAS(cudaMemsetAsync_ptsz, cudaMemsetAsync)
CUDART_ALIAS(cudaMemcpyToSymbol_ptds, cudaMemcpyToSymbol)
CUDART_ALIAS(cudaMemcpyFromSymbol_ptds, cudaMemcpyFromSymbol)
CUDART_ALIAS(cudaMemcpyToSymbolAsync_ptsz, cudaMemcpyToSymbolAsync)

CUDART_ALIAS(hipMalloc, cudaMalloc)
CUDART_ALIAS(hipFree, cudaFree)
CUDART_ALIAS(hipMemcpy, cudaMemcpy)
CUDART_ALIAS(hipMemcpyAsync, cudaMemcpyAsync)
CUDART_ALIAS(hipMemcpyToSymbol, cudaMemcpyToSymbol)
CUDART_ALIAS(hipGetSymbolAddress, cudaGetSymbolAddress)
}

}  // namespace warpfit::cudart
