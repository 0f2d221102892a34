#include "tune/awkward_sizes.hpp"

#include <algorithm>
#include <set>

namespace warpfit {
namespace {

// A smaller number may be an exponent, so raising it could multiply the data.
constexpr std::int64_t least_extent = 64;
// A larger one is a seed or a mask. No device holds that many elements.
constexpr std::int64_t most_extent = std::int64_t{1} << 40;

bool is_extent(const Value& value) {
  return value.is_int() && value.as_int() >= least_extent && value.as_int() <= most_extent;
}

bool is_odd_prime(std::int64_t number) {
  if (number < 3 || number % 2 == 0) return false;
  for (std::int64_t divisor = 3; divisor * divisor <= number; divisor += 2) {
    if (number % divisor == 0) return false;
  }
  return true;
}

// `step` is -1 or 1.
Size awkward_size(const Size& size, std::int64_t granule, std::int64_t step) {
  Size awkward = size;
  std::set<std::int64_t> taken;
  for (const auto& [name, value] : size) {
    if (!is_extent(value)) continue;
    std::int64_t multiple = value.as_int() / granule + step;
    // Below 3 there is no odd prime, so the search ends at the granule itself.
    while (multiple > 1 && (!is_odd_prime(multiple) || taken.contains(multiple))) multiple += step;
    taken.insert(multiple);
    awkward.set(name, multiple * granule);
  }
  return awkward;
}

}  // namespace

std::vector<std::int64_t> granules_of(const Size& size) {
  std::optional<std::int64_t> smallest;
  for (const auto& [name, value] : size) {
    if (is_extent(value)) smallest = std::min(value.as_int(), smallest.value_or(most_extent));
  }
  std::vector<std::int64_t> granules;
  for (std::int64_t granule = 1; 2 * granule <= smallest.value_or(0); granule *= 2) granules.push_back(granule);
  return granules;
}

Size awkward_size_below(const Size& size, std::int64_t granule) { return awkward_size(size, granule, -1); }

Size awkward_size_above(const Size& size, std::int64_t granule) { return awkward_size(size, granule, 1); }

Size with_extents_doubled(const Size& size) {
  Size doubled = size;
  for (const auto& [name, value] : size) {
    if (is_extent(value)) doubled.set(name, 2 * value.as_int());
  }
  return doubled;
}

std::optional<Size> with_small_numbers_lowered(const Size& size) {
  Size lowered = size;
  for (const auto& [name, value] : size) {
    const bool is_small = value.is_int() && value.as_int() > 1 && value.as_int() < least_extent;
    if (is_small) lowered.set(name, value.as_int() - 1);
  }
  return lowered == size ? std::nullopt : std::optional(lowered);
}

}  // namespace warpfit
