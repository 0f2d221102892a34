// A sketch that has been run, and the steps that amend one by running others.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scaffold/flaws.hpp"
#include "scaffold/sized_sketch.hpp"
#include "scaffold/trial_runner.hpp"

namespace warpfit::scaffold {

struct Attempt {
  SizedSketch sized;
  TrialRun run;  // At the size for a CPU.
  std::vector<Flaw> flaws;
  std::string grid_doubt;  // Why the grid may not cover the data. Empty if it does.

  const Sketch& sketch() const { return sized.sketch(); }
  // Why its launch is not confirmed. Empty if it is.
  std::string doubt() const;
};

// Throws InputError for a sketch whose formulas cannot be evaluated.
Attempt make_attempt(const Subject& subject, Sketch sketch, TrialRunner& runner);
// At another size, or with another grid.
TrialRun run_again(const Attempt& attempt, const Size& size, TrialRunner& runner,
                   const std::optional<Dimensions>& grid = std::nullopt);

// Tries other blocks, integers and data where a flaw points to them, and keeps what lessens the flaws. With
// `only_fatal` it stops once the kernel runs and changes something.
Attempt with_fewer_flaws(Attempt attempt, TrialRunner& runner, bool only_fatal);
// Launches larger grids, to see where the kernel stops finding work.
Attempt with_settled_grid(Attempt attempt, TrialRunner& runner);
// Gives the buffers and shared memory that the kernel overran, or whose indexes could not be followed, what it touched.
Attempt with_settled_counts(Attempt attempt, TrialRunner& runner);

// All of the above, from the first sketch.
Attempt best_attempt(const Subject& subject, TrialRunner& runner);

}  // namespace warpfit::scaffold
