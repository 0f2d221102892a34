// A sandbox with one small kernel of the user's, and a problem file for it.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "core/text.hpp"
#include "frontend/declarations.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {

class KernelSource : public ::testing::Test {
 protected:
  void SetUp() override {
    if (const auto probe = read_declarations({}); !probe->unavailable.empty()) GTEST_SKIP() << probe->unavailable;
  }

  // The kernel takes `x`, which is 64 integers, and whatever `more_args` adds.
  void write_problem(const std::string& parameters, const std::string& kernel = "k", const std::string& more_args = "",
                     const std::string& shape = "grid = [1], block = [1]") const {
    box_.write(
        "k.toml",
        "source = '" + source_ + "'\nparameters = { " + parameters +
            " }\nbuffers = { x = { type = 'i32', count = 64, role = 'inout', fill = 'i' } }\nlaunch = [{ kernel = '" +
            kernel + "', " + shape + ", args = ['x'" + more_args + "] }]\n");
  }

  ProcessResult warpfit(const std::string& line) const { return box_.warpfit(split(line, ' ')); }
  // All that `run` prints for these settings.
  std::string run(const std::string& settings, const std::string& device = "cpu") const {
    const ProcessResult result = warpfit("run k.toml --samples 1 --device " + device + " " + settings);
    return result.out + result.err;
  }
  bool has(const std::string& compiler_or_device) const {
    return warpfit("devices").out.find(compiler_or_device) != std::string::npos;
  }

  Sandbox box_;
  std::string source_ = "k.cu";
};

}  // namespace warpfit::testing
