// A plug-in of plugin_host that uses OpenCL. Its kernels take (global int* to, global int* from, local int* first,
// local int* second, int amount). Settings: threads, block, offset, local, amount, options, to and from.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <vector>

#include "tests/injection/programs/steps.hpp"

namespace {

class OpenclSteps {
 public:
  OpenclSteps() {
    cl_platform_id platform = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr) != CL_SUCCESS) std::_Exit(3);
    context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr);
    queue_ = clCreateCommandQueue(context_, device_, 0, nullptr);
    const cl_buffer_region upper_half = {buffer_bytes, buffer_bytes};
    buffers_ = {
        {"a", zeros(buffer_bytes)}, {"b", zeros(buffer_bytes)}, {"large", zeros(2 * buffer_bytes)}, {"null", nullptr}};
    buffers_["part"] = clCreateSubBuffer(buffers_["large"], 0, CL_BUFFER_CREATE_TYPE_REGION, &upper_half, nullptr);
  }

  void step(const std::string& key, const std::string& value) {
    if (key == "build") return build(file_text(value));
    if (key == "compile") return compile(file_text(value));
    if (key == "save_binary") return save_binary(value);
    if (key == "kernel") return make_kernel(value);
    if (key == "profile") queue_ = clCreateCommandQueue(context_, device_, CL_QUEUE_PROFILING_ENABLE, nullptr);
    if (key == "rebuild") rebuild();
    if (key == "renew") renew(buffers_.at(value));
    if (key == "launch") launch(0, nullptr, nullptr);
    if (key == "launch_in_wrong_context") launch_in_wrong_context();
    if (key == "launch_after_event") launch_after_event();
    if (key == "launch_in_threads") launch_in_threads([this] { return own_launcher(); });
    if (key == "fork") fork_and_exit();
    if (key == "release_program") release_program();
    settings_.values[key] = value;
  }

 private:
  static constexpr std::size_t buffer_bytes = 4096;

  cl_mem zeros(std::size_t bytes) const {
    std::vector<char> content(bytes);
    return clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, bytes, content.data(), nullptr);
  }

  // The driver will often give the new one the old one's handle.
  void renew(cl_mem& buffer) const {
    clReleaseMemObject(buffer);
    buffer = zeros(buffer_bytes);
  }

  void build(const std::string& source) {
    const char* text = source.c_str();
    program_ = clCreateProgramWithSource(context_, 1, &text, nullptr, nullptr);
    if (clBuildProgram(program_, 1, &device_, settings_.text("options").c_str(), nullptr, nullptr) != CL_SUCCESS)
      std::_Exit(4);
  }

  void compile(const std::string& source) {
    const char* text = source.c_str();
    program_ = clCreateProgramWithSource(context_, 1, &text, nullptr, nullptr);
    clCompileProgram(program_, 1, &device_, settings_.text("options").c_str(), 0, nullptr, nullptr, nullptr, nullptr);
  }

  // The same program, with the present options.
  void rebuild() {
    clReleaseKernel(kernel_);
    // The driver lets go of a finished command's kernel in a thread of its own.
    while (clBuildProgram(program_, 1, &device_, settings_.text("options").c_str(), nullptr, nullptr) ==
           CL_INVALID_OPERATION) {
      std::this_thread::yield();
    }
    make_kernel(name_);
  }

  void save_binary(const std::string& path) const {
    std::size_t bytes = 0;
    clGetProgramInfo(program_, CL_PROGRAM_BINARY_SIZES, sizeof(bytes), &bytes, nullptr);
    std::string binary(bytes, '\0');
    char* data = binary.data();
    clGetProgramInfo(program_, CL_PROGRAM_BINARIES, sizeof(data), static_cast<void*>(&data), nullptr);
    std::ofstream(path) << binary;
  }

  void make_kernel(const std::string& name) {
    name_ = name;
    kernel_ = clCreateKernel(program_, name.c_str(), nullptr);
  }

  // Prints the references to the context that remain.
  void release_program() const {
    clReleaseProgram(program_);
    clReleaseKernel(kernel_);
    cl_uint count = 0;
    clGetContextInfo(context_, CL_CONTEXT_REFERENCE_COUNT, sizeof(count), &count, nullptr);
    std::printf("references %u\n", count);
  }

  cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_mem to, int amount, cl_uint wait_count,
                 const cl_event* wait_list, cl_event* event) const {
    const std::size_t threads = settings_.number("threads");
    const std::size_t block = settings_.number("block");
    const std::size_t offset = settings_.number("offset");
    clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void*>(&to));
    clSetKernelArg(kernel, 1, sizeof(cl_mem), static_cast<const void*>(&buffers_.at(settings_.text("from"))));
    // With `keep_local` these are not set again, so that a size that a winner left behind would show.
    if (kernel != kernel_ || settings_.text("keep_local").empty()) {
      for (const cl_uint index : {2U, 3U})
        clSetKernelArg(kernel, index, std::max(256U, settings_.number("local")), nullptr);
    }
    clSetKernelArg(kernel, 4, sizeof(amount), &amount);
    return clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &threads, block != 0 ? &block : nullptr, wait_count,
                                  wait_list, event);
  }

  static Results read(cl_command_queue queue, cl_mem buffer) {
    Results results{};
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(results), results.data(), 0, nullptr, nullptr);
    return results;
  }

  void launch(
      cl_uint wait_count, const cl_event* wait_list, cl_event* event,
      const std::function<void()>& before_reading = [] {}) const {
    cl_mem to = buffers_.at(settings_.text("to"));
    const cl_int code =
        enqueue(queue_, kernel_, to, static_cast<int>(settings_.number("amount")), wait_count, wait_list, event);
    before_reading();
    print_results(code, read(queue_, to));
  }

  void launch_in_wrong_context() const {
    cl_context other = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr);
    print_results(
        enqueue(clCreateCommandQueue(other, device_, 0, nullptr), kernel_, buffers_.at("a"), 1, 0, nullptr, nullptr),
        {});
  }

  void launch_after_event() const {
    cl_event gate = clCreateUserEvent(context_, nullptr);
    cl_event done = nullptr;
    const auto status = [&done] {
      cl_int value = 0;
      clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(value), &value, nullptr);
      return value;
    };
    launch(1, &gate, &done, [&] {
      std::printf("waits %d\n", status() > CL_RUNNING ? 1 : 0);
      clSetUserEventStatus(gate, CL_COMPLETE);
    });
    cl_command_type type = 0;
    cl_ulong end = 0;
    clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, sizeof(type), &type, nullptr);
    const cl_int profiled = clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof(end), &end, nullptr);
    std::printf("kernel %d, status %d, profiling %d\n", type == CL_COMMAND_NDRANGE_KERNEL ? 1 : 0, status(), profiled);
  }

  std::function<Results(int)> own_launcher() const {
    cl_command_queue queue = clCreateCommandQueue(context_, device_, 0, nullptr);
    cl_kernel kernel = clCreateKernel(program_, name_.c_str(), nullptr);
    return [this, queue, kernel, to = zeros(buffer_bytes)](int amount) {
      enqueue(queue, kernel, to, amount, 0, nullptr, nullptr);
      return read(queue, to);
    };
  }

  Settings settings_;
  cl_device_id device_ = nullptr;
  cl_context context_;
  cl_command_queue queue_;
  cl_program program_ = nullptr;
  cl_kernel kernel_ = nullptr;
  std::string name_;
  std::map<std::string, cl_mem> buffers_;
};

}  // namespace

extern "C" void step(const char* key, const char* value) {
  static OpenclSteps steps;
  steps.step(key, value);
}
