// A compiled image, loaded into this process.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "backends/cpu/host/elf_file.hpp"
#include "backends/cpu/host/sanitizer.hpp"
#include "backends/cpu/include/warpfit_cpu/abi.h"
#include "device/device.hpp"
#include "system/shared_library.hpp"

namespace warpfit::ptx {
struct Kernel;
}

namespace warpfit::cpu {

class Image {
 public:
  explicit Image(const std::string& bytes);

  void* find(const std::string& symbol) const;
  // The calling thread's. Asking gives the thread its storage.
  std::byte* dynamic_shared() const { return static_cast<std::byte*>(dynamic_shared_()); }
  // The calling thread's copy of the image's thread-local variables. It must have called dynamic_shared().
  std::span<std::byte> thread_storage() const;

  bool sanitized() const { return !shared_variables_.empty(); }
  // Of a sanitized image: its code and data, and the calling thread's variables but for dynamic shared memory.
  std::vector<Region> regions() const;

 private:
  // A file in memory, because a folder for temporary files may forbid execution. It stays open so that its path, by
  // which the loader knows it, stays unique.
  class File {
   public:
    explicit File(const std::string& bytes);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();
    std::string path() const;

   private:
    int descriptor_;
  };

  File file_;
  SharedLibrary library_;
  void* (*dynamic_shared_)() = nullptr;
  std::vector<ElfFile::SharedVariable> shared_variables_;
};

// What a launch needs of a kernel. Queued launches hold it, so it outlives its module.
struct KernelCode {
  KernelInfo info;  // With its parameters.
  bool sanitized = false;
  bool allows_early_exit = false;
  // It is either PTX for the emulator, or an entry point of an image that the host's compiler built.
  std::shared_ptr<const ptx::Kernel> emulated;
  std::shared_ptr<const Image> image;
  void (*entry)(warpfit_cpu::Block*) = nullptr;
};

class CpuKernel final : public Kernel {
 public:
  CpuKernel(KernelCode code, const DeviceInfo& device)
      : code_(std::make_shared<KernelCode>(std::move(code))), device_(device) {}

  const std::shared_ptr<const KernelCode>& code() const { return code_; }
  // Why the device cannot run this launch, if it cannot.
  std::optional<std::string> refusal(const LaunchShape& shape, std::span<const Argument> arguments) const;

  std::optional<std::vector<ParameterInfo>> parameters() const override { return code_->info.parameters; }
  std::int64_t max_resident_blocks(std::int64_t threads, std::int64_t dynamic_shared_bytes) const override;

 private:
  std::shared_ptr<const KernelCode> code_;
  const DeviceInfo& device_;
};

// Keeps a module's variables for copies that are still queued when the module ends.
using Retire = std::function<void(const std::shared_ptr<const void>&)>;

class CpuModule final : public Module {
 public:
  CpuModule(const Binary& binary, const DeviceInfo& device, Retire retire);
  ~CpuModule() override { retire_(image_); }

  Kernel& kernel(const std::string& name) override;
  Symbol symbol(const std::string& name) override;

 private:
  std::shared_ptr<const Image> image_;
  Retire retire_;
  std::map<std::string, CpuKernel> kernels_;
  std::map<std::string, Symbol> symbols_;
};

}  // namespace warpfit::cpu
