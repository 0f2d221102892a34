// The options of `tune -- PROGRAM` and `run -- PROGRAM`.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "program/tune_program.hpp"

namespace warpfit {

// The program itself, and --dir.
void declare_program(Options& options, std::vector<std::string>& command, std::string& folder, const std::string& help);
void declare_program_tuning(Options& options, program::ProgramRequest& request);

// Whether any option that only means something for a program was given.
bool has_program_options(const program::ProgramRequest& request);

}  // namespace warpfit
