// The one rule for whether a failed trial is held against a configuration.
#pragma once

#include <cstdint>

#include "db/definition.hpp"

namespace warpfit {

// What a failure means for the same configuration on its device at its size.
enum class Bearing : std::uint8_t {
  // It counts:
  own_context,      // It happened in the very context of the profile.
  current_source,   // It happened with the problem as it is now, in whatever mode and with whatever compiler.
  recorded,         // Another tuner saw it, and warpfit has not verified the configuration there.
  same_old_source,  // Its source has changed, but the configuration is offered on the strength of that source too.
  // It does not count:
  passed_since,     // The configuration has since passed there, so a driver or a compiler was at fault.
  verified_there,   // Another tuner saw it, with source that nobody knows, and warpfit verified the profile there.
  other_source,     // The source or the data has changed.
  other_reference,  // Its results differed from those of a reference that has since changed.
};

constexpr bool counts(Bearing bearing) { return bearing <= Bearing::same_old_source; }

// Why a configuration is offered.
struct Support {
  const Context* profile = nullptr;  // Null for a portable configuration and for the default.
  bool is_outdated = false;          // Its source has changed. Read only where `profile` is null.
};

Bearing bearing_of(const KnownFailure& failure, const Support& support, const Definition& problem,
                   const Request& request = {});

// Whether the code itself is at fault, so that it may be wrong at any size where it was not verified. A wrong result
// shows that. So does a crash that warpfit saw on a device like the one in question; on another, it may be that
// device's own. A launch that was too large, a slow run and a failed build show nothing.
bool shows_wrong_code(const KnownFailure& failure, bool is_on_like_device);

}  // namespace warpfit
