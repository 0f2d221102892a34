#include "capture/injected/opencl_snapshot.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include "capture/protocol.hpp"

namespace warpfit::capture {
namespace {

void check_opencl(cl_int code, const char* what) {
  if (code != CL_SUCCESS)
    throw std::runtime_error(std::string(what) + " failed with OpenCL error " + std::to_string(code));
}

std::array<std::uint64_t, 3> extents(const std::size_t* values, cl_uint dimensions, std::uint64_t otherwise) {
  std::array<std::uint64_t, 3> result = {otherwise, otherwise, otherwise};
  if (values != nullptr) std::copy_n(values, std::min(dimensions, 3U), result.begin());
  return result;
}

// Reads buffers through a queue of its own, so that the program's queue sees no commands but its own.
class OpenclSnapshot {
 public:
  OpenclSnapshot(const cl_icd_dispatch& cl, std::unique_ptr<Recording> recording, cl_command_queue queue)
      : cl_(cl),
        recording_(std::move(recording)),
        context_(opencl_info<cl_context>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT)),
        device_(opencl_info<cl_device_id>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)) {}
  OpenclSnapshot(const OpenclSnapshot&) = delete;
  OpenclSnapshot& operator=(const OpenclSnapshot&) = delete;

  ~OpenclSnapshot() {
    for (cl_mem buffer : held_) cl_.clReleaseMemObject(buffer);
    if (queue_ != nullptr) cl_.clReleaseCommandQueue(queue_);
  }

  void describe(const OpenclLaunch& launch, const std::vector<OpenclArgument>& arguments, OpenclSource source) {
    recording_->attempt([&] {
      describe_code(launch.kernel, source);
      describe_shape(launch);
      describe_arguments(arguments);
      cl_int code = CL_SUCCESS;
      queue_ = cl_.clCreateCommandQueue(context_, device_, 0, &code);
      check_opencl(code, "clCreateCommandQueue");
    });
  }

  cl_int launch_and_wait(const OpenclLaunch& launch) {
    recording_->attempt([&] {
      recording_->hold_other_launches();
      if (launch.wait_count > 0) check_opencl(cl_.clWaitForEvents(launch.wait_count, launch.wait_list), "earlier work");
      check_opencl(cl_.clFinish(launch.queue), "earlier work");
      recording_->save_before();
    });
    const cl_int code = launch.enqueue(cl_);
    recording_->attempt([&] {
      check_opencl(code, "the launch");
      check_opencl(cl_.clFinish(launch.queue), "the kernel");
      recording_->save_changes();
    });
    return code;
  }

  // The queue gets: a marker, the kernel held by `go`, and a barrier held by `saved`. The program's event is the
  // barrier's, so that nothing that waits for the kernel can change a buffer before it is saved.
  static cl_int launch_in_background(std::unique_ptr<OpenclSnapshot> self, const OpenclLaunch& launch) {
    const cl_icd_dispatch& cl = self->cl_;
    cl_event ready = nullptr;
    cl_event ran = nullptr;
    cl_event go = cl.clCreateUserEvent(self->context_, nullptr);
    cl_event saved = cl.clCreateUserEvent(self->context_, nullptr);
    cl_int code = cl.clEnqueueMarkerWithWaitList(launch.queue, launch.wait_count, launch.wait_list, &ready);
    OpenclLaunch held = launch;
    held.wait_count = 1;
    held.wait_list = &go;
    held.event = &ran;
    if (code == CL_SUCCESS) code = held.enqueue(cl);
    if (code != CL_SUCCESS) {
      self->recording_->attempt([code] { check_opencl(code, "the launch"); });
      return code;
    }
    cl.clEnqueueBarrierWithWaitList(launch.queue, 1, &saved, launch.event);
    cl.clFlush(launch.queue);
    std::thread([self = std::move(self), &cl, ready, ran, go, saved]() mutable {
      const cl_int earlier = cl.clWaitForEvents(1, &ready);
      self->recording_->attempt([&] {
        check_opencl(earlier, "earlier work");
        self->recording_->save_before();
      });
      cl.clSetUserEventStatus(go, earlier == CL_SUCCESS ? CL_COMPLETE : earlier);
      const cl_int outcome = cl.clWaitForEvents(1, &ran);
      self->recording_->attempt([&] {
        check_opencl(outcome, "the kernel");
        self->recording_->save_changes();
      });
      self.reset();
      cl.clSetUserEventStatus(saved, outcome == CL_SUCCESS ? CL_COMPLETE : outcome);
      for (cl_event event : {ready, ran, go, saved}) cl.clReleaseEvent(event);
    }).detach();
    return CL_SUCCESS;
  }

 private:
  void describe_code(cl_kernel kernel, OpenclSource& source) {
    auto* program = opencl_info<cl_program>(cl_.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    if (source.text.empty()) {
      source.text = opencl_text(cl_.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
      source.options = opencl_text(cl_.clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_OPTIONS);
    }
    std::array<char, PATH_MAX> folder{};
    recording_->add("api", "opencl");
    recording_->add("kernel", opencl_text(cl_.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME));
    recording_->add("device", opencl_text(cl_.clGetDeviceInfo, device_, CL_DEVICE_NAME));
    recording_->add("options", source.options);
    recording_->add("folder", getcwd(folder.data(), folder.size()) != nullptr ? folder.data() : "");
    recording_->write_file(source_file, source.text);
    for (std::size_t i = 0; i < source.headers.size(); ++i) {
      recording_->add("header", source.headers[i].first);
      recording_->write_file("header-" + std::to_string(i), source.headers[i].second);
    }
  }

  void describe_shape(const OpenclLaunch& launch) {
    const auto required = opencl_info<std::array<std::size_t, 3>>(cl_.clGetKernelWorkGroupInfo, launch.kernel, device_,
                                                                  CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    recording_->add("dimensions", std::to_string(launch.dimensions));
    recording_->add("threads", extents(launch.global, launch.dimensions, 1));
    recording_->add("offset", extents(launch.offset, launch.dimensions, 0));
    recording_->add("block", extents(launch.local, launch.dimensions, launch.local != nullptr ? 1 : 0));
    recording_->add("required_block", extents(required.data(), 3, 0));
  }

  // Buffers have no addresses, so each is given one. A sub-buffer lies inside its parent, of which only the span that
  // the arguments reach is saved.
  void describe_arguments(const std::vector<OpenclArgument>& arguments) {
    constexpr std::uint64_t address_spacing = std::uint64_t{1} << 44U;
    struct Span {
      cl_mem buffer;
      std::uint64_t base;
      std::uint64_t begin;
      std::uint64_t end;
    };
    // These follow the order of the arguments, as the problem's buffers will. The handles differ from run to run.
    std::vector<Span> spans;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const OpenclArgument& argument = arguments[i];
      const std::string label = "argument " + std::to_string(i + 1);
      if (argument.kind == OpenclArgument::Kind::shared_virtual_memory) {
        throw std::runtime_error(label + " is shared virtual memory, which a problem file cannot hold");
      }
      if (argument.kind == OpenclArgument::Kind::local) recording_->add("local", std::to_string(argument.local_bytes));
      if (argument.kind == OpenclArgument::Kind::value) {
        recording_->add_value_argument(argument.bytes.data(), argument.bytes.size());
      }
      if (argument.kind != OpenclArgument::Kind::memory) continue;

      cl_mem buffer = argument.memory;
      if (opencl_info<cl_mem_object_type>(cl_.clGetMemObjectInfo, buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
        throw std::runtime_error(label + " is an image or a pipe, which a problem file cannot hold");
      }
      auto* parent = opencl_info<cl_mem>(cl_.clGetMemObjectInfo, buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
      const std::uint64_t begin = opencl_info<std::size_t>(cl_.clGetMemObjectInfo, buffer, CL_MEM_OFFSET);
      const std::uint64_t end = begin + opencl_info<std::size_t>(cl_.clGetMemObjectInfo, buffer, CL_MEM_SIZE);
      const Span first = {parent != nullptr ? parent : buffer, (spans.size() + 1) * address_spacing, begin, end};
      const auto known = std::ranges::find(spans, first.buffer, &Span::buffer);
      Span& span = known != spans.end() ? *known : spans.emplace_back(first);
      span.begin = std::min(span.begin, begin);
      span.end = std::max(span.end, end);
      recording_->add("buffer", std::to_string(span.base + begin));
    }
    for (const Span& span : spans) {
      cl_.clRetainMemObject(held_.emplace_back(span.buffer));
      recording_->add_memory(span.base + span.begin, span.end - span.begin, "",
                             [this, span](char* to, std::uint64_t at, std::size_t bytes) {
                               read(span.buffer, span.begin + at, to, bytes);
                             });
    }
  }

  void read(cl_mem buffer, std::size_t offset, char* to, std::size_t bytes) const {
    const auto flags = opencl_info<cl_mem_flags>(cl_.clGetMemObjectInfo, buffer, CL_MEM_FLAGS);
    if ((flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0) {
      check_opencl(cl_.clEnqueueReadBuffer(queue_, buffer, CL_TRUE, offset, bytes, to, 0, nullptr, nullptr), "a read");
      return;
    }
    // The host may not read this buffer, but it may read a copy.
    cl_int code = CL_SUCCESS;
    cl_mem copy = cl_.clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &code);
    check_opencl(code, "clCreateBuffer");
    code = cl_.clEnqueueCopyBuffer(queue_, buffer, copy, offset, 0, bytes, 0, nullptr, nullptr);
    if (code == CL_SUCCESS) code = cl_.clEnqueueReadBuffer(queue_, copy, CL_TRUE, 0, bytes, to, 0, nullptr, nullptr);
    cl_.clReleaseMemObject(copy);
    check_opencl(code, "a read");
  }

  const cl_icd_dispatch& cl_;
  std::unique_ptr<Recording> recording_;
  cl_context context_;
  cl_device_id device_;
  cl_command_queue queue_ = nullptr;
  std::vector<cl_mem> held_;
};

}  // namespace

cl_int record_opencl_launch(const cl_icd_dispatch& cl, std::unique_ptr<Recording> recording, const OpenclLaunch& launch,
                            const std::vector<OpenclArgument>& arguments, OpenclSource source, bool may_block) {
  auto snapshot = std::make_unique<OpenclSnapshot>(cl, std::move(recording), launch.queue);
  snapshot->describe(launch, arguments, std::move(source));
  return may_block ? snapshot->launch_and_wait(launch)
                   : OpenclSnapshot::launch_in_background(std::move(snapshot), launch);
}

}  // namespace warpfit::capture
