#include "scaffold/integer_values.hpp"

#include <algorithm>
#include <cmath>

namespace warpfit::scaffold {
namespace {

constexpr double usual_window = 3;
constexpr double usual_repeats = 4;

bool ends_a_region(const std::string& name, const Footprint& uses) {
  return std::ranges::any_of(uses.regions, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.ends, [&](const Polynomial& end) { return end.has(name); });
  });
}

bool adds_to(const std::string& name, const std::string& other, const Footprint& uses) {
  for (const auto& [region, use] : uses.regions) {
    for (const Polynomial& end : use.ends) {
      const Polynomial factor = end.coefficient_of(name);
      if (factor.has(other)) continue;
      const Polynomial other_factor = end.coefficient_of(other);
      const auto is_shared_term = [&](const auto& term) { return other_factor.terms().contains(term.first); };
      if (std::ranges::any_of(factor.terms(), is_shared_term)) return true;
    }
  }
  return false;
}

// As `k` in `x[i + k]`: it adds to an extent of the grid, along the same dimension of the data.
bool widens_an_extent(const std::string& name, const Footprint& uses) {
  if (!uses.limits.contains(name)) return false;
  for (const AxisUse& axis : uses.axes) {
    for (const std::string& other : axis.extent.value_or(1).names()) {
      const bool is_second = other != name && (!uses.limits_grid(name) || !uses.offsets.contains(other));
      if (is_second && (!uses.limits_grid(name) || uses.offsets.contains(name)) && adds_to(name, other, uses))
        return true;
    }
  }
  return false;
}

// A length that is taken for one of these shows in a trial run, since threads then overwrite each other's results.
// The opposite mistake would not show.
std::optional<double> window_or_step(const std::string& name, const Footprint& uses) {
  if (uses.divisors.contains(name)) return std::nullopt;
  if (uses.windows.contains(name) && uses.limits.contains(name)) return usual_window;
  if (uses.steps.contains(name) && !uses.limits.contains(name)) return 1;
  return std::nullopt;
}

}  // namespace

// A count of zero is only what the host's variable holds until the program has read its input.
std::optional<double> known_value(const KernelInput& input, const Footprint& uses) {
  const bool is_count = uses.limits.contains(input.name) && uses.multipliers.contains(input.name);
  return is_count && input.host_value == 0.0 ? std::nullopt : input.host_value;
}

std::optional<double> constant_for(const KernelInput& input, const Footprint& uses) {
  const std::string& name = input.name;
  const bool is_offset = uses.offsets.contains(name);
  const bool only_shifts =
      is_offset && !uses.divisors.contains(name) && !(uses.extents.contains(name) && ends_a_region(name, uses));
  const bool has_no_use = !is_offset && !uses.extents.contains(name) && !ends_a_region(name, uses);
  if (const auto known = known_value(input, uses)) {
    // An offset that the source chose for its own sizes could lie beyond the smaller ones for a CPU.
    if (only_shifts && !uses.overlaps.contains(name)) return std::abs(*known) < smallest_known_size ? *known : 0;
    const bool is_size = *known >= smallest_known_size || (*known > 1 && uses.limits_grid(name) && !is_offset);
    return is_size && (!has_no_use || uses.is_partial()) && input.type->size > 1 ? std::nullopt : known;
  }
  if (uses.overlaps.contains(name) || input.type->size == 1) return 1;
  if (has_no_use) return uses.is_partial() ? std::nullopt : std::optional(1);
  if (uses.team_sizes.contains(name)) return warp_threads;
  if (uses.shorten_rows.contains(name)) return usual_radius;
  if (only_shifts) return uses.bounds_a_loop(name) ? usual_radius : 0;
  const bool is_row_length = uses.multipliers.contains(name) && !uses.row_terms.contains(name);
  const bool is_padding = uses.subtracted.contains(name) && !is_row_length;
  if (is_padding && !uses.limits_grid(name)) return uses.bounds_a_loop(name) ? usual_radius : 1;
  if (widens_an_extent(name, uses)) return is_offset ? usual_radius : usual_window;
  if (uses.limits_grid(name)) return std::nullopt;
  const double repeats = uses.divisors.contains(name) ? 1 : usual_repeats;
  if (uses.moves_guarded_blocks(name)) return repeats;
  if (const auto small = window_or_step(name, uses)) return small;
  const bool only_repeats = uses.bounds_a_loop(name) && !ends_a_region(name, uses) && !uses.is_partial();
  return only_repeats ? std::optional(repeats) : std::nullopt;
}

}  // namespace warpfit::scaffold
