// One configuration on its way through the compile pool.
#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "measure/compile_log.hpp"
#include "measure/compile_pool.hpp"
#include "measure/messages.hpp"

namespace warpfit {

struct Built {
  Variant variant;
  // A failure if it cannot be built or launched. Otherwise what the compiler knows: resources and the variant's hash.
  Outcome outcome;
};

class Build {
 public:
  // A plan that is over the device's limits never reaches the compiler.
  Build(Configuration config, Plan plan, const DeviceInfo& device, CompilePool& pool);

  const Configuration& config() const { return config_; }
  bool ready() const;
  // Waits until it is ready.
  Built finish(const Backend& backend, const DeviceInfo& device) const;

 private:
  Configuration config_;
  Plan plan_;
  std::vector<std::shared_future<Compiled>> compiles_;
};

}  // namespace warpfit
