// An OpenCL layer that makes any driver behave as NVIDIA's does on a full card: a large buffer is created without
// complaint, and the lack of memory shows at its first use.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

namespace {

constexpr std::size_t free_bytes = std::size_t{1} << 20;

cl_icd_dispatch driver;
cl_icd_dispatch layer;

cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void* pattern, std::size_t pattern_bytes,
                   std::size_t offset, std::size_t bytes, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  std::size_t size = 0;
  driver.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof(size), &size, nullptr);
  if (size > free_bytes) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return driver.clEnqueueFillBuffer(queue, buffer, pattern, pattern_bytes, offset, bytes, waits, wait_list, event);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): OpenCL's names.
extern "C" cl_int clGetLayerInfo(cl_layer_info name, std::size_t size, void* value, std::size_t* size_given) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value != nullptr && size < sizeof(version))) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &version, sizeof(version));
  if (size_given != nullptr) *size_given = sizeof(version);
  return CL_SUCCESS;
}

extern "C" cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* entries_given,
                              const cl_icd_dispatch** given) {
  *entries_given = std::min<cl_uint>(entries, sizeof(driver) / sizeof(void*));
  std::memcpy(&driver, target, *entries_given * sizeof(void*));
  layer = driver;
  layer.clEnqueueFillBuffer = fill_buffer;
  *given = &layer;
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
