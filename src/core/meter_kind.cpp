#include "core/meter_kind.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace warpfit {
namespace {

// The MI210 is the one card of this architecture with a single die.
std::string energy_caveat(const DeviceIdentity& device) {
  const bool shares_its_card = device.arch.starts_with("gfx90a") && device.name.find("MI210") == std::string::npos;
  if (!shares_its_card) return "";
  return "an MI250 has one energy counter for its two devices, so these figures include whatever the other one ran";
}

}  // namespace

std::span<const MeterKind> meter_kinds() {
  static const std::vector<MeterKind> kinds = {
      {.name = energy_meter,
       .metrics = {"energy_j", "power_w"},
       .sample_s = 0.3,
       .resolution = 0.05,
       .caveat = energy_caveat},
  };
  return kinds;
}

const MeterKind& meter_kind(std::string_view name) {
  const std::span<const MeterKind> kinds = meter_kinds();
  const auto kind = std::ranges::find(kinds, name, &MeterKind::name);
  if (kind == kinds.end()) throw InputError("there is no meter called " + std::string(name));
  return *kind;
}

}  // namespace warpfit
