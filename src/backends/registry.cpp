#include "backends/registry.hpp"

#ifdef WARPFIT_WITH_CPU
#include "backends/cpu/backend.hpp"
#endif
#ifdef WARPFIT_WITH_CUDA
#include "backends/cuda/backend.hpp"
#endif
#ifdef WARPFIT_WITH_HIP
#include "backends/hip/backend.hpp"
#endif
#ifdef WARPFIT_WITH_OPENCL
#include "backends/opencl/backend.hpp"
#endif

namespace warpfit {
namespace {

// Keeps the name of a back end that was not built, so that asking for it gives the reason and not "unknown".
class LeftOut final : public Backend {
 public:
  LeftOut(std::string name, Language language, std::string needs)
      : name_(std::move(name)), language_(language), needs_(std::move(needs)) {}

  std::string name() const override { return name_; }
  Language language() const override { return language_; }
  std::vector<DeviceInfo> devices() override { refuse(); }
  std::unique_ptr<Device> open(int /*index*/) override { refuse(); }
  std::unique_ptr<Compiler> compiler(const DeviceInfo& /*target*/, const CompilerChoice& /*choice*/) override {
    refuse();
  }

 private:
  [[noreturn]] void refuse() const {
    throw Unavailable("this build of warpfit left out the " + name_ + " back end",
                      "install " + needs_ + ", then configure and build warpfit again");
  }

  std::string name_;
  Language language_;
  std::string needs_;
};

std::unique_ptr<Backend> cuda_or_left_out() {
#ifdef WARPFIT_WITH_CUDA
  return make_cuda_backend();
#else
  return std::make_unique<LeftOut>("cuda", Language::cuda, "the CUDA toolkit, 12 or later");
#endif
}

}  // namespace

Backends make_backends() {
  Backends backends;
  backends.push_back(cuda_or_left_out());
#ifdef WARPFIT_WITH_HIP
  backends.push_back(make_hip_backend());
#else
  backends.push_back(std::make_unique<LeftOut>("hip", Language::cuda, "ROCm or Debian's libamdhip64-dev"));
#endif
#ifdef WARPFIT_WITH_OPENCL
  backends.push_back(make_opencl_backend());
#else
  backends.push_back(std::make_unique<LeftOut>("opencl", Language::opencl, "the OpenCL headers (ocl-icd-opencl-dev)"));
#endif
#ifdef WARPFIT_WITH_CPU
  backends.push_back(make_cpu_backend(std::nullopt, [](const std::string& name, const std::string& arch) {
    return cuda_or_left_out()->compiler({.identity = {.arch = arch, .backend = "cuda"}, .index = -1}, {name});
  }));
#else
  backends.push_back(std::make_unique<LeftOut>("cpu", Language::cuda, "Boost.Context (libboost-context-dev)"));
#endif
  return backends;
}

}  // namespace warpfit
