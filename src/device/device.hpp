// What a workload may ask of a device. Every call may come from any host thread, and may throw DeviceError.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "device/compiler.hpp"
#include "device/device_info.hpp"

namespace warpfit {

class DeviceError : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    refused,  // Over a limit or out of memory. The device is still usable.
    fault,    // The context may be lost, and this process must not use the device again.
    build,    // The device compiles as it loads, and the source does not compile. The device is still usable.
  };

  DeviceError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// A place in device memory. Adding bytes within one allocation is valid on every back end.
struct DevicePointer {
  std::uint64_t address = 0;

  DevicePointer operator+(std::size_t bytes) const { return {address + bytes}; }
};

// Device memory, aligned to 256 bytes and freed with this object.
class Memory {
 public:
  virtual ~Memory() = default;
  virtual DevicePointer pointer() const = 0;
  // Says that kernels may touch only this part, for a device that checks every access.
  virtual void confine(const std::string& /*name*/, std::size_t /*offset*/, std::size_t /*bytes*/) {}
};

// Host memory that copies can overlap with kernels.
class PinnedMemory {
 public:
  virtual ~PinnedMemory() = default;
  virtual std::byte* data() const = 0;
};

struct LaunchShape {
  Dimensions grid = {1, 1, 1};  // In blocks.
  Dimensions block = {1, 1, 1};
  std::int64_t shared_bytes = 0;  // Dynamic.
  bool cooperative = false;       // All blocks resident at once, so that they may wait for each other.

  std::int64_t threads() const { return block[0] * block[1] * block[2]; }
};

// A view of one kernel argument, which need only outlive the call to launch().
struct Argument {
  enum class Kind : std::uint8_t { value, pointer, local };  // `local`: `size` bytes of OpenCL __local memory.

  Kind kind = Kind::value;
  const void* data = nullptr;
  std::size_t size = 0;

  template <class T>
  static Argument of(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    return {std::is_same_v<T, DevicePointer> ? Kind::pointer : Kind::value, &value, sizeof(T)};
  }
};

class Kernel {
 public:
  virtual ~Kernel() = default;
  // The signature, where the back end can tell.
  virtual std::optional<std::vector<ParameterInfo>> parameters() const = 0;
  // The most blocks that a co-operative launch may have.
  virtual std::int64_t max_resident_blocks(std::int64_t threads, std::int64_t dynamic_shared_bytes) const = 0;
};

class Module {
 public:
  struct Symbol {
    DevicePointer pointer;
    std::size_t size = 0;
  };

  virtual ~Module() = default;
  // By the names in Program::kernels and Program::symbols. A kernel lives as long as its module.
  virtual Kernel& kernel(const std::string& name) = 0;
  virtual Symbol symbol(const std::string& name) = 0;
};

class Event {
 public:
  virtual ~Event() = default;
  // Whether the stream has passed it; true if it was never recorded.
  virtual bool done() = 0;
  virtual void synchronize() = 0;
  // Both events must be done.
  virtual double ms_since(Event& start) = 0;
};

// An ordered queue of work. Host memory given to a copy must stay valid until the stream has passed that copy.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual void upload(DevicePointer to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, DevicePointer from, std::size_t bytes) = 0;
  virtual void copy(DevicePointer to, DevicePointer from, std::size_t bytes) = 0;
  virtual void fill(DevicePointer to, std::uint8_t byte, std::size_t bytes) = 0;
  virtual void launch(Kernel& kernel, const LaunchShape& shape, std::span<const Argument> arguments) = 0;
  virtual void record(Event& event) = 0;
  virtual void wait(Event& event) = 0;
  virtual void synchronize() = 0;

  // Work queued after hold() starts at release(), so that launch latency stays out of event times. In between, the
  // host must not wait for the stream. A back end opens the gate by itself before its queue could fill.
  virtual void hold() = 0;
  virtual void release() = 0;

  // The vendor's own handle, for vendor libraries; null where there is none.
  virtual void* native_handle() = 0;
};

class DeviceVerifier;

// Outlives everything that it makes.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual std::unique_ptr<Memory> allocate(std::size_t bytes) = 0;
  virtual std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) = 0;
  virtual std::unique_ptr<Module> load(const Binary& binary) = 0;
  virtual std::unique_ptr<Stream> create_stream() = 0;
  virtual std::unique_ptr<Event> create_event() = 0;
  // For timing alone: waiting for it need not make results visible to the host. Whatever Stream::hold() needs is
  // prepared here too, so that no timed run waits for that.
  virtual std::unique_ptr<Event> create_timing_event() { return create_event(); }

  // How many orders of a block's threads this device can be told to use. Verification tries each; 0 is the usual one.
  virtual int thread_orders() const { return 1; }
  virtual void set_thread_order(int /*order*/) {}
  // Some drivers generate a kernel's code inside its first launch. The listener is called with true as that starts, and
  // with false as the kernel starts to run. Set it before making a stream.
  virtual void on_code_generation(const std::function<void(bool)>& /*listener*/) {}
  // The present clock as a share of the peak, where it can be read.
  virtual std::optional<double> clock_fraction() { return std::nullopt; }
  // For SharedLibrary: the copies of a vendor's library, such as "cublas", that belong with this device's compiler.
  virtual std::vector<std::string> library_candidates(const std::string& /*name*/) const { return {}; }

  // What compares buffers on this device, set by that object for its lifetime. Without one, the host compares them.
  DeviceVerifier* verifier() const { return verifier_; }
  void set_verifier(DeviceVerifier* verifier) { verifier_ = verifier; }

 private:
  DeviceVerifier* verifier_ = nullptr;
};

// launch(stream, kernel, shape, pointer, 2.5F, n): the C++ types of the arguments must be the kernel's.
template <class... Arguments>
void launch(Stream& stream, Kernel& kernel, const LaunchShape& shape, const Arguments&... arguments) {
  const std::array<Argument, sizeof...(Arguments)> views = {Argument::of(arguments)...};
  stream.launch(kernel, shape, views);
}

}  // namespace warpfit
