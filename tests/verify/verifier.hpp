// Verifies variants of one kernel in this process, as a worker does, on the cpu device or through OpenCL.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/registry.hpp"
#include "measure/measurer.hpp"
#include "tests/support/counting_device.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {

// The parameter names the back end. Kernels are written with KERNEL, GLOBAL, THREAD, THREADS, FMA and ATOMIC_ADD, which
// mean the same in both languages. They take their variant as an argument, so that one build serves a whole test.
class Verifier : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override;

  void write_kernel(const std::string& source);
  template <class T>
  void write_data(const std::string& name, const std::vector<T>& content) const {
    box_.write(name, std::string(reinterpret_cast<const char*>(content.data()), content.size() * sizeof(T)));
  }
  // `problem` is a problem file without its `source`. Returns why perturbed data cannot be used, if it cannot.
  std::string load(const std::string& problem);
  // `config` is "A=1,B=2", over the defaults.
  Outcome trial(const std::string& config);
  // Empty for a variant that passes.
  std::string fault_of(const std::string& config) { return trial(config).message; }
  Variant variant(const std::string& config);

  Measurer& measurer() { return *measurer_; }
  CountingDevice& device() { return *device_; }

 private:
  Binary build(const Program& program);

  Sandbox box_;
  std::string source_file_;
  Backends backends_ = make_backends();
  std::unique_ptr<Compiler> compiler_;
  std::unique_ptr<CountingDevice> device_;
  std::vector<std::pair<std::string, Binary>> built_;  // By the source's text and macros.
  Heartbeat heartbeat_;
  Configuration defaults_;
  std::unique_ptr<Workload> workload_;
  std::unique_ptr<Measurer> measurer_;
};

inline std::string backend_of_test(const ::testing::TestParamInfo<const char*>& info) { return info.param; }

}  // namespace warpfit::testing
