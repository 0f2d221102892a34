// Whether an answer rests on times that a program reported while it tuned itself.
#pragma once

#include <algorithm>

#include "db/lookup.hpp"

namespace warpfit {

inline bool is_online(const Profile& profile) { return profile.context.is_online(); }

// A portable configuration is ranked over every case of its kind, so one online case is enough.
inline bool rests_on_online(const Lookup& lookup, const Answer& answer) {
  if (answer.fallback == nullptr) return answer.profile != nullptr && is_online(*answer.profile);
  return std::ranges::any_of(lookup.profiles(), [&](const Profile& profile) {
    return is_online(profile) && profile.context.device.is_cpu == answer.fallback->is_cpu;
  });
}

}  // namespace warpfit
