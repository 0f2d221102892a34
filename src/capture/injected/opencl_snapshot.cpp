#include "capture/injected/opencl_snapshot.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <stdexcept>
#include <thread>

#include "capture/protocol.hpp"

namespace warpfit::capture {
namespace {

void check_opencl(cl_int code, const char* what) {
  if (code != CL_SUCCESS)
    throw std::runtime_error(std::string(what) + " failed with OpenCL error " + std::to_string(code));
}

std::atomic<int> unset_user_events = 0;

// Reads buffers through a queue of its own, so that the program's queue sees no commands but its own.
class OpenclSnapshot {
 public:
  OpenclSnapshot(std::unique_ptr<Recording> recording, cl_command_queue queue)
      : recording_(std::move(recording)),
        context_(opencl_info<cl_context>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT)),
        device_(opencl_info<cl_device_id>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)) {}
  OpenclSnapshot(const OpenclSnapshot&) = delete;
  OpenclSnapshot& operator=(const OpenclSnapshot&) = delete;

  ~OpenclSnapshot() {
    for (cl_mem buffer : held_) cl.clReleaseMemObject(buffer);
    if (queue_ != nullptr) cl.clReleaseCommandQueue(queue_);
  }

  void describe(const OpenclLaunch& launch, const OpenclKernel& kernel) {
    recording_->attempt([&] {
      describe_code(kernel.program->build_for(device_));
      describe_shape(launch, kernel.observe(launch));
      describe_arguments(kernel.arguments);
      cl_int code = CL_SUCCESS;
      queue_ = cl.clCreateCommandQueue(context_, device_, 0, &code);
      check_opencl(code, "clCreateCommandQueue");
    });
  }

  cl_int launch_and_wait(const OpenclLaunch& launch) {
    recording_->attempt([&] {
      recording_->hold_other_launches();
      if (launch.wait_count > 0) check_opencl(cl.clWaitForEvents(launch.wait_count, launch.wait_list), "earlier work");
      check_opencl(cl.clFinish(launch.queue), "earlier work");
      save_before();
    });
    const cl_int code = launch.enqueue();
    recording_->attempt([&] {
      check_opencl(code, "the launch");
      check_opencl(cl.clFinish(launch.queue), "the kernel");
      recording_->save_changes();
    });
    return code;
  }

  // The queue gets: a marker, the kernel held by `go`, and a barrier held by `saved`. The program's event is the
  // barrier's, so that nothing that waits for the kernel can change a buffer before it is saved.
  static cl_int launch_in_background(std::unique_ptr<OpenclSnapshot> self, const OpenclLaunch& launch) {
    cl_event ready = nullptr;
    cl_event ran = nullptr;
    cl_event go = cl.clCreateUserEvent(self->context_, nullptr);
    cl_event saved = cl.clCreateUserEvent(self->context_, nullptr);
    cl_int code = cl.clEnqueueMarkerWithWaitList(launch.queue, launch.wait_count, launch.wait_list, &ready);
    OpenclLaunch held = launch;
    held.wait_count = 1;
    held.wait_list = &go;
    held.event = &ran;
    if (code == CL_SUCCESS) code = held.enqueue();
    if (code != CL_SUCCESS) {
      self->recording_->attempt([code] { check_opencl(code, "the launch"); });
      return code;
    }
    cl.clEnqueueBarrierWithWaitList(launch.queue, 1, &saved, launch.event);
    cl.clFlush(launch.queue);
    std::thread([self = std::move(self), ready, ran, go, saved]() mutable {
      const cl_int earlier = cl.clWaitForEvents(1, &ready);
      self->recording_->attempt([&] {
        check_opencl(earlier, "earlier work");
        self->save_before();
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
  void describe_code(const OpenclBuild& build) {
    OpenclBuild::Unit whole;
    for (std::size_t i = 0; build.is_linked && i < build.units.size(); ++i) {
      const OpenclBuild::Unit& unit = build.units[i];
      if (!unit.text.empty()) whole.text += unit.text + "\n";
      whole.options += unit.options + " ";
      recording_->add("unit", unit.options);
      recording_->write_file(unit_prefix + std::to_string(i), unit.text);
    }
    if (!build.is_linked && !build.units.empty()) whole = build.units.front();
    recording_->add("options", whole.options);
    recording_->add("folder", build.folder);
    recording_->write_file(source_file, whole.text);
    for (std::size_t i = 0; i < build.headers.size(); ++i) {
      recording_->add("header", build.headers[i].first);
      recording_->write_file(header_prefix + std::to_string(i), build.headers[i].second);
    }
  }

  void describe_shape(const OpenclLaunch& launch, const ObservedLaunch& observed) {
    const auto required = opencl_info<std::array<std::size_t, 3>>(cl.clGetKernelWorkGroupInfo, launch.kernel, device_,
                                                                  CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    const LaunchGeometry& geometry = observed.shape.geometry;
    recording_->add("shape", observed.shape_text());
    recording_->add("dimensions", std::to_string(geometry.dimensions));
    recording_->add("threads", geometry.threads);
    recording_->add("offset", geometry.offset);
    recording_->add("block", geometry.block);
    recording_->add("required_block", {required[0], required[1], required[2]});
  }

  void save_before() {
    recording_->save_before(opencl_info<cl_ulong>(cl.clGetDeviceInfo, device_, CL_DEVICE_GLOBAL_MEM_SIZE));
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
      if (argument.kind == OpenclArgument::Kind::unset) {
        throw std::runtime_error(label + " was not set, or was set through a vendor's extension");
      }
      if (argument.kind == OpenclArgument::Kind::local) recording_->add("local", std::to_string(argument.local_bytes));
      if (argument.kind == OpenclArgument::Kind::value) {
        recording_->add_value_argument(argument.bytes.data(), argument.bytes.size());
      }
      if (argument.kind != OpenclArgument::Kind::memory) continue;

      const OpenclMemory& memory = argument.memory;
      if (!memory.is_buffer)
        throw std::runtime_error(label + " is an image or a pipe, which a problem file cannot hold");
      const std::uint64_t begin = memory.offset;
      const std::uint64_t end = begin + memory.bytes;
      const Span first = {memory.whole, (spans.size() + 1) * address_spacing, begin, end};
      const auto known = std::ranges::find(spans, first.buffer, &Span::buffer);
      Span& span = known != spans.end() ? *known : spans.emplace_back(first);
      span.begin = std::min(span.begin, begin);
      span.end = std::max(span.end, end);
      recording_->add("buffer", std::to_string(span.base + begin));
    }
    for (const Span& span : spans) {
      cl.clRetainMemObject(held_.emplace_back(span.buffer));
      recording_->add_memory(span.base + span.begin, span.end - span.begin, "",
                             [this, span](char* to, std::uint64_t at, std::size_t bytes) {
                               read(span.buffer, span.begin + at, to, bytes);
                             });
    }
  }

  void read(cl_mem buffer, std::size_t offset, char* to, std::size_t bytes) const {
    const auto flags = opencl_info<cl_mem_flags>(cl.clGetMemObjectInfo, buffer, CL_MEM_FLAGS);
    if ((flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0) {
      check_opencl(cl.clEnqueueReadBuffer(queue_, buffer, CL_TRUE, offset, bytes, to, 0, nullptr, nullptr), "a read");
      return;
    }
    // The host may not read this buffer, but it may read a copy.
    cl_int code = CL_SUCCESS;
    cl_mem copy = cl.clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &code);
    check_opencl(code, "clCreateBuffer");
    code = cl.clEnqueueCopyBuffer(queue_, buffer, copy, offset, 0, bytes, 0, nullptr, nullptr);
    if (code == CL_SUCCESS) code = cl.clEnqueueReadBuffer(queue_, copy, CL_TRUE, 0, bytes, to, 0, nullptr, nullptr);
    cl.clReleaseMemObject(copy);
    check_opencl(code, "a read");
  }

  std::unique_ptr<Recording> recording_;
  cl_context context_;
  cl_device_id device_;
  cl_command_queue queue_ = nullptr;
  std::vector<cl_mem> held_;
};

}  // namespace

cl_int record_opencl_launch(std::unique_ptr<Recording> recording, const OpenclLaunch& launch,
                            const OpenclKernel& kernel) {
  auto snapshot = std::make_unique<OpenclSnapshot>(std::move(recording), launch.queue);
  snapshot->describe(launch, kernel);
  const bool may_wait_for_program = unset_user_events > 0;
  return may_wait_for_program ? OpenclSnapshot::launch_in_background(std::move(snapshot), launch)
                              : snapshot->launch_and_wait(launch);
}

void hook_for_recording(cl_icd_dispatch& table) {
  table.clCreateUserEvent = [](cl_context context, cl_int* code) {
    cl_event event = cl.clCreateUserEvent(context, code);
    if (event != nullptr) ++unset_user_events;
    return event;
  };
  table.clSetUserEventStatus = [](cl_event event, cl_int status) {
    const cl_int code = cl.clSetUserEventStatus(event, status);
    if (code == CL_SUCCESS) --unset_user_events;
    return code;
  };
}

}  // namespace warpfit::capture
