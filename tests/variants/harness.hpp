// Running and compiling the variants of a built-in problem in this process.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/backend.hpp"
#include "workload/workload.hpp"

namespace warpfit::testing {

// As for --set: "BLOCK=64,128".
using Settings = std::vector<std::string>;

// A built-in at one size ("m=33,n=7", over its own sizes) for one device or architecture.
class Target {
 public:
  Target(std::unique_ptr<Compiler> compiler, const DeviceInfo& device, const std::string& problem,
         const std::string& size);

  const Instance& instance() const { return instance_; }
  const Workload& workload() const { return *workload_; }
  Compiler& compiler() const { return *compiler_; }

  // Valid configurations; the same ones for the same seed. Throws if the settings leave none.
  std::vector<Configuration> sample(int count, const Settings& settings = {}, std::uint64_t seed = 1) const;
  // The defaults with "A=1,B=2", or else the declared defaults with them. Throws if neither is valid.
  Configuration configuration(const std::string& changes = "") const;
  // Throws, with the compiler's log, if the program does not build. Equal programs are built once in a process.
  const Binary& build(const Program& program) const;
  // Every kernel of the variant, as the compiler reports it. Throws if a launch is over the device's limits.
  std::vector<KernelInfo> kernels(const Configuration& config) const;
  // The PTX of the variant's programs, one after another.
  std::string ptx(const Configuration& config) const;

 private:
  std::unique_ptr<Compiler> compiler_;
  Instance instance_;
  std::unique_ptr<Workload> workload_;
};

// For sm_80, sm_90 or gfx90a. Null where this machine lacks the compiler: the test should then skip.
std::unique_ptr<Target> gpu_target(const std::string& arch, const std::string& problem, const std::string& size = "");

// A fault to plant: the first `before` in a variant's source or headers becomes `after`.
struct Edit {
  std::string before;
  std::string after;
};

struct CpuOptions {
  int lanes = 32;
  std::string compiler;  // As --compiler.
  int units = 0;         // Multiprocessors that the built-in is told of; 0 is the machine's cores.
};

// A built-in with its data on the cpu device.
class CpuTarget : public Target {
 public:
  CpuTarget(const std::string& problem, const std::string& size, int lanes = 32);
  CpuTarget(const std::string& problem, const std::string& size, const CpuOptions& options);

  // Runs the variant in both thread orders. Returns what is wrong; empty if nothing is.
  std::string verify(const Configuration& config, const std::optional<Edit>& edit = {});
  std::string verify(Runner& runner);
  // What the last verified runner counted.
  const NamedValues& counters() const { return counters_; }
  Fixture& fixture() { return *fixture_; }

 private:
  CpuTarget(Backend& backend, const std::string& problem, const std::string& size, const CpuOptions& options);
  std::vector<std::unique_ptr<Module>> load(const std::vector<Program>& programs) const;

  std::unique_ptr<Device> device_;
  std::unique_ptr<Stream> stream_;
  std::vector<std::unique_ptr<Module>> reference_;
  std::unique_ptr<Fixture> fixture_;
  NamedValues counters_;
};

// Whether this machine has the host's BLAS, which is the rival on the cpu device.
bool has_openblas();

// Fails the test unless `count` samples at 32 lanes, and as many at 64, are right. The seed comes from the arguments.
void expect_samples_right(const std::string& problem, const std::string& size, int count,
                          const Settings& settings = {});

// The same for samples that NVRTC compiles, whose PTX the cpu device executes. Skips the test without NVRTC.
void expect_samples_right_as_ptx(const std::string& problem, const std::string& size, int count,
                                 const Settings& settings = {});

// Fails the test unless `count` samples build and fit. With `in_registers`, they must also have no stack and no spills.
// Skips the test where this machine lacks the compiler.
void expect_samples_build(const std::string& arch, const std::string& problem, const std::string& size, int count,
                          const Settings& settings = {}, bool in_registers = true);

}  // namespace warpfit::testing
