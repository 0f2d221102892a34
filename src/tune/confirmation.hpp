// Measures the search's leaders afresh, for the rules of core/decision.hpp. Only these figures are published.
#pragma once

#include <optional>

#include "tune/core/decision.hpp"
#include "tune/evaluator.hpp"

namespace warpfit {

// Nothing if no configuration works. A finalist that fails is recorded as failed, and the next best takes its place.
// Once `stop` asks to finish, it takes as few rounds as it can.
std::optional<Decision> confirm(const Job& job, Evaluator& evaluator, TrialLog& log,
                                const std::optional<Profile>& incumbent, const StopToken& stop = {});

}  // namespace warpfit
