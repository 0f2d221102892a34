// `tune -- PROGRAM` and `run -- PROGRAM`, once their options are read. Each returns the exit status.
#pragma once

#include <string>
#include <vector>

#include "program/tune_program.hpp"

namespace warpfit {

// `progress` is told of each kernel's search.
int tune_whole_program(program::ProgramRequest request, SessionObserver& progress, const std::string& format);

// It ends as the program does, by the same signal if need be. With no winner, this process becomes the program.
int run_whole_program(const std::vector<std::string>& command, const std::string& folder, const std::string& db);

}  // namespace warpfit
