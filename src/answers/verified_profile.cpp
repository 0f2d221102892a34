#include "answers/verified_profile.hpp"

#include <algorithm>

#include "answers/current_lookup.hpp"
#include "core/verified.hpp"
#include "db/rank.hpp"
#include "db/reach.hpp"
#include "problems/problem_kind.hpp"

namespace warpfit {

VerifiedProfile verified_profile(const Store& store, const Problem& problem, const Size& size,
                                 const std::string& device_name) {
  const Lookup lookup = current_lookup(store, problem, {.must_read = true});
  const Size asked = stored_size(problem, problem.size.with(size));
  std::string first_objection;
  for (const DeviceIdentity& device : lookup.devices()) {
    if (device.name != device_name) continue;
    for (const auto& [rank, profile] : ranked_profiles(lookup.profiles(), lookup.definition(), device, asked, {})) {
      if (profile->context.device != device || !is_verified(profile->context)) continue;
      if (std::ranges::count(verified_sizes(*profile), asked) == 0) continue;
      const std::optional<Refusal> refusal = lookup.objection_to(lookup.describe(*profile), device, asked, {});
      if (!refusal) return {.profile = *profile};
      if (!first_objection.empty()) continue;
      const bool is_stale = refusal->objection == Objection::stale;
      first_objection =
          (is_stale ? "its profile is stale, because " : "its profile is passed over, because ") + refusal->detail;
    }
  }
  if (!first_objection.empty()) return {.why_none = first_objection};
  return {.why_none = "no winner was verified on " + device_name + (asked.empty() ? "" : " at " + asked.text())};
}

}  // namespace warpfit
