// Which values may be handed to a user's own build or program, and by what means.
#pragma once

#include <optional>
#include <string>

#include "core/records.hpp"

namespace warpfit {

// A variant that was compiled for one value of an argument is right only behind the check that substitution makes. So
// everything else gets the same configuration with such parameters at their defaults,
Configuration with_no_argument_fixed(const ProblemRecord& record, Configuration config);
// or without them.
Configuration without_fixed_arguments(const ProblemRecord& record, const Configuration& config);

// The values that differ from the source's own, and that only an edit of the source can give.
Configuration values_needing_patch(const ProblemRecord& record, const Configuration& config);

// Why nothing of this problem may be delivered yet, if that is so.
std::optional<std::string> why_undeliverable(const ProblemRecord& record);

}  // namespace warpfit
