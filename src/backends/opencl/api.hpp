// The OpenCL calls that we make, found at run time, with owning handles and checked results.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

// clang-format off
#define WARPFIT_OPENCL_CALLS(CALL) \
  CALL(GetPlatformIDs) CALL(GetPlatformInfo) CALL(GetDeviceIDs) CALL(GetDeviceInfo) \
  CALL(CreateContext) CALL(ReleaseContext) CALL(CreateCommandQueue) CALL(ReleaseCommandQueue) CALL(Flush) CALL(Finish) \
  CALL(CreateBuffer) CALL(CreateSubBuffer) CALL(ReleaseMemObject) CALL(EnqueueMapBuffer) CALL(EnqueueUnmapMemObject) \
  CALL(EnqueueReadBuffer) CALL(EnqueueWriteBuffer) CALL(EnqueueCopyBuffer) CALL(EnqueueFillBuffer) \
  CALL(CreateProgramWithSource) CALL(CreateProgramWithBinary) CALL(BuildProgram) CALL(GetProgramInfo) \
  CALL(CompileProgram) CALL(LinkProgram) CALL(GetProgramBuildInfo) CALL(ReleaseProgram) \
  CALL(CreateKernel) CALL(GetKernelInfo) CALL(GetKernelArgInfo) CALL(GetKernelWorkGroupInfo) CALL(SetKernelArg) \
  CALL(EnqueueNDRangeKernel) CALL(ReleaseKernel) \
  CALL(CreateUserEvent) CALL(SetUserEventStatus) CALL(EnqueueMarkerWithWaitList) CALL(EnqueueBarrierWithWaitList) \
  CALL(WaitForEvents) CALL(GetEventInfo) CALL(GetEventProfilingInfo) CALL(ReleaseEvent)
// clang-format on

namespace warpfit::opencl {

struct Api {
#define WARPFIT_MEMBER(name) decltype(&::cl##name) name = nullptr;
  WARPFIT_OPENCL_CALLS(WARPFIT_MEMBER)
#undef WARPFIT_MEMBER
};

// Loads the library on first use. Throws Unavailable.
const Api& api();

// Throws DeviceError, which names the call and the code.
void check(cl_int code, const char* call);

template <class Object>
using Handle = std::shared_ptr<std::remove_pointer_t<Object>>;

// Takes what a clCreate function made. `create` is given the place for its error code.
template <class Object, class Create>
Handle<Object> own(const char* call, cl_int (*release)(Object), Create create) {
  cl_int code = CL_SUCCESS;
  Object object = create(&code);
  check(code, call);
  return {object, release};
}

// One value from a clGet...Info function; `subject` is that function's arguments up to the name of the property.
template <class Value, class Get, class... Subject>
Value query(Get get, Subject... subject) {
  Value value{};
  check(get(subject..., sizeof(value), &value, nullptr), "a query");
  return value;
}

template <class Value, class Get, class... Subject>
std::vector<Value> query_list(Get get, Subject... subject) {
  std::size_t bytes = 0;
  check(get(subject..., 0, nullptr, &bytes), "a query");
  std::vector<Value> values(bytes / sizeof(Value));
  if (bytes > 0) check(get(subject..., bytes, values.data(), nullptr), "a query");
  return values;
}

template <class Get, class... Subject>
std::string query_text(Get get, Subject... subject) {
  std::vector<char> text = query_list<char>(get, subject...);
  text.push_back('\0');
  return text.data();
}

// One device with a context of its own.
struct Session {
  explicit Session(cl_device_id id);

  Handle<cl_command_queue> queue() const;

  cl_device_id device;
  Handle<cl_context> context;
  // PoCL on a CPU generates machine code at a kernel's first launch, once for each shape of work-group.
  bool generates_code_at_launch;
};

// The executable of one compiled object. Null if it does not link.
Handle<cl_program> linked(const Session& session, cl_program object);

Handle<cl_kernel> create_kernel(cl_program program, const std::string& name);

}  // namespace warpfit::opencl
