// Verifies a winner away from the size at which it was tuned, which settles where its profile may answer.
#pragma once

#include "tune/measurement_setup.hpp"
#include "tune/winner.hpp"

namespace warpfit {

// A configuration that is wrong at one of the problem's `other_sizes` is rejected. Where the data can be generated, it
// is also verified at awkward sizes nearby; if it is wrong at one of those, it wins but answers at its own size alone.
// The check is empty for a whole program, whose results warpfit cannot verify. `context` is the tuning run's.
WinnerCheck check_at_other_sizes(const Instance& instance, const Context& context, const MeasureOptions& options,
                                 const Environment& environment);
// The same under MPI, where the instance's device belongs to another rank. Rank 0 uses one of its own of that kind.
WinnerCheck check_on_first_rank(Instance instance, const Context& context, const MeasureOptions& options,
                                const Environment& environment);

}  // namespace warpfit
