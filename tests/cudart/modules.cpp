// Modules that are loaded while the program runs: through HIP's functions, or through the CUDA driver's, which the
// runtime hands out.
#include <elf.h>

#include <cstring>

#include "backends/cpu/ptx/route/compiler.hpp"
#include "core/text.hpp"
#include "system/process.hpp"
#include "tests/cudart/program.hpp"
#include "tests/stand_in/cubin.hpp"
#include "tests/stand_in/machine.hpp"
#include "tests/stand_in/twin.hpp"

namespace warpfit::cudart {
namespace {

struct LoadedImage {
  std::unique_ptr<Module> module;
  std::map<std::string, std::string> twin_names;  // By lowered name, where the twin has another.
  std::uint64_t context = program().context;

  std::string name_in_module(const std::string& lowered) const {
    return twin_names.contains(lowered) ? twin_names.at(lowered) : lowered;
  }
};

struct LoadedFunction {
  Kernel* kernel;
  std::uint64_t context;
};

// As the stand-in drivers describe their first device.
DeviceInfo device_with_architecture(const char* usual) {
  DeviceInfo device;
  device.identity.arch = split(environment_variable("STAND_IN_DEVICES").value_or(usual), ',').front();
  return device;
}

// The cpu device numbers the kernels and variables of an image that the host's compiler built.
Binary host_binary(const Elf64_Ehdr& header) {
  Binary binary = {{reinterpret_cast<const char*>(&header), header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr)}};
  const auto numbered_names = [&binary](const std::string& prefix) {
    std::vector<std::string> names;
    while (binary.image.find(prefix + std::to_string(names.size())) != std::string::npos) {
      names.push_back(prefix + std::to_string(names.size()));
    }
    return names;
  };
  for (const std::string& name : numbered_names("warpfit_kernel_")) binary.kernels.push_back({name, name});
  for (const std::string& name : numbered_names("warpfit_symbol_")) binary.symbols.emplace_back(name, name);
  return binary;
}

// It takes what any device of these tests was tuned with: PTX, a stand-in compiler's image, or the cpu device's.
LoadedImage load_image(const void* image) {
  const auto& header = *static_cast<const Elf64_Ehdr*>(image);
  const bool is_elf = std::strncmp(static_cast<const char*>(image), ELFMAG, SELFMAG) == 0;
  // The cpu device marks its own PTX, which is for whichever architecture it emulates.
  const std::string_view text = static_cast<const char*>(image);
  if (text.starts_with(cpu::checks_exits_mark)) return {program().device->load({.image = std::string(text)})};
  if (!is_elf || header.e_machine == EM_CUDA) {
    return {program().device->load({.image = stand_in::ptx_of(image, device_with_architecture("sm_86"))})};
  }
  if (header.e_machine != EM_AMDGPU) return {program().device->load(host_binary(header))};

  const stand_in::Twin twin = stand_in::twin_of(image, device_with_architecture("gfx90a"));
  LoadedImage loaded = {program().device->load(stand_in::build(twin, *program().backend))};
  auto lowered = twin.lowered.begin();
  for (const auto* names : {&twin.program.kernels, &twin.program.symbols}) {
    for (const std::string& name : *names) loaded.twin_names[*lowered++] = name;
  }
  return loaded;
}

// HIP keeps a failure as the last error.
cudaError_t hip_call(const std::function<cudaError_t()>& body) {
  return guarded([&] {
    try {
      return body();
    } catch (const stand_in::Failure& failure) {
      return static_cast<cudaError_t>(failure.code);
    } catch (const DeviceError&) {
      return cudaErrorSymbolNotFound;
    }
  });
}

// The driver knows nothing of the runtime's last error.
template <auto Function, class... Arguments>
cudaError_t in_driver(Arguments... arguments) {
  const cudaError_t programs_error = last_error();
  const cudaError_t code = Function(arguments...);
  last_error() = programs_error;
  return code;
}

template <auto Function, class... Arguments>
void* driver_twin(cudaError_t (*)(Arguments...)) {
  return reinterpret_cast<void*>(in_driver<Function, Arguments...>);
}

cudaError_t get_context_id(void* /*context*/, unsigned long long* id) {
  *id = program().context;
  return cudaSuccess;
}

cudaError_t set_function_attribute(void* /*function*/, int /*attribute*/, int /*value*/) { return cudaSuccess; }

}  // namespace

extern "C" {

cudaError_t hipModuleLoadData(void** module, const void* image) {
  return hip_call([=] {
    *module = new LoadedImage(load_image(image));
    return cudaSuccess;
  });
}

cudaError_t hipModuleGetFunction(void** function, void* module, const char* name) {
  return hip_call([=] {
    auto& image = *static_cast<LoadedImage*>(module);
    *function = new LoadedFunction{&image.module->kernel(image.name_in_module(name)), image.context};
    return cudaSuccess;
  });
}

cudaError_t hipModuleGetGlobal(void** address, std::size_t* bytes, void* module, const char* name) {
  return hip_call([=] {
    auto& image = *static_cast<LoadedImage*>(module);
    const Module::Symbol symbol = image.module->symbol(image.name_in_module(name));
    *address = reinterpret_cast<void*>(symbol.pointer.address);
    *bytes = symbol.size;
    return cudaSuccess;
  });
}

cudaError_t hipModuleLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                                  unsigned block_y, unsigned block_z, unsigned shared_bytes, cudaStream_t stream,
                                  void** arguments, void** /*extra*/) {
  return hip_call([=] {
    const auto& loaded = *static_cast<LoadedFunction*>(function);
    stand_in::require(loaded.context == program().context, "a function of a module that a reset destroyed");
    return launch_in_stream(*loaded.kernel, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes},
                            arguments, stream);
  });
}

// It counts threads, and not blocks.
cudaError_t hipExtModuleLaunchKernel(void* function, unsigned x, unsigned y, unsigned z, unsigned block_x,
                                     unsigned block_y, unsigned block_z, std::size_t shared_bytes, cudaStream_t stream,
                                     void** arguments, void** extra, void* /*start*/, void* /*stop*/,
                                     unsigned /*flags*/) {
  return hipModuleLaunchKernel(function, x / block_x, y / block_y, z / block_z, block_x, block_y, block_z,
                               static_cast<unsigned>(shared_bytes), stream, arguments, extra);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*release*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*result*/) {
  const std::map<std::string, void*> functions = {
      {"cuModuleLoadData", driver_twin<hipModuleLoadData>(hipModuleLoadData)},
      {"cuModuleGetFunction", driver_twin<hipModuleGetFunction>(hipModuleGetFunction)},
      {"cuModuleGetGlobal", driver_twin<hipModuleGetGlobal>(hipModuleGetGlobal)},
      {"cuLaunchKernel", driver_twin<hipModuleLaunchKernel>(hipModuleLaunchKernel)},
      {"cuFuncSetAttribute", reinterpret_cast<void*>(set_function_attribute)},
      {"cuCtxGetId", reinterpret_cast<void*>(get_context_id)}};
  *function = functions.contains(name) ? functions.at(name) : nullptr;
  return cudaSuccess;
}
}

}  // namespace warpfit::cudart
