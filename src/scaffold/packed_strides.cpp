#include "scaffold/packed_strides.hpp"

#include <algorithm>
#include <vector>

namespace warpfit::scaffold {
namespace {

bool is_only_a_stride(const Footprint& uses, const std::string& name) {
  const bool shapes_grid = uses.limits_grid(name) || uses.moves_guarded_blocks(name);
  return !shapes_grid && !uses.limits.contains(name) && !uses.divisors.contains(name) &&
         !uses.joint_multipliers.contains(name);
}

// The innermost first.
std::vector<std::string> open_strides_of(const RegionUse& region, const Footprint& uses,
                                         const std::set<std::string>& open) {
  std::vector<std::string> names;
  for (const auto& [name, stride] : region.strides) {
    if (open.contains(name) && is_only_a_stride(uses, name)) names.push_back(name);
  }
  std::ranges::stable_sort(names, {}, [&region](const std::string& name) { return region.strides.at(name).depth; });
  return names;
}

// Results that stop short of a size, as at `nx - 1`, leave a halo that the stride spans too.
Polynomial with_halo(const Polynomial& bytes) {
  Polynomial whole;
  for (const auto& [powers, coefficient] : bytes.terms()) {
    if (coefficient > 0) whole = whole + Polynomial(powers, coefficient);
  }
  return whole;
}

void pack_region(const RegionUse& region, const std::vector<std::string>& names,
                 std::map<std::string, Polynomial>& packed) {
  const auto has_them_all = [&names](const Polynomial& end) {
    return std::ranges::all_of(names, [&end](const std::string& name) { return end.has(name); });
  };
  const auto end = std::ranges::find_if(region.ends, has_them_all);
  if (end == region.ends.end() || depends_on_data(*end)) return;
  for (const std::string& name : names) {
    Polynomial inner_bytes = *end;
    for (const std::string& other : names)
      inner_bytes = inner_bytes.with(other, packed.contains(other) ? packed.at(other) : 0);
    packed.emplace(name, with_halo(inner_bytes) * (1 / region.strides.at(name).unit_bytes));
  }
}

}  // namespace

std::map<std::string, Polynomial> packed_strides(const Footprint& uses, const std::set<std::string>& open) {
  std::map<std::string, Polynomial> packed;
  // A stride that is too short for a result does more harm than one that is too short for an input.
  for (const bool is_written : {true, false}) {
    for (const auto& [name, region] : uses.regions) {
      if (region.is_written != is_written || region.is_shared) continue;
      const std::vector<std::string> names = open_strides_of(region, uses, open);
      const bool is_in_bytes =
          names.size() == 1 && region.strides.at(names.front()).unit_bytes == 1 && region.widest_access > 1;
      if (names.size() > 1 || is_in_bytes) pack_region(region, names, packed);
    }
  }
  return packed;
}

}  // namespace warpfit::scaffold
