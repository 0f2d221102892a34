// The stored winners of a program's captured problems, as rows that the injected libraries can substitute.
#pragma once

#include <string>
#include <vector>

#include "capture/bundle.hpp"
#include "db/store.hpp"
#include "program/program_folder.hpp"
#include "tune/environment.hpp"

namespace warpfit::program {

struct Replacement {
  SeenLaunch launch;
  capture::BundleRow row;  // Its range guards admit only the integers that the winner was verified with.
  std::string key;         // As winner_key() gives it.
};

struct Winner {
  Profile profile;
  std::vector<Replacement> replacements;
};

// Launches that will run as the program asks.
struct UnchangedLaunch {
  std::string kernel;
  std::string code;  // Empty where the problem could not be read.
  std::string reason;
};

struct Winners {
  std::vector<Winner> usable;
  std::vector<UnchangedLaunch> unchanged;
  // Their winners could not be built or verified here and now, but another time they might.
  std::vector<SeenLaunch> unbuilt;
  bool has_unread_problem = false;  // Its launches are then in none of the above.
};

// A winner is usable for a launch only if it beat the program's own, and was verified on every captured launch that the
// injected libraries cannot tell from that one. A problem that cannot be read or built is reported, and the rest go on.
Winners prepare_winners(const ProgramFolder& folder, const Store& store, const Environment& environment);

}  // namespace warpfit::program
