// Drives the confirmation on an evaluator, has the winner checked, and stores it. Only these figures are published.
#pragma once

#include <functional>
#include <optional>
#include <variant>

#include "tune/core/decision.hpp"
#include "tune/evaluator.hpp"

namespace warpfit {

// A failed outcome, which rejects the configuration; or the evidence's `reach`, `why_own_size` and `other_sizes`.
using WinnerVerdict = std::variant<Outcome, Evidence>;
// A further check of a configuration that is about to win, which may be the default. It is called at most once for each
// configuration, before that is stored and while the evaluator is idle. A rejected configuration is recorded as failed,
// and the confirmation goes on with the next best.
using WinnerCheck = std::function<WinnerVerdict(const Configuration& config, const StopToken& stop)>;

// Nothing if no configuration works. Once `stop` asks to finish, it takes as few rounds as it can. Throws JobError if
// everything fails at once, and then holds that against no configuration.
std::optional<Decision> confirm_and_store(const Job& job, Evaluator& evaluator, TrialLog& log, Store& store,
                                          const StopToken& stop = {}, const WinnerCheck& check = {});

}  // namespace warpfit
