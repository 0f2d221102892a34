// The order in which profiles answer a request. The lookup sorts by it, and an exported header holds it as numbers.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "db/definition.hpp"
#include "db/devices.hpp"

namespace warpfit {

// What a profile is worth wherever it is asked for.
struct TrustRank {
  bool other_objective = false;  // It was not tuned for time.
  int origin = 0;                // See origin_rank().
  bool stale = false;            // Its source, driver, compiler or parameters are not today's.

  auto operator<=>(const TrustRank&) const = default;
};

// Lower answers first, and an earlier member outweighs every later one. Times are not among them, because those of
// different modes and sizes cannot be compared. Of equal ranks, the profile that the store lists first answers.
struct Rank {
  bool other_device = false;  // It only shares the architecture.
  bool other_size = false;
  TrustRank trust;
  std::int64_t size_distance = 0;
  DeviceRank device;
  int mode = 0;  // See mode_rank().

  auto operator<=>(const Rank&) const = default;
};

// The profiles that could answer for this device at this full size, the best first.
std::vector<std::pair<Rank, const Profile*>> ranked_profiles(const std::vector<Profile>& profiles,
                                                             const Definition& problem, const DeviceIdentity& device,
                                                             const Size& size, const Request& request);

TrustRank trust_rank(const Profile& profile, const Definition& problem, const Request& request);
// Measured comes before imported, and imported before replayed.
int origin_rank(Origin origin);
// 0 for the usual timing mode and compiler, so that an experiment displaces nothing. A program's own times come last.
int mode_rank(const Context& context);

// The logarithm of the ratio of two sizes.
double log_step(double a, double b);
// The squared distance in log space, or nothing if a word differs. It is taken dimension by dimension, so that
// 64x4096 is not near 4096x64. A size that only one side has counts as a factor of e.
std::optional<std::int64_t> size_distance(const Size& asked, const Size& stored);
// Whether `stored` is the size `asked`. A built-in leaves out of a stored size what has no bearing on it, so a name
// that `stored` lacks does not count while it has its value in `usual`.
bool is_same_size(const Size& asked, const Size& usual, const Size& stored);

}  // namespace warpfit
