// Telling a failure of the machine from a failure of the configuration that happened to be building or running.
#pragma once

#include "core/outcome.hpp"

namespace warpfit {

// Whether a compiler or a program failed because a disk was full, or because the system ran out of files or processes.
// The same configuration may well work in the next run, so the store and the compile cache do not keep such a failure.
bool is_machine_failure(Status status, std::string_view message);

inline bool is_machine_failure(const Outcome& outcome) { return is_machine_failure(outcome.status, outcome.message); }

}  // namespace warpfit
