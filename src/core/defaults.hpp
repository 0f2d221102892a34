// The one rule for a problem's default configuration. The tuner, every lookup and every export use it.
#pragma once

#include <optional>
#include <vector>

#include "core/problem.hpp"

namespace warpfit {

// `config` in the space's own order and spelling, if all of its values are listed and it breaks no constraint.
// Here and below, `constants` are the sizes and `device.*`.
std::optional<Configuration> as_member(const SpaceSpec& space, const Configuration& config,
                                       const NamedValues& constants);

// `base` with the values of an entry of `starts` or `defaults`. Nothing if its `when` is false, or if the result is
// not a member of the space.
std::optional<Configuration> apply_entry(const StartSpec& entry, const Configuration& base, const SpaceSpec& space,
                                         const NamedValues& constants);

// The first entry of the `defaults` list that applies; else the parameters' own defaults, if they are valid together;
// else the valid configuration that is most like them. Nothing if no configuration is valid. Throws InputError for an
// expression that cannot be evaluated.
std::optional<Configuration> default_for(const SpaceSpec& space, const std::vector<StartSpec>& defaults,
                                         const NamedValues& constants);

}  // namespace warpfit
