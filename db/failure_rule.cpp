#include "db/failure_rule.hpp"

#include "core/verified.hpp"
#include "db/devices.hpp"
#include "db/staleness.hpp"

namespace warpfit {
namespace {

bool was_verified_there(const Context* profile, const Context& place) {
  if (profile == nullptr || !is_verified(*profile)) return false;
  return profile->size == place.size && same_hardware(profile->device, place.device);
}

bool rests_on_same_source(const Support& support, const Context& failed) {
  if (support.profile == nullptr) return support.is_outdated;
  const Context& tuned = *support.profile;
  return tuned.source() == failed.source() && tuned.reference == failed.reference;
}

}  // namespace

Bearing bearing_of(const KnownFailure& failure, const Support& support, const Definition& problem,
                   const Request& request) {
  const Context& failed = failure.context;
  if (support.profile != nullptr && *support.profile == failed) return Bearing::own_context;
  if (failure.worked_since) return Bearing::passed_since;
  if (!failed.is_measured()) {
    return was_verified_there(support.profile, failed) ? Bearing::verified_there : Bearing::recorded;
  }

  const Staleness changes = staleness_of(failed, problem, request);
  if (changes.has(Change::source)) {
    return rests_on_same_source(support, failed) ? Bearing::same_old_source : Bearing::other_source;
  }
  if (changes.has(Change::data)) return Bearing::other_source;
  // A crash is a crash, whatever the reference was.
  if (changes.has(Change::reference) && failure.status == Status::wrong_result) return Bearing::other_reference;
  return Bearing::current_source;
}

bool shows_wrong_code(const KnownFailure& failure, bool is_on_like_device) {
  if (failure.status == Status::wrong_result) return true;
  return failure.status == Status::crash && failure.context.is_measured() && is_on_like_device;
}

}  // namespace warpfit
