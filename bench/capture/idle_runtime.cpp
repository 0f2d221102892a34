// The CUDA functions that a launch under warpfit calls. Each succeeds at once, and most ignore their arguments.
#include <cstddef>
#include <cstdlib>
#include <string_view>

namespace {

// Whatever the driver is asked for is given, as a handle that is not null.
int give_handle(void** handle) {
  *handle = handle;
  return 0;
}

int do_nothing() { return 0; }

}  // namespace

extern "C" {
const void* __cudaRegisterFatBinary(const void* wrapper) { return wrapper; }
int __cudaRegisterFunction() { return 0; }
int cudaLaunchKernel() { return 0; }
int cudaPeekAtLastError() { return 0; }
int cudaGetLastError() { return 0; }
int cudaGetDevice() { return 0; }
int cudaGetDeviceProperties() { return 0; }
int cudaDriverGetVersion() { return 0; }
int cudaFuncGetAttributes() { return 0; }
int cudaStreamIsCapturing() { return 0; }
int cudaEventCreate() { return 0; }
int cudaEventRecord() { return 0; }
int cudaEventQuery() { return 0; }
int cudaEventElapsedTime() { return 0; }

int cudaMalloc(void** address, std::size_t bytes) {
  *address = std::malloc(bytes);
  return 0;
}

// Every kernel takes eight arguments of 8 bytes.
int cudaFuncGetParamInfo(const void* /*stub*/, std::size_t index, std::size_t* /*offset*/, std::size_t* bytes) {
  *bytes = 8;
  return index < 8 ? 0 : 1;
}

int cudaGetDriverEntryPointByVersion(const char* name, void** function) {
  const bool gives_handle = std::string_view(name).starts_with("cuModule");
  *function = gives_handle ? reinterpret_cast<void*>(give_handle) : reinterpret_cast<void*>(do_nothing);
  return 0;
}
}
