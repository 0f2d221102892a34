// Runs the blocks of an emulated kernel on one core, as BlockRunner does for a kernel that the host's compiler built.
#pragma once

#include <optional>
#include <string>

#include "backends/cpu/launch.hpp"

namespace warpfit::ptx {
class Interpreter;
}

namespace warpfit::cpu {

class PtxRunner {
 public:
  PtxRunner();
  ~PtxRunner();

  // Claims blocks, `share` at a time, and runs them. Returns the fault that stopped it, if any.
  std::optional<std::string> run(Launch& launch, std::int64_t share);

 private:
  std::unique_ptr<ptx::Interpreter> interpreter_;
};

}  // namespace warpfit::cpu
