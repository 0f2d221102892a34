#include "exports/exported_instance.hpp"

#include "workload/instance.hpp"

namespace warpfit {
namespace {

// The device need not be here, so its limits are those that the store kept. A portable configuration gets the usual.
DeviceInfo device_of(const Selection& selection) {
  const Profile* profile = selection.answer.profile;
  if (profile == nullptr) return {.identity = selection.device, .index = -1};
  DeviceInfo device{.identity = profile->context.device, .index = -1};
  const NamedValues facts = device.facts().with(profile->device_facts);
  device.max_threads = facts.at("device.max_threads").as_int();
  device.max_shared_bytes = facts.at("device.max_shared_bytes").as_int();
  device.warp_size = static_cast<int>(facts.at("device.warp_size").as_int());
  device.l2_bytes = facts.at("device.l2_bytes").as_int();
  return device;
}

}  // namespace

Instance instance_of(const Problem& problem, const Selection& selection) {
  // The store may know a size by other names than the problem does, and the problem may have changed since.
  Size size;
  for (const auto& [name, value] : selection.answer.size) {
    if (problem.size.find(name) != nullptr) size.set(name, value);
  }
  return make_instance(problem, device_of(selection), size);
}

}  // namespace warpfit
