// An OpenCL program for capture_cost.py.
//   capture_bench             prints the calling thread's CPU time for one launch with two arguments, in microseconds
//   capture_bench GIGABYTES   launches once on buffers of that size in all, and prints its peak memory in megabytes
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

namespace {

double thread_microseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

cl_kernel build_kernel(cl_context context, const std::string& source) {
  const char* text = source.c_str();
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  if (clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) != CL_SUCCESS) std::exit(1);
  return clCreateKernel(program, "touch", nullptr);
}

// The median of many batches, since the driver's own threads disturb some of them.
double launch_microseconds(cl_context context, cl_command_queue queue) {
  constexpr int batches = 201;
  constexpr int launches = 100;
  cl_kernel kernel = build_kernel(context, "__kernel void touch(__global int* y, int step) { y[0] = step; }");
  cl_mem y = clCreateBuffer(context, 0, sizeof(cl_int), nullptr, nullptr);
  double times[batches];
  for (double& time : times) {
    const double start = thread_microseconds();
    for (int step = 0; step < launches; ++step) {
      clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<void*>(&y));
      clSetKernelArg(kernel, 1, sizeof(step), &step);
      clEnqueueTask(queue, kernel, 0, nullptr, nullptr);
    }
    clFinish(queue);
    time = (thread_microseconds() - start) / launches;
  }
  std::ranges::sort(times);
  return times[batches / 2];
}

// The buffers are pages that were never written, so on a CPU device they take no memory themselves.
double peak_megabytes(cl_context context, cl_command_queue queue, cl_uint gigabytes) {
  constexpr std::size_t gigabyte = 1000000000;
  std::string parameters;
  for (cl_uint i = 1; i <= gigabytes; ++i) parameters += ", __global const float* x" + std::to_string(i);
  cl_kernel kernel =
      build_kernel(context, "__kernel void touch(__global float* y" + parameters + ") { y[0] = x1[0] + 1; }");
  for (cl_uint i = 0; i <= gigabytes; ++i) {
    const std::size_t bytes = i == 0 ? sizeof(float) : gigabyte;
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, pages, nullptr);
    clSetKernelArg(kernel, i, sizeof(cl_mem), static_cast<void*>(&buffer));
  }
  if (clEnqueueTask(queue, kernel, 0, nullptr, nullptr) != CL_SUCCESS || clFinish(queue) != CL_SUCCESS) std::exit(1);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

}  // namespace

int main(int argc, char** argv) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
    return 1;
  }
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  std::printf("%f\n", argc > 1 ? peak_megabytes(context, queue, static_cast<cl_uint>(std::atoi(argv[1])))
                               : launch_microseconds(context, queue));
}
