// Runs a program with its stored winners substituted.
#pragma once

#include <string>
#include <vector>

#include "capture/kernel_use.hpp"
#include "program/winners.hpp"
#include "system/child.hpp"

namespace warpfit::program {

// Nothing here may keep a simulation from starting. So a store, a folder or a problem that is missing or damaged gives
// a notice and fewer rows, and never an error.
struct Substitution {
  std::vector<capture::BundleRow> rows;
  std::vector<UnchangedLaunch> unchanged;
};

Substitution plan_substitution(const ProgramFolder& folder, const std::string& db, const Environment& environment);

struct SubstitutedEnd {
  Exit exit;
  std::vector<capture::KernelSubstitutions> kernels;
  std::string why_none_was_seen;  // If there are no kernels.
};

// The program has our standard streams. It throws only before the program has started.
SubstitutedEnd run_with_winners(const std::vector<std::string>& command, const ProgramFolder& folder,
                                const std::vector<capture::BundleRow>& rows);

}  // namespace warpfit::program
