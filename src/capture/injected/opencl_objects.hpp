// The program's OpenCL programs, kernels and buffers, with what the driver will not tell about them later.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "capture/injected/opencl_api.hpp"
#include "capture/injected/opencl_build.hpp"
#include "capture/injected/watched_kernel.hpp"

namespace warpfit::capture {

struct OpenclMemory {
  cl_mem handle = nullptr;
  std::uint64_t serial = 0;  // Drivers give a released handle out again, but this number is never repeated.
  bool is_buffer = false;    // Not an image or a pipe.
  cl_mem whole = nullptr;    // The buffer that a sub-buffer is part of, and otherwise `handle`.
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

struct OpenclArgument {
  enum class Kind : std::uint8_t { unset, value, local, memory, shared_virtual_memory };

  Kind kind = Kind::unset;
  std::string bytes;  // As the program gave them. For local memory there are none.
  std::size_t local_bytes = 0;
  OpenclMemory memory;
};

struct OpenclProgram {
  std::mutex mutex;  // For all that follows.
  std::string binary_digest;
  std::map<cl_device_id, OpenclBuild> builds;  // The null device stands for all that have no entry.
  // By device and BundleRow::image. Null where the driver refused it. They go with the program and its last kernel, so
  // that nothing of ours keeps a context alive.
  std::map<std::pair<cl_device_id, std::string_view>, OpenclOwned<cl_program>> variants;

  // By device and name, for programs that make a new kernel for each launch.
  std::map<std::pair<cl_device_id, std::string>, WatchedKernel*> watched;

  // These two take the mutex themselves.
  OpenclBuild build_for(cl_device_id device);
  WatchedKernel& watched_on(cl_device_id device, const std::string& name);
};

// OpenCL lets several threads launch a kernel at once, but none may set an argument meanwhile.
struct OpenclKernel {
  // A kernel of ours that is launched in this one's place.
  struct Variant {
    OpenclOwned<cl_kernel> kernel;  // Null if it could not be made, for the reason in `failure`.
    LaunchOutcome failure = LaunchOutcome::not_loaded;
    std::vector<OpenclArgument> arguments;  // As they were last set.
  };

  std::string name;
  cl_program program_handle = nullptr;
  std::shared_ptr<OpenclProgram> program;
  std::vector<OpenclArgument> arguments;
  bool has_execution_info = false;  // clSetKernelExecInfo was called.

  std::mutex mutex;  // For all that follows.
  std::map<cl_device_id, WatchedKernel*> watched;
  std::map<std::pair<cl_device_id, const Winner*>, Variant> variants;

  // It takes the mutex itself.
  WatchedKernel& watched_on(cl_device_id device);
  ObservedLaunch observe(const OpenclLaunch& launch) const;
};

// Null for a handle that is no kernel. The program holds a reference for as long as it uses the kernel.
OpenclKernel* find_kernel(cl_kernel kernel);

void hook_objects(cl_icd_dispatch& table);

}  // namespace warpfit::capture
