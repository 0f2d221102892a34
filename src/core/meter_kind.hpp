// What can be measured of a run besides its time. A meter runs a variant many times for one sample, so it is used only
// where the objective, a metric's formula or the user asks for what it gives. measure/meter.hpp opens them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/records.hpp"

namespace warpfit {

struct MeterKind {
  std::string name;
  std::vector<std::string> metrics;
  double sample_s = 0;    // About how long one sample takes.
  double resolution = 0;  // The least relative difference between two variants that one sample of each can show.
  // What a user must know to read its figures on that device; usually nothing.
  std::string (*caveat)(const DeviceIdentity& device) = nullptr;
};

// The names of some meters.
using Meters = std::vector<std::string>;

inline constexpr const char* energy_meter = "energy";

std::span<const MeterKind> meter_kinds();
// Throws InputError for an unknown name.
const MeterKind& meter_kind(std::string_view name);

}  // namespace warpfit
