#include "backends/cpu/ptx/route/module.hpp"

#include <algorithm>
#include <mutex>

#include "backends/cpu/ptx/kernel.hpp"
#include "backends/cpu/ptx/route/compiler.hpp"

namespace warpfit::cpu {
namespace {

bool has_mark(std::string_view image, std::string_view mark) {
  return image.substr(0, checks_exits_mark.size() + sanitized_mark.size()).find(mark) != std::string_view::npos;
}

// "scale<float>", from the mangled "void scale<float>(float*, int)".
std::string plain_name(const std::string& mangled) {
  std::string name = ptx::demangled(mangled);
  int depth = 0;
  while (name.ends_with(')') || (depth > 0 && !name.empty())) {
    depth += (name.back() == ')') - (name.back() == '(');
    name.pop_back();
  }
  return name.starts_with("void ") ? name.substr(name.find(' ') + 1) : name;
}

class PtxModule final : public Module {
 public:
  PtxModule(const Binary& binary, const DeviceInfo& device, Retire retire)
      : module_(std::make_shared<const ptx::Module>(binary.image)),
        named_kernels_(binary.kernels),
        named_symbols_(binary.symbols.begin(), binary.symbols.end()),
        device_(device),
        retire_(std::move(retire)) {}
  ~PtxModule() override { retire_(module_); }

  Kernel& kernel(const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
    const auto named = std::ranges::find(named_kernels_, name, &KernelInfo::name);
    try {
      const KernelInfo info = named != named_kernels_.end() ? *named : KernelInfo{plain_name(name), name};
      return kernels_.try_emplace(name, decode(info), device_).first->second;
    } catch (const ptx::Error& error) {
      throw DeviceError(DeviceError::Kind::refused, error.what());
    }
  }

  Symbol symbol(const std::string& name) override {
    const auto named = named_symbols_.find(name);
    const ptx::Module::Variable* variable = module_->variable(named != named_symbols_.end() ? named->second : name);
    if (variable == nullptr || variable->data == nullptr) {
      throw DeviceError(DeviceError::Kind::refused, "the module has no symbol " + name);
    }
    return {{std::bit_cast<std::uint64_t>(variable->data)}, variable->bytes};
  }

 private:
  KernelCode decode(KernelInfo info) const {
    const bool sanitized = has_mark(module_->text(), sanitized_mark);
    auto kernel =
        std::make_shared<const ptx::Kernel>(ptx::decode(module_, info.lowered, sanitized ? shared_gap_bytes : 0));
    info.shared_bytes = static_cast<std::int64_t>(kernel->static_shared_bytes);
    info.max_threads = static_cast<std::int64_t>(kernel->max_threads);
    if (!info.parameters) {
      info.parameters.emplace();
      for (const ptx::Slot& slot : kernel->parameters()) info.parameters->push_back({.size = slot.bytes});
    }
    return {.info = std::move(info),
            .sanitized = sanitized,
            .allows_early_exit = !has_mark(module_->text(), checks_exits_mark),
            .emulated = std::move(kernel)};
  }

  std::shared_ptr<const ptx::Module> module_;
  std::vector<KernelInfo> named_kernels_;
  std::map<std::string, std::string> named_symbols_;
  const DeviceInfo& device_;
  Retire retire_;
  std::mutex mutex_;
  std::map<std::string, CpuKernel> kernels_;
};

}  // namespace

std::unique_ptr<Module> load_ptx(const Binary& binary, const DeviceInfo& device, Retire retire) {
  try {
    return std::make_unique<PtxModule>(binary, device, std::move(retire));
  } catch (const ptx::Error& error) {
    throw DeviceError(DeviceError::Kind::refused, std::string("cannot load the PTX: ") + error.what());
  }
}

}  // namespace warpfit::cpu
