// Prints the CPU time, in microseconds, of setting five buffers and three numbers and launching an OpenCL kernel, on a
// driver that does nothing. It loads the layer in OPENCL_LAYERS itself. See substitution_bench.cpp.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <type_traits>

namespace {

constexpr cl_uint argument_count = 8;
cl_program only_program = nullptr;

// Every function of the driver that makes something gives a new handle, and every other one succeeds.
template <class Result, class... Arguments>
void make_idle(Result (*&function)(Arguments...)) {
  function = [](Arguments...) {
    if constexpr (std::is_pointer_v<Result>) return static_cast<Result>(std::malloc(1));
    return Result();
  };
}

cl_int answer(const void* value, std::size_t bytes, void* to, std::size_t* size) {
  if (to != nullptr) std::memcpy(to, value, bytes);
  if (size != nullptr) *size = bytes;
  return CL_SUCCESS;
}

cl_icd_dispatch idle_driver() {
  cl_icd_dispatch cl{};
  const auto make_all_idle = [](auto&... functions) { (make_idle(functions), ...); };
  make_all_idle(cl.clCreateProgramWithSource, cl.clCreateProgramWithBinary, cl.clBuildProgram, cl.clCreateKernel,
                cl.clCreateBuffer, cl.clSetKernelArg, cl.clEnqueueNDRangeKernel, cl.clGetProgramBuildInfo,
                cl.clGetMemObjectInfo, cl.clGetDeviceInfo, cl.clGetEventInfo, cl.clGetEventProfilingInfo,
                cl.clRetainEvent, cl.clReleaseEvent);
  cl.clGetCommandQueueInfo = [](cl_command_queue queue, cl_uint, std::size_t, void* to, std::size_t* size) {
    return answer(static_cast<const void*>(&queue), sizeof(cl_device_id), to, size);
  };
  cl.clGetProgramInfo = [](cl_program, cl_uint what, std::size_t, void* to, std::size_t* size) {
    return what == CL_PROGRAM_SOURCE ? answer("text", sizeof("text"), to, size) : CL_SUCCESS;
  };
  cl.clGetKernelInfo = [](cl_kernel, cl_uint what, std::size_t, void* to, std::size_t* size) {
    if (what == CL_KERNEL_PROGRAM) return answer(static_cast<const void*>(&only_program), sizeof(cl_program), to, size);
    if (what == CL_KERNEL_NUM_ARGS) return answer(&argument_count, sizeof(argument_count), to, size);
    return answer("touch", sizeof("touch"), to, size);
  };
  return cl;
}

}  // namespace

int main() {
  const cl_icd_dispatch driver = idle_driver();
  const cl_icd_dispatch* cl = &driver;
  if (const char* layer = std::getenv("OPENCL_LAYERS")) {
    cl_uint entries = 0;
    const auto start_layer = reinterpret_cast<decltype(&clInitLayer)>(dlsym(dlopen(layer, RTLD_NOW), "clInitLayer"));
    start_layer(sizeof(driver) / sizeof(void*), &driver, &entries, &cl);
  }
  only_program = cl->clCreateProgramWithSource(nullptr, 0, nullptr, nullptr, nullptr);
  cl->clBuildProgram(only_program, 0, nullptr, "", nullptr, nullptr);
  cl_kernel kernel = cl->clCreateKernel(only_program, "touch", nullptr);
  std::array<cl_mem, 5> buffers{};
  for (cl_mem& buffer : buffers) buffer = cl->clCreateBuffer(nullptr, 0, 1024, nullptr, nullptr);
  auto* queue = reinterpret_cast<cl_command_queue>(&buffers);

  constexpr int launches = 1000000;
  const std::size_t threads = 256;
  const std::clock_t start = std::clock();
  for (int step = 0; step < launches; ++step) {
    for (cl_uint i = 0; i < buffers.size(); ++i)
      cl->clSetKernelArg(kernel, i, sizeof(cl_mem), static_cast<void*>(&buffers[i]));
    cl->clSetKernelArg(kernel, 5, sizeof(threads), &threads);
    cl->clSetKernelArg(kernel, 6, sizeof(threads), &threads);
    cl->clSetKernelArg(kernel, 7, sizeof(step), &step);
    cl->clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &threads, nullptr, 0, nullptr, nullptr);
  }
  std::printf("%f\n", 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / launches);
}
