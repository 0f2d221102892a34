// Launches the kernels `heavy` and `light` of kernels.cl for nine steps, in work-groups of 4, and prints a checksum.
// It reads the number of cells from standard input, and then perhaps another number of steps.
// Usage: stepper [EXIT_STATUS | abort]
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <numeric>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  constexpr int no_device = 77;
  int cells = 0;
  if (!(std::cin >> cells)) return 2;
  int steps = 0;
  if (!(std::cin >> steps)) steps = 9;

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS) return no_device;
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  std::ifstream file("kernels.cl");
  const std::string text(std::istreambuf_iterator<char>(file), {});
  const char* source = text.c_str();
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  if (clBuildProgram(program, 1, &device, "", nullptr, nullptr) != CL_SUCCESS) return 1;

  std::vector<cl_int> values(cells);
  std::iota(values.begin(), values.end(), 0);
  const std::size_t bytes = values.size() * sizeof(cl_int);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), nullptr);
  const std::size_t group = 4;
  const std::size_t threads = (values.size() + group - 1) / group * group;
  const std::vector kernels = {clCreateKernel(program, "heavy", nullptr), clCreateKernel(program, "light", nullptr)};
  for (int step = 0; step < steps; ++step) {
    for (cl_kernel kernel : kernels) {
      clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void*>(&buffer));
      clSetKernelArg(kernel, 1, sizeof(cells), &cells);
      clSetKernelArg(kernel, 2, sizeof(step), &step);
      if (clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &threads, &group, 0, nullptr, nullptr) != CL_SUCCESS)
        return 1;
    }
  }
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr);
  std::cout << "checksum " << std::accumulate(values.begin(), values.end(), 0LL) << '\n' << std::flush;

  const std::string ending = argc > 1 ? argv[1] : "0";
  if (ending == "abort") std::abort();
  return std::stoi(ending);
}
