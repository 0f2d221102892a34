// Usage: opencl_launcher FILE OPTIONS STEPS KERNEL[,KERNEL...] THREADS GROUP ARGUMENT...
// Launches each kernel STEPS times. A GROUP of 0 is left to the driver. An ARGUMENT is f:COUNT for floats that count
// up, z:COUNT for zeros, i:VALUE for an int, l:BYTES for local memory, or s: for the step's number.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <fstream>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

namespace {

std::size_t number_in(const std::string& argument) { return std::stoul("0" + argument.substr(2)); }

cl_mem buffer_for(cl_context context, const std::string& argument) {
  if (argument[0] != 'f' && argument[0] != 'z') return nullptr;
  std::vector<float> values(number_in(argument));
  if (argument[0] == 'f') std::iota(values.begin(), values.end(), 1.0F);
  return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float), values.data(), nullptr);
}

void set_argument(cl_kernel kernel, cl_uint index, const std::string& argument, cl_mem buffer, cl_int step) {
  const cl_int value = argument[0] == 's' ? step : static_cast<cl_int>(number_in(argument));
  if (buffer != nullptr) {
    clSetKernelArg(kernel, index, sizeof(cl_mem), static_cast<const void*>(&buffer));
  } else if (argument[0] == 'l') {
    clSetKernelArg(kernel, index, number_in(argument), nullptr);
  } else {
    clSetKernelArg(kernel, index, sizeof(value), &value);
  }
}

}  // namespace

int main(int count, char** values) {
  const std::vector<std::string> words(values, values + count);
  constexpr std::size_t first_argument = 7;
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
    return 3;
  }
  if (words.size() < first_argument) return 0;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  std::ostringstream file;
  file << std::ifstream(words[1]).rdbuf();
  const std::string source = file.str();
  const char* text = source.c_str();
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  if (clBuildProgram(program, 1, &device, words[2].c_str(), nullptr, nullptr) != CL_SUCCESS) return 4;

  const std::vector<std::string> arguments(words.begin() + first_argument, words.end());
  std::vector<cl_mem> buffers;
  buffers.reserve(arguments.size());
  for (const std::string& argument : arguments) buffers.push_back(buffer_for(context, argument));
  const std::size_t threads = std::stoul(words[5]);
  const std::size_t group = std::stoul(words[6]);
  std::istringstream names(words[4]);
  for (std::string name; std::getline(names, name, ',');) {
    cl_kernel kernel = clCreateKernel(program, name.c_str(), nullptr);
    for (cl_int step = 0; step < std::stoi(words[3]); ++step) {
      for (cl_uint i = 0; i < arguments.size(); ++i) set_argument(kernel, i, arguments[i], buffers[i], step);
      const cl_int code = clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &threads, group > 0 ? &group : nullptr, 0,
                                                 nullptr, nullptr);
      if (code != CL_SUCCESS) return 5;
    }
  }
  return clFinish(queue);
}
