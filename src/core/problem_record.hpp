// A problem as the store records it, and the way back from that text to expressions.
#pragma once

#include <string>
#include <vector>

#include "core/problem.hpp"
#include "core/records.hpp"

namespace warpfit {

// `context` gives the fingerprint, or the version of a program that tunes itself. `default_size` is the problem's own
// size, as the store knows it.
ProblemRecord record_of(const Problem& problem, const Context& context, const Size& default_size);

// What a store says after it is given `offered`. A tuner knows no program's version, and a program that tunes itself
// knows no source, so each leaves the other's as it was.
ProblemRecord updated(const ProblemRecord& stored, ProblemRecord offered);

// Whether a kernel's results are judged against those of its default configuration.
bool default_is_reference(const Problem& problem);

// A parameter whose values the record lacks has only its default.
SpaceSpec space_of(const ProblemRecord& record);
std::vector<StartSpec> default_rules_of(const ProblemRecord& record);
std::vector<NamedExpression> formulas_of(const ProblemRecord& record);

}  // namespace warpfit
