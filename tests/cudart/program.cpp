#include "tests/cudart/program.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "backends/cpu/backend.hpp"
#include "system/process.hpp"
#include "tests/stand_in/machine.hpp"

namespace warpfit::cudart {
namespace {

// A fat binary's header says how long it is. Uncompressed PTX lies in it as a C string.
std::string ptx_in(const void* wrapper) {
  struct Wrapper {
    int magic;
    int version;
    const char* data;
  };
  struct Header {
    std::uint32_t magic;
    std::uint16_t version;
    std::uint16_t header_bytes;
    std::uint64_t bytes;
  } header{};
  const char* data = static_cast<const Wrapper*>(wrapper)->data;
  std::memcpy(&header, data, sizeof(header));
  const std::string_view whole(data, header.header_bytes + header.bytes);
  const std::size_t start = whole.find("\n.version ");
  if (start == std::string_view::npos) return {};
  const std::string_view text = whole.substr(start, whole.find('\0', start) - start);
  // Compressed text begins with its first words as they are.
  return text.find("\n.address_size 64\n") != std::string_view::npos && text.find('}') != std::string_view::npos
             ? std::string(text)
             : "";
}

void register_entity(void** handle, const void* shadow, const char* name) {
  const std::scoped_lock lock(program().mutex);
  const auto is_it = [handle](FatBinary& binary) { return &binary == reinterpret_cast<FatBinary*>(handle); };
  stand_in::require(std::ranges::any_of(program().binaries, is_it), "a module that another runtime registered");
  program().entities[shadow] = {reinterpret_cast<FatBinary*>(handle), name};
}

}  // namespace

RunningProgram& program() {
  // Never destroyed, since programs free memory while they exit.
  static auto* const only = new RunningProgram;
  return *only;
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

Module& module_of(FatBinary& binary) {
  if (binary.module) return *binary.module;
  if (binary.ptx.empty())
    throw std::runtime_error("the program has no readable PTX; build it with --compress-mode=none");
  binary.module = program().device->load({.image = binary.ptx});
  program().time_spent_loading +=
      std::chrono::milliseconds(std::stoll(environment_variable("STAND_IN_LOAD_MS").value_or("0")));
  for (const auto& [address, name] : binary.managed) {
    *address = reinterpret_cast<void*>(binary.module->symbol(name).pointer.address);
    program().entities[*address] = {&binary, name};
  }
  return *binary.module;
}

cudaError_t guarded(const std::function<cudaError_t()>& body) {
  const std::scoped_lock lock(program().mutex);
  cudaError_t code = cudaErrorNoKernelImageForDevice;
  try {
    if (!program().device) {
      program().backend = make_cpu_backend(32);
      program().device = program().backend->open(0);
      program().stream = program().device->create_stream();
    }
    code = body();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "stand-in CUDA runtime: %s\n", error.what());
  }
  if (code != cudaSuccess) last_error() = code;
  return code;
}

CUstream_st* created_stream(cudaStream_t stream) {
  return stream == cudaStreamLegacy || stream == cudaStreamPerThread ? nullptr : stream;
}

cudaError_t in_stream(cudaStream_t stream, const std::function<cudaError_t()>& step) {
  return guarded([&] {
    CUstream_st* own = created_stream(stream);
    if (own == nullptr || !own->graph) return step();
    own->graph->steps.push_back(step);
    return cudaSuccess;
  });
}

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  const std::scoped_lock lock(program().mutex);
  return reinterpret_cast<void**>(&program().binaries.emplace_back(FatBinary{ptx_in(wrapper)}));
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}
void __cudaUnregisterFatBinary(void** /*handle*/) {}

void __cudaRegisterFunction(void** handle, const char* stub, char*, const char* name, int, uint3*, uint3*, dim3*, dim3*,
                            int*) {
  register_entity(handle, stub, name);
}

void __cudaRegisterVar(void** handle, char* shadow, char*, const char* name, int, std::size_t, int, int) {
  register_entity(handle, shadow, name);
}

void __cudaRegisterManagedVar(void** handle, void** address, char*, const char* name, int, std::size_t, int, int) {
  register_entity(handle, address, name);
  reinterpret_cast<FatBinary*>(handle)->managed.emplace_back(address, name);
}

char __cudaInitModule(void** handle) {
  return static_cast<char>(cudaSuccess == guarded([handle] {
                             module_of(*reinterpret_cast<FatBinary*>(handle));
                             return cudaSuccess;
                           }));
}

CUDART_ALIAS(__hipRegisterFatBinary, __cudaRegisterFatBinary)
CUDART_ALIAS(__hipUnregisterFatBinary, __cudaUnregisterFatBinary)
CUDART_ALIAS(__hipRegisterFunction, __cudaRegisterFunction)
CUDART_ALIAS(__hipRegisterVar, __cudaRegisterVar)
}

}  // namespace warpfit::cudart
