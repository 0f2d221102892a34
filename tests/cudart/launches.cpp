// Launches, streams, events and graphs.
#include <chrono>
#include <cstdio>

#include "device/launch_limits.hpp"
#include "tests/cudart/program.hpp"

struct CUevent_st {
  std::chrono::steady_clock::time_point passed;
};

struct CUgraphExec_st : CUgraph_st {};

namespace warpfit::cudart {
namespace {

struct CallConfiguration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

// A launch's arguments may themselves launch.
thread_local std::vector<CallConfiguration> call_configurations;

Kernel* kernel_of(const void* stub) {
  const auto found = program().entities.find(stub);
  return found == program().entities.end() ? nullptr : &module_of(*found->second.binary).kernel(found->second.name);
}

// As on a GPU, a fault is not the launch's error but that of every later wait.
cudaError_t run_kernel(Kernel& kernel, const LaunchShape& shape, const std::vector<std::string>& values) {
  if (program().fault != cudaSuccess) return program().fault;
  std::vector<Argument> arguments;
  arguments.reserve(values.size());
  for (const std::string& value : values) arguments.push_back({Argument::Kind::value, value.data(), value.size()});
  try {
    program().stream->launch(kernel, shape, arguments);
    program().stream->synchronize();
  } catch (const DeviceError& error) {
    std::fprintf(stderr, "stand-in CUDA runtime: %s\n", error.what());
    if (error.kind() == DeviceError::Kind::refused) return cudaErrorLaunchOutOfResources;
    program().fault = cudaErrorIllegalAddress;
  }
  return cudaSuccess;
}

cudaError_t launch_kernel(const void* stub, const CallConfiguration& call, void** arguments, bool cooperative) {
  return guarded([&] {
    Kernel* kernel = kernel_of(stub);
    if (kernel == nullptr) return cudaErrorInvalidDeviceFunction;
    const LaunchShape shape = {{call.grid.x, call.grid.y, call.grid.z},
                               {call.block.x, call.block.y, call.block.z},
                               static_cast<std::int64_t>(call.shared_bytes),
                               cooperative};
    return launch_in_stream(*kernel, shape, arguments, call.stream);
  });
}

cudaError_t wait_for_device() {
  return guarded([] { return program().fault; });
}

template <class T>
cudaError_t give(T* to, T value) {
  *to = value;
  return cudaSuccess;
}

template <class T>
cudaError_t destroy(T* object) {
  delete object;
  return cudaSuccess;
}

}  // namespace

cudaError_t launch_in_stream(Kernel& kernel, const LaunchShape& shape, void** arguments, cudaStream_t stream) {
  if (over_limit(shape, nullptr, program().device->info())) return cudaErrorInvalidConfiguration;
  std::vector<std::string> values;
  const std::vector<ParameterInfo> parameters = kernel.parameters().value();
  values.reserve(parameters.size());
  for (const ParameterInfo& parameter : parameters)
    values.emplace_back(static_cast<const char*>(*arguments++), parameter.size);
  return in_stream(stream, [&kernel, shape, values] { return run_kernel(kernel, shape, values); });
}

extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream) {
  call_configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes, cudaStream_t* stream) {
  const CallConfiguration call = call_configurations.back();
  call_configurations.pop_back();
  std::tie(*grid, *block, *shared_bytes, *stream) = std::tie(call.grid, call.block, call.shared_bytes, call.stream);
  return cudaSuccess;
}

// A handle differs from its stub, as it does in the real runtime.
cudaError_t __cudaGetKernel(cudaKernel_t* handle, const void* stub) {
  return guarded([=] {
    const auto found = program().entities.find(stub);
    if (found == program().entities.end()) return cudaErrorInvalidDeviceFunction;
    program().entities[&found->second] = found->second;
    return give(handle, reinterpret_cast<cudaKernel_t>(&found->second));
  });
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                             cudaStream_t stream) {
  return launch_kernel(stub, {grid, block, shared_bytes, stream}, arguments, false);
}

cudaError_t cudaLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                                        std::size_t shared_bytes, cudaStream_t stream) {
  return launch_kernel(stub, {grid, block, shared_bytes, stream}, arguments, true);
}

// Unlike CUDA's, it takes the shared memory in 32 bits.
cudaError_t hipLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** arguments, unsigned shared_bytes,
                                       cudaStream_t stream) {
  return cudaLaunchCooperativeKernel(stub, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** arguments) {
  bool cooperative = false;
  for (const cudaLaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
    cooperative |= attribute.id == cudaLaunchAttributeCooperative && attribute.val.cooperative != 0;
  }
  return launch_kernel(stub, {config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream}, arguments,
                       cooperative);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return in_stream(stream, [=] {
    function(data);
    return cudaSuccess;
  });
}

// The offset assumes that each parameter is aligned to its size, up to 8 bytes.
cudaError_t cudaFuncGetParamInfo(const void* stub, std::size_t index, std::size_t* offset, std::size_t* bytes) {
  return guarded([=] {
    const Kernel* kernel = kernel_of(stub);
    if (kernel == nullptr) return cudaErrorInvalidDeviceFunction;
    const std::vector<ParameterInfo> parameters = kernel->parameters().value();
    if (index >= parameters.size()) return cudaErrorInvalidValue;
    *offset = *bytes = 0;
    for (const ParameterInfo& parameter : std::span(parameters).first(index + 1)) {
      const std::size_t alignment = std::min<std::size_t>(8, parameter.size & -parameter.size);
      *offset = (*offset + *bytes + alignment - 1) / alignment * alignment;
      *bytes = parameter.size;
    }
    return cudaSuccess;
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* stub) {
  return guarded([=] {
    *attributes = {};
    attributes->maxThreadsPerBlock = 1024;
    attributes->ptxVersion = attributes->binaryVersion = 80;
    return kernel_of(stub) != nullptr ? cudaSuccess : cudaErrorInvalidDeviceFunction;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return guarded([] {
    for (CUgraph_st* graph : program().graphs_being_recorded) graph->is_spoiled = true;
    return program().graphs_being_recorded.empty() ? program().fault : cudaErrorStreamCaptureUnsupported;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t) { return wait_for_device(); }
cudaError_t cudaStreamQuery(cudaStream_t) { return wait_for_device(); }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return cudaSuccess; }
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return give(stream, new CUstream_st); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) { return cudaStreamCreate(stream); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned, int) { return cudaStreamCreate(stream); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }

cudaError_t cudaEventCreate(cudaEvent_t* event) { return give(event, new CUevent_st); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return cudaEventCreate(event); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }
cudaError_t cudaEventQuery(cudaEvent_t) { return wait_for_device(); }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return wait_for_device(); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return in_stream(stream, [event] {
    return give(&event->passed, std::chrono::steady_clock::now() + program().time_spent_loading);
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t stop) {
  return give(ms, std::chrono::duration<float, std::milli>(stop->passed - start->passed).count());
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  return guarded([stream] {
    if (created_stream(stream) == nullptr) return cudaErrorStreamCaptureUnsupported;
    stream->graph = std::make_unique<CUgraph_st>();
    program().graphs_being_recorded.insert(stream->graph.get());
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return guarded([=] {
    *graph = stream->graph.release();
    if (program().graphs_being_recorded.erase(*graph) == 0) return cudaErrorIllegalState;
    return (*graph)->is_spoiled ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  const bool records = created_stream(stream) != nullptr && stream->graph;
  return give(status, records ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode present = cudaStreamCaptureModeGlobal;
  std::swap(*mode, present);
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* made, cudaGraph_t graph, unsigned long long) {
  return give(made, new CUgraphExec_st{*graph});
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  cudaError_t code = cudaSuccess;
  for (const auto& step : graph->steps) code = code != cudaSuccess ? code : in_stream(stream, step);
  return code;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) { return destroy(graph); }

CUDART_ALIAS(cudaGetKernel, __cudaGetKernel)
CUDART_ALIAS(__cudaLaunchKernel, cudaLaunchKernel)
CUDART_ALIAS(cudaGraphInstantiateWithFlags, cudaGraphInstantiate)

// For `--default-stream per-thread`.
CUDART_ALIAS(__cudaLaunchKernel_ptsz, cudaLaunchKernel)
CUDART_ALIAS(cudaLaunchKernel_ptsz, cudaLaunchKernel)
CUDART_ALIAS(cudaLaunchKernelExC_ptsz, cudaLaunchKernelExC)
CUDART_ALIAS(cudaLaunchCooperativeKernel_ptsz, cudaLaunchCooperativeKernel)
CUDART_ALIAS(cudaStreamSynchronize_ptsz, cudaStreamSynchronize)
CUDART_ALIAS(cudaStreamQuery_ptsz, cudaStreamQuery)
CUDART_ALIAS(cudaStreamWaitEvent_ptsz, cudaStreamWaitEvent)
CUDART_ALIAS(cudaEventRecord_ptsz, cudaEventRecord)

CUDART_ALIAS(__hipPushCallConfiguration, __cudaPushCallConfiguration)
CUDART_ALIAS(__hipPopCallConfiguration, __cudaPopCallConfiguration)
CUDART_ALIAS(hipLaunchKernel, cudaLaunchKernel)
CUDART_ALIAS(hipLaunchKernelExC, cudaLaunchKernelExC)
CUDART_ALIAS(hipLaunchCooperativeKernel_spt, hipLaunchCooperativeKernel)
CUDART_ALIAS(hipFuncGetAttributes, cudaFuncGetAttributes)
CUDART_ALIAS(hipStreamCreate, cudaStreamCreate)
CUDART_ALIAS(hipStreamBeginCapture, cudaStreamBeginCapture)
CUDART_ALIAS(hipStreamEndCapture, cudaStreamEndCapture)
CUDART_ALIAS(hipDeviceSynchronize, cudaDeviceSynchronize)
CUDART_ALIAS(hipStreamIsCapturing, cudaStreamIsCapturing)
CUDART_ALIAS(hipEventCreate, cudaEventCreate)
CUDART_ALIAS(hipEventRecord, cudaEventRecord)
CUDART_ALIAS(hipEventQuery, cudaEventQuery)
CUDART_ALIAS(hipEventElapsedTime, cudaEventElapsedTime)
}

}  // namespace warpfit::cudart
