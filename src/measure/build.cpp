#include "measure/build.hpp"

#include <algorithm>

#include "workload/limits.hpp"

namespace warpfit {
namespace {

std::optional<Resources> worst_resources(const Plan& plan, const std::vector<Binary>& binaries, const Backend& backend,
                                         const DeviceInfo& device) {
  std::optional<Resources> found;
  for (const PlannedLaunch& launch : plan.launches) {
    const KernelInfo* kernel = kernel_info(launch, binaries);
    if (kernel == nullptr) continue;
    Resources& worst = found ? *found : found.emplace();
    worst.registers = std::max(worst.registers, kernel->registers);
    worst.spill_bytes = std::max(worst.spill_bytes, kernel->spill_bytes);
    worst.shared_bytes = std::max(worst.shared_bytes, kernel->shared_bytes + launch.shape.shared_bytes);
    if (const auto occupancy = backend.occupancy(device, *kernel, launch.shape)) {
      worst.occupancy = std::min(worst.occupancy.value_or(1), occupancy->fraction);
    }
  }
  return found;
}

}  // namespace

Build::Build(Configuration config, Plan plan, const DeviceInfo& device, CompilePool& pool)
    : config_(std::move(config)), plan_(std::move(plan)) {
  if (over_limit(plan_, {}, device)) return;
  for (const Program& program : plan_.programs) compiles_.push_back(pool.submit(program));
}

bool Build::ready() const {
  return std::ranges::all_of(compiles_, [](const auto& compile) {
    return compile.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
}

Built Build::finish(const Backend& backend, const DeviceInfo& device) const {
  Built built{.variant = {.config = config_}};
  Outcome& outcome = built.outcome;
  for (const auto& compile : compiles_) {
    const Compiled& compiled = compile.get();
    outcome.compile_ms += compiled.compile_ms;
    if (compiled.result.status != Status::ok) {
      outcome.status = compiled.result.status;
      outcome.message = first_diagnostics(compiled.result.log);
      return built;
    }
    built.variant.binaries.push_back(compiled.result.binary);
  }
  if (const auto reason = over_limit(plan_, built.variant.binaries, device)) {
    outcome.status = Status::too_large;
    outcome.message = *reason;
    return built;
  }
  outcome.resources = worst_resources(plan_, built.variant.binaries, backend, device);
  outcome.variant = variant_hash(plan_, built.variant.binaries);
  return built;
}

}  // namespace warpfit
