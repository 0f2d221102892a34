#include "source/compiler_macros.hpp"

#include <fmt/core.h>

namespace warpfit {
namespace {

// sm_90 and sm_90a are both 900.
std::string cuda_arch_macro(const std::string& arch) {
  const std::string number = arch.substr(arch.find('_') + 1);
  return fmt::format("-D__CUDA_ARCH__={}0", number.substr(0, number.find_first_not_of("0123456789")));
}

}  // namespace

std::string usual_compiler_of(const DeviceInfo& device) {
  const std::string& backend = device.identity.backend;
  if (backend == "cpu") return "host";
  if (backend == "cuda") return "nvrtc";
  return backend == "hip" ? "hiprtc" : backend;
}

std::vector<std::string> compiler_macros(const DeviceInfo& device, const std::string& compiler) {
  std::vector<std::string> macros;
  const DeviceIdentity& identity = device.identity;
  if (identity.backend == "opencl") {
    for (const std::string& macro : device.macros) macros.push_back("-D" + macro);
    return macros;
  }

  macros.push_back(fmt::format("-DWARPFIT_WARP_SIZE={}", device.warp_size));
  if (identity.backend == "cuda") macros.push_back(cuda_arch_macro(identity.arch));
  if (identity.backend == "hip") macros.insert(macros.end(), {"-U__gfx90a__", fmt::format("-D__{}__", identity.arch)});

  if (compiler == "host") {
    macros.insert(macros.end(), {"-DWARPFIT_CPU", "-U__CUDACC__", "-U__CUDA_ARCH__", "-U__CUDA__", "-U__HIPCC__",
                                 "-U__HIP_DEVICE_COMPILE__", "-U__HIP_PLATFORM_AMD__"});
  } else if (compiler == "nvcc" || compiler == "nvrtc") {
    macros.insert(macros.end(), {"-U__CUDA__", compiler == "nvcc" ? "-D__NVCC__" : "-D__CUDACC_RTC__"});
    // The cpu device emulates this architecture's PTX.
    if (identity.backend == "cpu") macros.push_back(cuda_arch_macro("sm_90"));
  } else if (compiler == "hiprtc") {
    macros.emplace_back("-D__HIPCC_RTC__");
  }
  return macros;
}

}  // namespace warpfit
