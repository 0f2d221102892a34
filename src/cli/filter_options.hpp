// The options with which the commands that read the store choose among its profiles.
#pragma once

#include <string>

#include "cli/command.hpp"
#include "db/stored_problem.hpp"

namespace warpfit {

// --objective, --timing, --compiler and --origin, as filters.
struct FilterOptions {
  std::string objective;
  std::string timing;
  std::string compiler;
  std::string origin;

  void declare(Options& options);
  ProfileFilter filter() const;
};

void declare_allow_stale(Options& options, bool& allowed);

}  // namespace warpfit
