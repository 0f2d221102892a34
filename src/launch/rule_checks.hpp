// Trying a whole rule where it is most likely to break: at the ends of its values, and with threads to spare.
#pragma once

#include <optional>

#include "launch/launch_trials.hpp"

namespace warpfit::settling {

// Whether the kernel passes with as many spare threads along this axis as the rule may give it.
bool has_guard(LaunchTrials& trials, const LaunchRule& rule, std::size_t axis);
// The same for every axis along which the rule has spare threads.
bool has_its_guards(LaunchTrials& trials, const LaunchRule& rule);
// The given launch with exactly this many threads along the axis.
Attempt attempt_with_threads(const LaunchTrials& trials, const LaunchRule& rule, std::size_t axis,
                             std::int64_t threads);

// Whether the rule verifies where several parameters change at once. Where only the largest blocks are refused, it
// lowers the rule's limit instead.
bool holds_at_its_corners(LaunchTrials& trials, LaunchRule& rule);
// The same, and what it says of spare and of guessed threads: all that is asked of a rule at another size.
bool holds_again(LaunchTrials& trials, LaunchRule& rule);

// No block may launch a thread too many.
LaunchRule with_exact_threads(LaunchRule rule);

}  // namespace warpfit::settling
