// The strictest question that a store can be asked: was this very launch checked?
#pragma once

#include <optional>
#include <string>

#include "core/problem.hpp"
#include "db/store.hpp"

namespace warpfit {

struct VerifiedProfile {
  std::optional<Profile> profile;
  std::string why_none;  // Where there is no profile: a clause such as "it has not been tuned".
};

// The profile of the device with that name which warpfit verified at exactly this size, as its own size or as one of
// its `evidence.other_sizes`. It is fresh for the problem as it is now, and no failure is known against it there.
// `size` overrides the problem's own.
VerifiedProfile verified_profile(const Store& store, const Problem& problem, const Size& size,
                                 const std::string& device_name);

}  // namespace warpfit
