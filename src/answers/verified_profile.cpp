#include "answers/verified_profile.hpp"

#include <algorithm>

#include "core/verified.hpp"
#include "problems/problem_kind.hpp"

namespace warpfit {

VerifiedProfile verified_profile(const Store& store, const Problem& problem, const Size& size,
                                 const std::string& device_name) {
  const Lookup lookup = store.lookup(problem.name);
  const Size asked = problem.size.with(size);
  for (const Profile& profile : lookup.profiles()) {
    const Context& context = profile.context;
    if (context.device.name != device_name || !is_verified(context) || !(context.size == asked)) continue;
    const Answer answer = lookup.describe(profile, {.size = asked, .fingerprint = fingerprint(problem, asked)});
    if (answer.stale) return {.why_none = "its profile is stale, because " + answer.stale_reason};
    if (answer.failure == nullptr) return {.profile = profile};
  }
  return {.why_none = "it has not been tuned on " + device_name + " at " + asked.text()};
}

}  // namespace warpfit
