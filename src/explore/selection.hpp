// Which configurations `inspect` looks at.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/space.hpp"

namespace warpfit {

// Each takes a few kilobytes and a compile.
constexpr std::size_t most_inspected = 100000;

// Each combination of the values that `settings` (--set options) give, with the other parameters as in `defaults` or,
// where a constraint forbids that, as near to them as is valid. Throws JobError if no combination is valid.
std::vector<Configuration> set_configurations(const SpaceSpec& spec, const Configuration& defaults,
                                              const std::vector<std::string>& settings, const NamedValues& constants);

// `count` distinct valid configurations, or all of them if there are no more, in the space's order.
std::vector<Configuration> sample_configurations(const Space& space, std::size_t count, std::uint64_t seed);

}  // namespace warpfit
