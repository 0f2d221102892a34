#include "backends/gpu/dialect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/embedded.hpp"
#include "core/text.hpp"
#include "source/prelude.hpp"

namespace warpfit {
std::span<const EmbeddedFile> gpu_dialect_headers();
}

namespace warpfit::gpu {
namespace {

std::string include(std::string_view name) { return fmt::format("#include <{}>\n", name); }

void add(std::vector<SourceFile>& headers, std::string_view names, const std::string& text) {
  for (std::string& name : split(names, ' ')) headers.push_back({std::move(name), text});
}

bool is_run_time(Dialect dialect) { return dialect == Dialect::nvrtc || dialect == Dialect::hiprtc; }

// One vendor's names for the other's runtime, so that a whole program's host code parses. It is never run.
std::string runtime_names(std::string_view from, std::string_view to) {
  constexpr std::string_view names =
      "Error_t Success GetErrorString GetErrorName GetLastError PeekAtLastError Malloc MallocManaged MallocPitch "
      "MallocAsync Free FreeAsync Memset MemsetAsync Memcpy MemcpyAsync Memcpy2D MemcpyToSymbol MemcpyFromSymbol "
      "MemcpyKind MemcpyHostToHost MemcpyHostToDevice MemcpyDeviceToHost MemcpyDeviceToDevice MemcpyDefault MemGetInfo "
      "HostRegister HostUnregister DeviceSynchronize DeviceReset SetDevice GetDevice GetDeviceCount "
      "GetDeviceProperties DeviceGetAttribute Stream_t StreamCreate StreamCreateWithFlags StreamNonBlocking "
      "StreamDefault StreamDestroy StreamSynchronize StreamWaitEvent Event_t EventCreate EventCreateWithFlags "
      "EventRecord EventSynchronize EventElapsedTime EventDestroy OccupancyMaxActiveBlocksPerMultiprocessor";
  std::string text;
  for (const std::string& name : split(names, ' '))
    text += fmt::format("#ifndef {0}{2}\n#define {0}{2} {1}{2}\n#endif\n", from, to, name);
  return text;
}

std::vector<SourceFile> stand_ins(Dialect dialect) {
  std::vector<SourceFile> headers;
  if (is_run_time(dialect)) {
    add(headers, "stdint.h cstdint inttypes.h cinttypes", include("warpfit_stdint.h"));
    add(headers, "math.h cmath stdlib.h cstdlib", include("warpfit_cmath.h"));
    add(headers, "algorithm", include("warpfit_algorithm.h"));
    add(headers,
        "stddef.h cstddef limits.h climits float.h cfloat stdio.h cstdio string.h cstring assert.h cassert cuda.h",
        "\n");
  }
  if (dialect == Dialect::nvrtc) {
    for (const std::string name : {"type_traits", "limits", "utility", "array", "tuple"}) {
      add(headers, name, include("cuda/std/" + name) + "namespace std { using namespace ::cuda::std; }\n");
    }
  }
  if (dialect == Dialect::hiprtc) {
    add(headers, "type_traits limits utility", include("warpfit_type_traits.h"));
    add(headers, "math_constants.h", include("warpfit_math_constants.h"));
    add(headers, "hip/hip_runtime.h", include("warpfit_stdint.h") + include("warpfit_hip_names.h"));
    // hiprtc has all of these built in, and a second copy from disk would clash.
    add(headers,
        "cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h vector_types.h vector_functions.h "
        "cuda_fp16.h hip/hip_fp16.h hip/hip_vector_types.h",
        "\n");
  } else if (dialect == Dialect::hipcc) {
    add(headers, "math_constants.h", include("warpfit_math_constants.h"));
    add(headers, "cuda_fp16.h", include("hip/hip_fp16.h"));
    add(headers,
        "cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h vector_types.h vector_functions.h", "\n");
  } else {
    const std::string host_side = dialect == Dialect::nvcc ? runtime_names("hip", "cuda") : "";
    add(headers, "hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_vector_types.h",
        include("stdint.h") + include("warpfit_hip_on_cuda.h") + host_side);
    add(headers, "hip/hip_fp16.h", include("cuda_fp16.h"));
  }
  return headers;
}

bool has_own(const Program& program, const std::string& header) {
  const std::filesystem::path source(program.source.name);
  std::error_code ignored;
  return std::ranges::any_of(program.headers, [&](const SourceFile& own) { return own.name == header; }) ||
         (source.is_absolute() && std::filesystem::is_regular_file(source.parent_path() / header, ignored));
}

// A source that never asks for the warp's width was written for 32 lanes.
bool asks_for_warp_size(const Program& program) {
  const auto asks = [](const SourceFile& file) {
    return mentions(file.text, "warpSize") || mentions(file.text, "WARPFIT_WARP_SIZE");
  };
  return asks(program.source) || std::ranges::any_of(program.headers, asks);
}

// On the command line, -DT=4 would also reach the header that each of these compilers reads first, and break it.
std::string macro_lines(const Program& program) {
  std::string lines;
  for (const CompilerOptions::Macro& macro : CompilerOptions::of(program).macros) {
    if (!steers_system_headers(macro.name)) lines += macro.directive();
  }
  return lines;
}

}  // namespace

Sources sources_for(const Program& program, Dialect dialect) {
  Sources sources{.headers = program.headers};
  for (const EmbeddedFile& file : gpu_dialect_headers()) {
    sources.headers.push_back({std::string(file.name), std::string(file.text)});
  }
  for (SourceFile& header : stand_ins(dialect)) {
    if (!has_own(program, header.name)) sources.headers.push_back(std::move(header));
  }
  if (is_run_time(dialect)) sources.text = include("warpfit_basics.h");
  if (dialect == Dialect::hipcc) {
    sources.text = include("hip/hip_runtime.h") + runtime_names("cuda", "hip") +
                   "#define cudaDeviceProp hipDeviceProp_t\n#define cudaMallocHost hipHostMalloc\n"
                   "#define cudaFreeHost hipHostFree\n";
  }
  if (dialect == Dialect::hiprtc || dialect == Dialect::hipcc) {
    sources.text +=
        fmt::format("#define WARPFIT_MASK_LANES {}\n", asks_for_warp_size(program) ? "WARPFIT_WARP_SIZE" : "32");
    sources.text += include("warpfit_cuda_on_hip.h");
  }
  // Variables are found by their addresses, and a managed one's is no constant. No host code runs that could share it.
  if (!program.symbols.empty()) sources.text += "#undef __managed__\n#define __managed__ __device__\n";
  sources.text += macro_lines(program);
  sources.program_start = sources.text.size();
  sources.text += full_text(program);
  return sources;
}

std::vector<std::string> common_arguments(const Program& program, const CompilerOptions& options) {
  std::vector<std::string> arguments = {"-std=" + options.standard};
  if (options.no_warnings) arguments.emplace_back("-w");
  for (const CompilerOptions::Macro& macro : options.macros) {
    if (steers_system_headers(macro.name)) arguments.push_back(macro.option());
  }
  for (const std::string& folder : include_folders(program)) arguments.push_back("-I" + folder);
  return arguments;
}

std::vector<std::string> address_variables(const Program& program) {
  std::vector<std::string> variables(program.kernels.size() + program.symbols.size());
  for (std::size_t i = 0; i < variables.size(); ++i) variables[i] = fmt::format("warpfit_address_{}", i);
  return variables;
}

std::string address_table(const Program& program) {
  const std::vector<std::string> variables = address_variables(program);
  auto variable = variables.begin();
  std::string table = "#line 1 \"the problem's kernel names\"\n";
  for (const auto* names : {&program.kernels, &program.symbols}) {
    for (const std::string& name : *names) {
      table += fmt::format("extern \"C\" {{ __device__ const void* {} = (const void*)&{}; }}\n", *variable++, name);
    }
  }
  return table;
}

CompileResult not_a_kernel(const std::string& name) {
  return {Status::compile_error, "error: " + name + " is not a __global__ function"};
}

void name_entries(const Program& program, const std::vector<std::string>& lowered, Binary& binary) {
  std::size_t index = 0;
  for (const std::string& name : program.kernels)
    binary.kernels.push_back({.name = name, .lowered = lowered.at(index++)});
  for (const std::string& name : program.symbols) binary.symbols.emplace_back(name, lowered.at(index++));
}

}  // namespace warpfit::gpu
