#include "backends/cpu/ptx/route/runner.hpp"

#include <fmt/core.h>

#include <cstring>

#include "backends/cpu/ptx/interpreter.hpp"
#include "backends/cpu/ptx/limits.hpp"

namespace warpfit::cpu {
namespace {

ptx::Extents to_extents(const Dimensions& size) {
  return {static_cast<std::uint32_t>(size[0]), static_cast<std::uint32_t>(size[1]),
          static_cast<std::uint32_t>(size[2])};
}

// The arguments as the kernel's parameter space. A kernel may read it in vectors of up to 16 bytes.
std::byte* pack_arguments(const Launch& launch, std::vector<std::byte>& storage) {
  const ptx::Kernel& kernel = *launch.code().emulated;
  storage.resize(ptx::align_up(kernel.parameter_bytes, 16) + ptx::max_alignment);
  auto* start =
      std::bit_cast<std::byte*>(ptx::align_up(std::bit_cast<std::size_t>(storage.data()), ptx::max_alignment));
  void* const* argument = launch.arguments();
  for (const ptx::Slot& slot : kernel.parameters()) std::memcpy(start + slot.offset, *argument++, slot.bytes);
  return start;
}

AddressMap map_addresses(const Launch& launch, std::byte* shared) {
  const ptx::Kernel& kernel = *launch.code().emulated;
  std::vector<Region> regions = launch.regions();
  for (const auto& [name, variable] : kernel.module->variables()) {
    if (variable.data == nullptr) continue;
    regions.emplace_back(std::span(variable.data, variable.bytes), fmt::format("variable '{}'", ptx::demangled(name)));
  }
  for (const auto& [name, slot] : kernel.shared_variables) {
    regions.emplace_back(std::span(shared + slot.offset, slot.bytes), shared_variable_label(std::string(name)),
                         MemorySpace::static_shared);
  }
  regions.emplace_back(
      std::span(shared + kernel.dynamic_shared_offset, static_cast<std::size_t>(launch.shape().shared_bytes)),
      "dynamic shared memory", MemorySpace::dynamic_shared);
  if (kernel.uses_reserved_shared) regions.emplace_back(std::span(shared, ptx::reserved_shared_bytes));
  return AddressMap(std::move(regions));
}

}  // namespace

PtxRunner::PtxRunner() : interpreter_(std::make_unique<ptx::Interpreter>()) {}
PtxRunner::~PtxRunner() = default;

std::optional<std::string> PtxRunner::run(Launch& launch, std::int64_t share) {
  const KernelCode& code = launch.code();
  std::vector<std::byte> parameters;
  AddressMap addresses;
  std::int64_t running_block = 0;
  ptx::Grid grid = {.blocks = to_extents(launch.shape().grid),
                    .threads = to_extents(launch.shape().block),
                    .dynamic_shared_bytes = static_cast<std::size_t>(launch.shape().shared_bytes),
                    .parameters = pack_arguments(launch, parameters),
                    .workspace = launch.grid_arrivals(),
                    .reversed = launch.reversed(),
                    .checks_exits = !code.allows_early_exit,
                    .abandoned = [&] { return launch.abandoned(); }};
  if (code.sanitized) {
    grid.check_access = [&](const void* address, std::size_t bytes, bool write,
                            unsigned rank) -> std::optional<std::string> {
      if (const Region* region = addresses.find(address, bytes))
        return launch.report_access(*region, address, bytes, write, running_block, rank);
      if (code.emulated->module->heap().holds(std::bit_cast<ptx::Bits>(address), bytes)) return std::nullopt;
      return addresses.describe(address, bytes, write);
    };
  }
  std::optional<std::string> fault;
  const auto prepare = [&] {
    interpreter_->prepare(code.emulated, grid);
    if (code.sanitized) addresses = map_addresses(launch, interpreter_->shared());
  };
  launch.run_blocks(share, prepare, [&](std::int64_t block) {
    running_block = block;
    try {
      interpreter_->run_block(to_extents(position_of(block, launch.shape().grid)));
    } catch (const ptx::Fault& caught) {
      fault = launch.describe_fault(caught.site.text(), caught.what, block, caught.rank);
    } catch (const std::bad_alloc&) {
      fault = fmt::format("out of memory for the registers and local memory of {}", code.info.name);
    }
    return !fault && !launch.abandoned();
  });
  return fault;
}

}  // namespace warpfit::cpu
