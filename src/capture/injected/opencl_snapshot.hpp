// Saving one OpenCL launch: its source, its arguments, and its buffers before and after.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "capture/injected/recording.hpp"

namespace warpfit::capture {

struct OpenclArgument {
  enum class Kind : std::uint8_t { value, local, memory, shared_virtual_memory };

  Kind kind = Kind::value;
  std::string bytes;  // Of a value.
  std::size_t local_bytes = 0;
  cl_mem memory = nullptr;
};

// What a program that was linked from separately compiled parts no longer tells.
struct OpenclSource {
  std::string text;
  std::string options;
  std::vector<std::pair<std::string, std::string>> headers;  // Names and texts.
};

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

  cl_int enqueue(const cl_icd_dispatch& cl) const {
    return cl.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count, wait_list, event);
  }
};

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

// Makes the launch, and returns what the driver returned. `may_block` is false if the launch could be waiting for an
// event that the program has yet to set. A thread then does the saving.
cl_int record_opencl_launch(const cl_icd_dispatch& cl, std::unique_ptr<Recording> recording, const OpenclLaunch& launch,
                            const std::vector<OpenclArgument>& arguments, OpenclSource source, bool may_block);

}  // namespace warpfit::capture
