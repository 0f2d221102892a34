#include "backends/cpu/backend.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "backends/cpu/device.hpp"
#include "backends/cpu/host/compiler.hpp"
#include "backends/cpu/include/warpfit_cpu/abi.h"
#include "backends/cpu/ptx/route/compiler.hpp"
#include "core/error.hpp"
#include "core/host.hpp"
#include "system/process.hpp"

namespace warpfit {
namespace {

// Hopper has every FP64 shape of mma, and CUDA 12 and 13 can both compile for it.
constexpr const char* emulated_architecture = "compute_90";

class CpuBackend final : public Backend {
 public:
  CpuBackend(std::optional<int> lanes, PtxCompilers ptx_compilers)
      : lanes_(lanes), ptx_compilers_(std::move(ptx_compilers)) {}

  std::string name() const override { return "cpu"; }
  Language language() const override { return Language::cuda; }

  std::vector<DeviceInfo> devices() override {
    DeviceInfo info;
    info.identity = {
        .name = processor_name(), .arch = "cpu", .units = usable_cores(), .backend = "cpu", .is_cpu = true};
    info.uuid = "host";
    info.driver = "built in";
    info.warp_size = lanes();
    info.max_shared_bytes = warpfit_cpu::max_shared_bytes;
    info.l2_bytes = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L);
    info.memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    info.cooperative_launch = true;
    return {info};
  }

  std::unique_ptr<Device> open(int index) override {
    if (index != 0) throw InputError(fmt::format("there is no cpu:{}; the one cpu device uses every core", index));
    return cpu::make_device(devices().front());
  }

  std::unique_ptr<Compiler> compiler(const DeviceInfo& target, const CompilerChoice& choice) override {
    if (choice.name.empty() || choice.name == "host") return cpu::make_compiler(target.warp_size, choice.sanitize);
    if (choice.name != "nvrtc" && choice.name != "nvcc") {
      throw InputError(unknown_name("compiler for the cpu device", choice.name, {"host", "nvrtc", "nvcc"}));
    }
    if (!ptx_compilers_) throw Unavailable("this cpu device has no compiler that makes PTX", "use --compiler host");
    if (target.warp_size != 32) throw Unavailable("PTX needs warps of 32 threads", "unset WARPFIT_CPU_LANES");
    return cpu::make_ptx_compiler(ptx_compilers_(choice.name, emulated_architecture), choice.sanitize);
  }

  std::vector<std::string> fallback_compilers() const override { return {"nvcc", "nvrtc"}; }

 private:
  int lanes() const {
    if (lanes_) return *lanes_;
    const std::string text = environment_variable("WARPFIT_CPU_LANES").value_or("32");
    if (text == "32" || text == "64") return std::stoi(text);
    throw Unavailable(fmt::format("WARPFIT_CPU_LANES is '{}'", text), "set it to 32 or 64");
  }

  std::optional<int> lanes_;
  PtxCompilers ptx_compilers_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(std::optional<int> lanes, PtxCompilers ptx_compilers) {
  return std::make_unique<CpuBackend>(lanes, std::move(ptx_compilers));
}

}  // namespace warpfit
