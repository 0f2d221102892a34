#include "backends/opencl/api.hpp"

#include <fmt/core.h>

#include <array>

#include "device/backend.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "system/shared_library.hpp"

namespace warpfit::opencl {
namespace {

struct KnownError {
  cl_int code;
  const char* name;
  DeviceError::Kind kind;
};

#define WARPFIT_ERROR(code, kind) \
  KnownError { code, #code, DeviceError::Kind::kind }
// Any other code is a fault too.
constexpr std::array known_errors = {
    WARPFIT_ERROR(CL_MEM_OBJECT_ALLOCATION_FAILURE, refused),
    WARPFIT_ERROR(CL_OUT_OF_HOST_MEMORY, refused),
    WARPFIT_ERROR(CL_INVALID_BUFFER_SIZE, refused),
    WARPFIT_ERROR(CL_MISALIGNED_SUB_BUFFER_OFFSET, refused),
    WARPFIT_ERROR(CL_INVALID_WORK_GROUP_SIZE, refused),
    WARPFIT_ERROR(CL_INVALID_WORK_ITEM_SIZE, refused),
    WARPFIT_ERROR(CL_INVALID_GLOBAL_WORK_SIZE, refused),
    WARPFIT_ERROR(CL_INVALID_ARG_SIZE, refused),
    WARPFIT_ERROR(CL_INVALID_ARG_VALUE, refused),
    WARPFIT_ERROR(CL_PROFILING_INFO_NOT_AVAILABLE, refused),
    // Drivers report a kernel's bad access as one of these three.
    WARPFIT_ERROR(CL_OUT_OF_RESOURCES, fault),
    WARPFIT_ERROR(CL_INVALID_COMMAND_QUEUE, fault),
    WARPFIT_ERROR(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, fault),
    WARPFIT_ERROR(CL_DEVICE_NOT_AVAILABLE, fault),
    WARPFIT_ERROR(CL_INVALID_BINARY, fault),
    WARPFIT_ERROR(CL_INVALID_VALUE, fault),
};
#undef WARPFIT_ERROR

// PoCL never empties its cache, and a search would leave thousands of variants in the user's. It reads the variable
// once, so the folder lasts as long as the process.
void keep_variants_out_of_pocls_cache() {
  constexpr const char* variable = "POCL_CACHE_DIR";
  if (environment_variable(variable)) return;
  static const TemporaryFolder folder;
  setenv(variable, folder.path().c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no driver is loaded yet.
}

bool is_pocl_on_a_cpu(cl_device_id device) {
  auto* platform = query<cl_platform_id>(api().GetDeviceInfo, device, CL_DEVICE_PLATFORM);
  return query_text(api().GetPlatformInfo, platform, CL_PLATFORM_NAME) == "Portable Computing Language" &&
         (query<cl_device_type>(api().GetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

Api load() {
  keep_variants_out_of_pocls_cache();
  try {
    const SharedLibrary library({"libOpenCL.so.1", "libOpenCL.so"});
    Api calls;
#define WARPFIT_BIND(name) library.bind(calls.name, "cl" #name);
    WARPFIT_OPENCL_CALLS(WARPFIT_BIND)
#undef WARPFIT_BIND
    return calls;
  } catch (const LibraryError& error) {
    throw Unavailable(fmt::format("no OpenCL loader: {}", error.what()),
                      "install ocl-icd-libopencl1 and your device's OpenCL driver (pocl-opencl-icd for a CPU)");
  }
}

}  // namespace

const Api& api() {
  static const Api calls = load();
  return calls;
}

void check(cl_int code, const char* call) {
  if (code == CL_SUCCESS) return;
  for (const KnownError& known : known_errors) {
    if (known.code == code) throw DeviceError(known.kind, fmt::format("{} failed: {}", call, known.name));
  }
  throw DeviceError(DeviceError::Kind::fault, fmt::format("{} failed: OpenCL error {}", call, code));
}

Session::Session(cl_device_id id) : device(id), generates_code_at_launch(is_pocl_on_a_cpu(id)) {
  auto* platform = query<cl_platform_id>(api().GetDeviceInfo, device, CL_DEVICE_PLATFORM);
  const std::array<cl_context_properties, 3> properties = {CL_CONTEXT_PLATFORM,
                                                           reinterpret_cast<cl_context_properties>(platform), 0};
  context = own("clCreateContext", api().ReleaseContext, [&](cl_int* code) {
    return api().CreateContext(properties.data(), 1, &device, nullptr, nullptr, code);
  });
}

Handle<cl_command_queue> Session::queue() const {
  return own("clCreateCommandQueue", api().ReleaseCommandQueue, [&](cl_int* code) {
    return api().CreateCommandQueue(context.get(), device, CL_QUEUE_PROFILING_ENABLE, code);
  });
}

Handle<cl_program> linked(const Session& session, cl_program object) {
  cl_int code = CL_SUCCESS;
  cl_program program =
      api().LinkProgram(session.context.get(), 1, &session.device, "", 1, &object, nullptr, nullptr, &code);
  if (program == nullptr) return nullptr;
  const Handle<cl_program> owned(program, api().ReleaseProgram);
  return code == CL_SUCCESS ? owned : nullptr;
}

Handle<cl_kernel> create_kernel(cl_program program, const std::string& name) {
  return own("clCreateKernel", api().ReleaseKernel,
             [&](cl_int* code) { return api().CreateKernel(program, name.c_str(), code); });
}

}  // namespace warpfit::opencl
