// The one rule for how far from the sizes at which it was verified a configuration is trusted.
#pragma once

#include <optional>
#include <vector>

#include "db/lookup.hpp"

namespace warpfit {

// Its own size, and the others at which the tuner found it right.
std::vector<Size> verified_sizes(const Profile& profile);

// Nothing if it may answer at any size. `failures` are those that count against its configuration.
std::optional<SizeLimit> size_limit_of(const Profile& profile, const std::vector<const KnownFailure*>& failures);
std::optional<SizeLimit> size_limit_of(const Fallback& fallback, const std::vector<Profile>& profiles,
                                       const Definition& problem, const std::vector<const KnownFailure*>& failures);

}  // namespace warpfit
