// Whether a stored profile is still right, fresh and as fast as it was.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "db/lookup.hpp"
#include "tune/measurement_setup.hpp"

namespace warpfit {

enum class CheckStatus : std::uint8_t { ok, wrong, stale, slower, skipped };

std::string_view to_string(CheckStatus status);

struct Finding {
  CheckStatus status = CheckStatus::ok;
  std::string reason;
  std::optional<double> time_ms;
};

struct CheckSettings {
  Size overrides;
  std::optional<std::int64_t> tolerance_percent;
  MeasureOptions measure;  // The timing mode and the compiler are the profile's.
};

// `lookup` is judged by `problem`, and has the profile.
Finding check_profile(const Problem& problem, const Lookup& lookup, const Profile& profile, const DeviceInfo& device,
                      const CheckSettings& settings, const Environment& environment);

}  // namespace warpfit
