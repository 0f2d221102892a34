// Which stored devices a name means, and when two descriptions are the same hardware.
#pragma once

#include <compare>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/records.hpp"

namespace warpfit {

// Nearer first.
enum class Kinship : std::uint8_t { same_name, renamed, same_architecture, unrelated };

// A field that either side leaves empty or zero does not tell them apart. A CPU and a GPU are always unrelated.
Kinship kinship(const DeviceIdentity& asked, const DeviceIdentity& stored);
inline bool same_hardware(const DeviceIdentity& a, const DeviceIdentity& b) {
  return kinship(a, b) <= Kinship::renamed;
}
// Whether the stored device could be the asked one. A request without a name stands for every device of its
// architecture, or for every GPU.
bool could_be(const DeviceIdentity& asked, const DeviceIdentity& stored);

// How closely a stored device resembles the one that was asked for. Lower is nearer.
struct DeviceRank {
  Kinship kinship = Kinship::unrelated;
  bool other_backend = false;
  std::int64_t units_gap = 0;  // Where the asked device's units are unknown, the larger chip is the nearer.

  auto operator<=>(const DeviceRank&) const = default;
};
DeviceRank device_rank(const DeviceIdentity& asked, const DeviceIdentity& stored);
// Distances are whole numbers of this unit, so that rounding errors never decide between two that are equal.
inline constexpr double distance_unit = 1e-9;

// Whether two names, or two architectures, differ at most in spelling.
bool same_name(const DeviceIdentity& a, const DeviceIdentity& b);
bool same_architecture(const DeviceIdentity& a, const DeviceIdentity& b);

// The devices that --device means, in any letter case:
//   nothing, or `all`     every stored device
//   `cpu`, `cuda[:N]`...  those stored through that back end
//   a name                that device; whole words of it will do, such as A100
//   an architecture       those that have it
// A back end or architecture that is not in the store gives one nameless device, for which a lookup falls back.
// Any other word is an InputError with the nearest spelling.
std::vector<DeviceIdentity> select_devices(std::string_view word, const std::vector<DeviceIdentity>& stored);
// The same for one word, but an unknown one gives no device.
std::vector<DeviceIdentity> matching_devices(std::string_view word, const std::vector<DeviceIdentity>& stored);
// Those of `devices` that a problem was tuned on, or all of them if it was tuned on none.
std::vector<DeviceIdentity> prefer_tuned(std::vector<DeviceIdentity> devices, const std::vector<DeviceIdentity>& tuned);
// The one device to ask for when a word means several: the whole card where they share a name, else their
// architecture where they share that, else any GPU or any CPU.
DeviceIdentity common_device(const std::vector<DeviceIdentity>& devices);
// Fills in what `asked` leaves out. A name alone may be anything that --device takes. `tuned` are the problem's own
// devices, and `known` all that the store has.
DeviceIdentity completed_device(const DeviceIdentity& asked, const std::vector<DeviceIdentity>& tuned,
                                const std::vector<DeviceIdentity>& known);
// By name, each once.
void sort_distinct_devices(std::vector<DeviceIdentity>& devices);

}  // namespace warpfit
