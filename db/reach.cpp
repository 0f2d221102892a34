#include "db/reach.hpp"

#include <algorithm>
#include <map>

#include "db/devices.hpp"
#include "db/failure_rule.hpp"

namespace warpfit {
namespace {

Refusal wrong_elsewhere(const KnownFailure& failure) {
  return {Objection::wrong_elsewhere, "it gave " + std::string(to_string(failure.status)) + " on " +
                                          failure.context.place() + ", and was not verified at this size"};
}

// The profiles of the trials over which the store ranked this portable configuration.
std::vector<const Profile*> family_of(const Fallback& fallback, const std::vector<Profile>& profiles,
                                      const Definition& problem) {
  std::vector<const Profile*> all;
  std::vector<const Profile*> fresh;
  for (const Profile& profile : profiles) {
    const Context& context = profile.context;
    if (context.device.is_cpu != fallback.is_cpu || !(words_of(context.size) == fallback.words)) continue;
    all.push_back(&profile);
    if (!staleness_of(context, problem).any()) fresh.push_back(&profile);
  }
  return fresh.empty() ? all : fresh;
}

// The store counts the cases in which a portable configuration ran, and does not name them. But if a size has more
// cases than it missed, it must have run at that size.
std::vector<Size> sizes_where_it_ran(const Fallback& fallback, const std::vector<const Profile*>& family) {
  std::map<std::string, std::vector<DeviceIdentity>> devices_by_size;
  std::map<std::string, Size> sizes;
  for (const Profile* profile : family) {
    const Context& context = profile->context;
    std::vector<DeviceIdentity>& devices = devices_by_size[context.size.key()];
    if (std::ranges::count(devices, context.device) == 0) devices.push_back(context.device);
    if (std::ssize(devices) > fallback.cases - fallback.measured) sizes.emplace(context.size.key(), context.size);
    if (!(profile->best.config == fallback.config)) continue;
    for (const Size& size : verified_sizes(*profile)) sizes.emplace(size.key(), size);
  }
  std::vector<Size> distinct;
  distinct.reserve(sizes.size());
  for (const auto& [key, size] : sizes) distinct.push_back(size);
  return distinct;
}

}  // namespace

std::vector<Size> verified_sizes(const Profile& profile) {
  std::vector<Size> sizes{profile.context.size};
  for (const Size& other : profile.evidence.other_sizes) sizes.push_back(profile.context.size.with(other));
  return sizes;
}

std::optional<SizeLimit> size_limit_of(const Profile& profile, const std::vector<const KnownFailure*>& failures) {
  if (profile.evidence.reach == Reach::own_size) {
    const std::string& why = profile.evidence.why_own_size;
    return SizeLimit{
        verified_sizes(profile),
        {Objection::own_size_only, "it answers only where it was verified" + (why.empty() ? "" : ": " + why)}};
  }
  for (const KnownFailure* failure : failures) {
    const bool has_same_architecture = kinship(profile.context.device, failure->context.device) != Kinship::unrelated;
    if (shows_wrong_code(*failure, has_same_architecture))
      return SizeLimit{verified_sizes(profile), wrong_elsewhere(*failure)};
  }
  return std::nullopt;
}

std::optional<SizeLimit> size_limit_of(const Fallback& fallback, const std::vector<Profile>& profiles,
                                       const Definition& problem, const std::vector<const KnownFailure*>& failures) {
  const std::vector<const Profile*> family = family_of(fallback, profiles, problem);
  for (const KnownFailure* failure : failures) {
    const bool is_of_its_kind = failure->context.device.is_cpu == fallback.is_cpu;
    if (shows_wrong_code(*failure, is_of_its_kind))
      return SizeLimit{sizes_where_it_ran(fallback, family), wrong_elsewhere(*failure)};
  }

  // A portable configuration goes no further than a winner does. Where no winner was checked at other sizes, as with
  // recordings and whole programs, all are trusted alike.
  bool any_was_checked = false;
  bool passed_nearby = false;
  bool is_confined = false;
  for (const Profile* profile : family) {
    const Reach reach = profile->evidence.reach;
    any_was_checked |= reach != Reach::unchecked;
    if (!(profile->best.config == fallback.config)) continue;
    passed_nearby |= reach == Reach::nearby;
    is_confined |= reach == Reach::own_size;
  }
  if (!any_was_checked || (passed_nearby && !is_confined)) return std::nullopt;
  return SizeLimit{sizes_where_it_ran(fallback, family),
                   {Objection::not_checked_here, "it was not verified at this size, nor found right at awkward ones"}};
}

}  // namespace warpfit
