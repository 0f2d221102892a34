// The scripted device as a back end, with a compiler that does what a source's text says.
#pragma once

#include <unistd.h>

#include <cstdlib>

#include "device/backend.hpp"
#include "tests/measure/scripted_device.hpp"

namespace warpfit::testing {

inline DeviceInfo scripted_device_info() {
  // Tests run side by side, so each process has a device, and a lock, of its own.
  return {.identity = {.name = "scripted", .arch = "scripted", .backend = "scripted"},
          .uuid = "scripted-" + std::to_string(getpid())};
}

class ScriptedBackend : public Backend {
 public:
  explicit ScriptedBackend(Script& script) : script_(script) {}

  std::string name() const override { return "scripted"; }
  Language language() const override { return Language::cuda; }
  std::vector<DeviceInfo> devices() override { return {scripted_device_info()}; }
  std::unique_ptr<Device> open(int /*index*/) override { return std::make_unique<ScriptedDevice>(script_); }
  std::unique_ptr<Compiler> compiler(const DeviceInfo& /*target*/, const CompilerChoice& /*choice*/) override {
    return std::make_unique<Echo>();
  }

 private:
  struct Echo : Compiler {
    std::string identity() const override { return "scripted 1"; }
    std::string listing(const Program& program, Listing /*kind*/) override { return program.source.text; }
    CompileResult compile(const Program& program) override {
      const std::string& text = program.source.text;
      if (text == "crash") std::abort();
      while (text == "hang") pause();
      if (text == "error") return {.status = Status::compile_error, .log = "error: as scripted"};
      return {.log = "compile " + std::to_string(++compiles), .binary = {.image = text}};
    }
    int compiles = 0;
  };

  Script& script_;
};

}  // namespace warpfit::testing
