// Usage: opencl_program SCENARIO [N [STATUS]]. It prints a sum of its results and its queue's properties.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

constexpr const char* source = R"(
#define REPEAT 2
#ifndef REPEAT
#define REPEAT 8
#endif
typedef float real;
typedef struct { int shift; float2 factor; } Settings;

__kernel void blend(__global real* y, __global const real* x, __global const real* extra, real a, int n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  for (int k = 0; k < REPEAT; ++k) y[i] += (a * x[i] + (extra ? extra[i] : LENGTH)) / REPEAT;
}

__kernel void reverse(__global real* to, __global const real* from, __local real* tile, Settings settings) {
  tile[get_local_id(0)] = from[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  to[get_global_id(0)] = settings.factor.y * tile[get_local_size(0) - 1 - get_local_id(0)] + settings.shift;
}

__kernel void paint(__write_only image2d_t image) { write_imagef(image, (int2)(0, 0), (float4)(1)); }
)";

struct Settings {
  cl_int shift;
  cl_float2 factor;
};

void check(cl_int code) {
  if (code == CL_SUCCESS) return;
  std::printf("OpenCL error %d\n", code);
  std::exit(3);
}

template <class... Arguments>
cl_kernel kernel_with(cl_program program, const char* name, const Arguments&... arguments) {
  cl_kernel kernel = clCreateKernel(program, name, nullptr);
  cl_uint index = 0;
  (clSetKernelArg(kernel, index++, sizeof(arguments), &arguments), ...);
  return kernel;
}

class Application {
 public:
  Application(cl_device_id device, cl_int n) : device_(device), n_(n) {
    context_ = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue_ = clCreateCommandQueue(context_, device, 0, nullptr);
    const char* text = source;
    program_ = clCreateProgramWithSource(context_, 1, &text, nullptr, nullptr);
    const std::string options = "-cl-mad-enable -D LENGTH=" + std::to_string(n);
    check(clBuildProgram(program_, 1, &device, options.c_str(), nullptr, nullptr));
    y_ = counting(CL_MEM_READ_WRITE);
    x_ = counting(CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
  }

  void run(const std::string& scenario) {
    if (scenario == "blend" || scenario == "crash") {
      for (const float a : {0.1F, 0.2F, 0.0F}) blend(queue_, y_, a, nullptr);
      reverse_halves();
    }
    if (scenario == "crash") {
      clFinish(queue_);
      std::raise(SIGKILL);
    }
    if (scenario == "threads") blend_in_threads();
    if (scenario == "event") {
      cl_event later = clCreateUserEvent(context_, nullptr);
      blend(queue_, y_, 1, &later);
      clSetUserEventStatus(later, CL_COMPLETE);
    }
    if (scenario == "offset") {
      const std::size_t offset = 24;
      const std::size_t threads = 100;
      cl_kernel kernel = kernel_with(program_, "blend", y_, x_, x_, 0.5F, n_);
      check(clEnqueueNDRangeKernel(queue_, kernel, 1, &offset, &threads, nullptr, 0, nullptr, nullptr));
    }
    if (scenario == "image") paint();
    if (scenario == "rising" || scenario == "falling") blend_with_handles(scenario == "rising");
  }

  void report() const {
    std::vector<float> results(static_cast<std::size_t>(n_));
    check(clEnqueueReadBuffer(queue_, y_, CL_TRUE, 0, results.size() * sizeof(float), results.data(), 0, nullptr,
                              nullptr));
    double sum = 0;
    for (std::size_t i = 0; i < results.size(); ++i) sum += results[i] * static_cast<double>(i % 3);
    cl_command_queue_properties properties = 0;
    clGetCommandQueueInfo(queue_, CL_QUEUE_PROPERTIES, sizeof(properties), &properties, nullptr);
    std::printf("sum %.9g, queue %d\n", sum, static_cast<int>(properties));
  }

 private:
  cl_mem counting(cl_mem_flags flags) const {
    std::vector<float> values(static_cast<std::size_t>(n_));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 17);
    return clCreateBuffer(context_, flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float), values.data(),
                          nullptr);
  }

  void blend(cl_command_queue queue, cl_mem y, float a, const cl_event* after) const {
    const std::size_t group = 64;
    const std::size_t threads = (static_cast<std::size_t>(n_) + group - 1) / group * group;
    cl_kernel kernel = kernel_with(program_, "blend", y, x_, cl_mem{}, a, n_);
    check(
        clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &threads, &group, after != nullptr ? 1 : 0, after, nullptr));
    clReleaseKernel(kernel);
  }

  // The heap decides which of two buffers has the lower handle, so this sets the order that a run leaves to chance.
  void blend_with_handles(bool rising) {
    y_ = counting(0);
    x_ = counting(0);
    if (std::less()(y_, x_) != rising) std::swap(y_, x_);
    blend(queue_, y_, 1, nullptr);
  }

  // Both arrays are sub-buffers of the results.
  void reverse_halves() const {
    const std::size_t group = 32;
    const std::size_t threads = 256;
    const auto part = [&](std::size_t index) {
      const cl_buffer_region region = {index * threads * sizeof(float), threads * sizeof(float)};
      return clCreateSubBuffer(y_, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
    };
    cl_kernel kernel = kernel_with(program_, "reverse", part(2), part(1), cl_mem{}, Settings{5, {{1, 2}}});
    clSetKernelArg(kernel, 2, group * sizeof(float), nullptr);
    check(clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &threads, &group, 0, nullptr, nullptr));
  }

  void blend_in_threads() const {
    std::vector<std::jthread> threads;
    for (cl_mem y : {y_, counting(0), counting(0)}) {
      threads.emplace_back([this, y] {
        cl_command_queue queue = clCreateCommandQueue(context_, device_, 0, nullptr);
        for (int step = 0; step < 200; ++step) blend(queue, y, 1, nullptr);
        clFinish(queue);
      });
    }
  }

  void paint() const {
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape{};
    shape.image_type = CL_MEM_OBJECT_IMAGE2D;
    shape.image_width = shape.image_height = 1;
    cl_mem image = clCreateImage(context_, CL_MEM_WRITE_ONLY, &format, &shape, nullptr, nullptr);
    check(clEnqueueTask(queue_, kernel_with(program_, "paint", image), 0, nullptr, nullptr));
  }

  cl_device_id device_;
  cl_int n_;
  cl_context context_;
  cl_command_queue queue_;
  cl_program program_;
  cl_mem y_;
  cl_mem x_;
};

}  // namespace

int main(int argc, char** argv) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  if (argc < 2) return 0;
  Application application(device, argc > 2 ? std::atoi(argv[2]) : 1000);
  application.run(argv[1]);
  application.report();
  return argc > 3 ? std::atoi(argv[3]) : 0;
}
