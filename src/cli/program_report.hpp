// What `tune -- PROGRAM` and `run -- PROGRAM` print when they are done.
#pragma once

#include <string>

#include "program/run_program.hpp"
#include "program/tune_program.hpp"

namespace warpfit {

// `format` is "table", "json" or "csv".
void print_program_summary(const program::ProgramSummary& summary, const program::ProgramRequest& request,
                           const std::string& format);

// On standard error: how many launches were replaced, and why the others were not.
void print_substitutions(const program::SubstitutedEnd& end, const std::vector<program::UnchangedLaunch>& unchanged);
// The same where there was no winner to substitute, so that no launch was counted.
void print_unchanged(const std::vector<program::UnchangedLaunch>& unchanged, const std::string& program);

}  // namespace warpfit
