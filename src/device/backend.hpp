// One way to reach devices: CUDA, HIP, OpenCL or the host's processor.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "device/compiler.hpp"
#include "device/device.hpp"

namespace warpfit {

// A back end or a compiler that this machine lacks, and what would mend that.
class Unavailable : public std::runtime_error {
 public:
  Unavailable(const std::string& reason, std::string remedy) : std::runtime_error(reason), remedy_(std::move(remedy)) {}
  const std::string& remedy() const { return remedy_; }

 private:
  std::string remedy_;
};

struct CompilerChoice {
  std::string name;       // --compiler; empty for the back end's usual one.
  bool sanitize = false;  // Check every memory access.
};

struct Occupancy {
  double fraction = 0;     // Resident warps over the most possible; 0 if the block cannot launch.
  std::string limited_by;  // registers, shared memory, warps or blocks.
  // As launch bounds count it: blocks on an NVIDIA multiprocessor, or wavefronts on an AMD SIMD.
  std::int64_t resident = 0;
};

// Making one loads no vendor library. Only devices(), open() and compiler() do, and they throw Unavailable.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  virtual Language language() const = 0;
  // Its own language. NVIDIA's devices, and the cpu device's emulator of them, take PTX too.
  bool takes(Language source) const {
    return source == Language::ptx ? name() == "cuda" || name() == "cpu" : source == language();
  }
  // Never empty. Opens no context.
  virtual std::vector<DeviceInfo> devices() = 0;
  virtual std::unique_ptr<Device> open(int index) = 0;
  // Throws InputError for a choice or an architecture that this back end does not have.
  virtual std::unique_ptr<Compiler> compiler(const DeviceInfo& target, const CompilerChoice& choice) = 0;
  // The names of the compilers to try, in order, when the usual one cannot build a source.
  virtual std::vector<std::string> fallback_compilers() const { return {}; }

  // The architectures that can be compiled for with no device, each with index -1.
  virtual std::vector<DeviceInfo> architectures() const { return {}; }
  virtual std::optional<Occupancy> occupancy(const DeviceInfo& /*target*/, const KernelInfo& /*kernel*/,
                                             const LaunchShape& /*shape*/) const {
    return std::nullopt;
  }
};

using Backends = std::vector<std::unique_ptr<Backend>>;

// Throws InputError, with the nearest spelling.
Backend& backend_named(const Backends& backends, const std::string& name);
DeviceInfo architecture_named(const Backends& backends, const std::string& arch);

}  // namespace warpfit
