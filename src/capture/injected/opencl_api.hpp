// The OpenCL functions behind our layer.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <memory>
#include <string>
#include <type_traits>

#include "capture/injected/observed_launch.hpp"

namespace warpfit::capture {

// The next layer, or the loader's own table. It is set once, before any hook can run.
inline cl_icd_dispatch cl;

// The answer of a clGet...Info function, or zero.
template <class T, class Function, class... Arguments>
T opencl_info(Function function, Arguments... arguments) {
  T value{};
  function(arguments..., sizeof(T), static_cast<void*>(&value), nullptr);
  return value;
}

template <class Function, class... Arguments>
std::string opencl_text(Function function, Arguments... arguments) {
  std::size_t bytes = 0;
  function(arguments..., 0, nullptr, &bytes);
  std::string text(bytes, '\0');
  function(arguments..., bytes, text.data(), nullptr);
  return text.c_str();
}

struct OpenclRelease {
  void operator()(cl_program program) const { cl.clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { cl.clReleaseKernel(kernel); }
};

template <class Handle>
using OpenclOwned = std::unique_ptr<std::remove_pointer_t<Handle>, OpenclRelease>;

// The arguments of clEnqueueNDRangeKernel.
struct OpenclLaunch {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_uint dimensions;
  const std::size_t* offset;
  const std::size_t* global;
  const std::size_t* local;
  cl_uint wait_count;
  const cl_event* wait_list;
  cl_event* event;

  cl_int enqueue() const {
    return cl.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count, wait_list, event);
  }

  // Otherwise the driver refuses it, and its arrays cannot be read.
  bool has_valid_range() const { return dimensions >= 1 && dimensions <= 3 && global != nullptr; }

  LaunchGeometry geometry() const {
    LaunchGeometry geometry = {.dimensions = dimensions};
    if (local != nullptr) geometry.block = {1, 1, 1};
    for (cl_uint axis = 0; axis < dimensions; ++axis) {
      geometry.threads[axis] = global[axis];
      if (local != nullptr) geometry.block[axis] = local[axis];
      if (offset != nullptr) geometry.offset[axis] = offset[axis];
    }
    return geometry;
  }
};

}  // namespace warpfit::capture
