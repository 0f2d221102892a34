// The order in which profiles answer a request. The lookup sorts by it, and an exported header holds it as numbers.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/constraints.hpp"
#include "db/devices.hpp"
#include "db/lookup.hpp"

namespace warpfit {

// What a profile is worth wherever it is asked for.
struct TrustRank {
  bool other_objective = false;  // It was not tuned for time.
  int origin = 0;                // See origin_rank().
  bool stale = false;

  auto operator<=>(const TrustRank&) const = default;
};

// How closely the device of a profile resembles the one that was asked for.
struct DeviceRank {
  Kinship kinship = Kinship::unrelated;
  bool other_backend = false;
  std::int64_t units_gap = 0;  // Where the asked device's units are unknown, the larger chip is the nearer.

  auto operator<=>(const DeviceRank&) const = default;
};

// Lower answers first, and an earlier member outweighs every later one. Times are not among them, because those of
// different modes and sizes cannot be compared. Of equal ranks, the profile that the store lists first answers.
struct Rank {
  bool other_device = false;  // It only shares the architecture.
  bool other_size = false;
  TrustRank trust;
  std::int64_t size_distance = 0;
  DeviceRank device;
  int unusualness = 0;

  auto operator<=>(const Rank&) const = default;
  MatchKind match() const;
};

TrustRank trust_rank(const Lookup& lookup, const Profile& profile, const Request& request);
DeviceRank device_rank(const DeviceIdentity& asked, const DeviceIdentity& stored);

// Distances are whole numbers of this unit, so that rounding errors never decide between two equally near sizes.
inline constexpr double distance_unit = 1e-9;
// The logarithm of the ratio of two sizes.
double log_step(double a, double b);
// The squared distance in log space, or nothing if a word differs. It is taken dimension by dimension, so that
// 64x4096 is not near 4096x64. A size that only one side has counts as a factor of e.
std::optional<std::int64_t> size_distance(const Size& asked, const Size& stored);
// Whether `stored` is the size `asked`. A built-in leaves out of a stored size what has no bearing on it, so a name
// that `stored` lacks does not count while it has its value in `usual`.
bool is_same_size(const Size& asked, const Size& usual, const Size& stored);

// The configurations whose failure counts against an answer. They differ once the problem's parameters have changed:
// the stored one, the one that is given, and that one without the parameters that the problem lacks.
std::vector<Configuration> forms_of(const Answer& answer, const Configuration& defaults);

// What constraints may read besides sizes and parameters: the facts that were stored, with the asked device's own.
NamedValues device_scope(const NamedValues& stored_facts, const DeviceIdentity& asked);
// The distinct facts of the stored CPUs or GPUs; never none. A portable configuration is for a device whose limits
// are unknown, so it must fit all of these.
std::vector<NamedValues> stored_device_facts(const Lookup& lookup, bool is_cpu);

}  // namespace warpfit
