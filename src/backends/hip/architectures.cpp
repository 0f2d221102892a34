#include "backends/hip/architectures.hpp"

#include <algorithm>
#include <array>

namespace warpfit::hip {
namespace {

constexpr int simds = 4;
constexpr std::int64_t kib = 1024;

constexpr auto table = std::to_array<Architecture>({
    {"gfx906", {5, 0}, 64, 10, 256, 4, 64, 64, 512, 64, 32, 60, 4},       // MI50
    {"gfx908", {5, 0}, 64, 10, 256, 4, 64, 64, 512, 64, 32, 120, 8},      // MI100
    {"gfx90a", {5, 0}, 64, 8, 512, 8, 64, 64, 512, 64, 64, 110, 8},       // One die of an MI250X
    {"gfx942", {5, 7}, 64, 8, 512, 8, 64, 64, 512, 64, 64, 304, 4},       // MI300X
    {"gfx950", {6, 4}, 64, 8, 512, 8, 160, 160, 1280, 64, 64, 256, 4},    // MI355X
    {"gfx1030", {5, 0}, 32, 16, 1024, 16, 128, 64, 1024, 128, 8, 40, 4},  // RX 6900 XT
    {"gfx1100", {5, 5}, 32, 16, 1536, 24, 128, 64, 1024, 128, 4, 48, 6},  // RX 7900 XTX
    {"gfx1101", {5, 5}, 32, 16, 1536, 24, 128, 64, 1024, 128, 4, 30, 4},  // RX 7800 XT
    {"gfx1102", {5, 5}, 32, 16, 1024, 16, 128, 64, 1024, 128, 4, 16, 2},  // RX 7600
    {"gfx1200", {6, 3}, 32, 16, 1536, 24, 128, 64, 1024, 128, 4, 16, 4},  // RX 9060 XT
    {"gfx1201", {6, 3}, 32, 16, 1536, 24, 128, 64, 1024, 128, 4, 32, 8},  // RX 9070 XT
});

std::int64_t round_up(std::int64_t number, std::int64_t step) { return (number + step - 1) / step * step; }

std::int64_t waves_by_registers(const Architecture& arch, const KernelInfo& kernel) {
  const std::int64_t by_vector = arch.registers / round_up(std::max(kernel.registers, 1), arch.register_granule);
  if (arch.lanes == 32) return by_vector;  // RDNA has scalar registers for every wave.
  constexpr int scalar_file = 800;
  constexpr int scalar_granule = 16;
  constexpr int for_the_trap_handler = 16;
  return std::min(by_vector, scalar_file / (round_up(kernel.scalar_registers, scalar_granule) + for_the_trap_handler));
}

std::int64_t waves_of(const Architecture& arch, const LaunchShape& shape) {
  return round_up(shape.threads(), arch.lanes) / arch.lanes;
}

std::int64_t slots_of(const Architecture& arch) { return std::int64_t{simds} * arch.waves; }

}  // namespace

const Architecture* find_architecture(const std::string& name) {
  const auto* found = std::ranges::find(table, name, &Architecture::name);
  return found == table.end() ? nullptr : found;
}

std::vector<DeviceInfo> architectures() {
  std::vector<DeviceInfo> targets;
  for (const Architecture& arch : table) {
    const std::string name(arch.name);
    targets.push_back({.identity = {.name = name, .arch = name, .units = arch.units, .backend = "hip"},
                       .index = -1,
                       .warp_size = arch.lanes,
                       .max_block = {1024, 1024, 1024},
                       .max_shared_bytes = arch.block_shared_kib * kib,
                       .l2_bytes = arch.l2_mib * kib * kib,
                       .cooperative_launch = true});
  }
  return targets;
}

BlockLimit blocks_on_a_unit(const Architecture& arch, const KernelInfo& kernel, const LaunchShape& shape) {
  const std::int64_t shared = round_up(kernel.shared_bytes + shape.shared_bytes, arch.shared_granule);
  const std::int64_t waves = waves_of(arch, shape);
  const std::int64_t slots = slots_of(arch);
  // A block of several waves takes one of the unit's barriers.
  const std::int64_t barriers = arch.lanes == 32 ? 32 : 16;
  const std::array<BlockLimit, 4> limits = {{
      {slots / waves, "warps"},
      {simds * waves_by_registers(arch, kernel) / waves, "registers"},
      {shared > 0 ? arch.unit_shared_kib * kib / shared : slots, "shared memory"},
      {waves > 1 ? barriers : slots, "blocks"},
  }};
  return *std::ranges::min_element(limits, {}, &BlockLimit::blocks);
}

std::optional<Occupancy> occupancy(const DeviceInfo& target, const KernelInfo& kernel, const LaunchShape& shape) {
  const Architecture* arch = find_architecture(target.identity.arch);
  if (!arch || shape.threads() < 1) return std::nullopt;
  if (shape.threads() > (kernel.max_threads > 0 ? kernel.max_threads : target.max_threads))
    return Occupancy{0, "warps"};
  if (kernel.shared_bytes + shape.shared_bytes > target.max_shared_bytes) return Occupancy{0, "shared memory"};
  const auto [blocks, cause] = blocks_on_a_unit(*arch, kernel, shape);
  const std::int64_t waves = blocks * waves_of(*arch, shape);
  return Occupancy{static_cast<double>(waves) / static_cast<double>(slots_of(*arch)), cause, waves / simds};
}

}  // namespace warpfit::hip
