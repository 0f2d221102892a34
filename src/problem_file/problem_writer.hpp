// Printing a problem of kernels as a problem file. `init` and `capture` both end here.
#pragma once

#include <map>
#include <string>

#include "core/problem.hpp"

namespace warpfit {

// Comments, each to stand above an entry or below a table's heading, by the names of EntryLines: "size",
// "parameters.BLOCK", "launch.grid". The empty name is the top of the file, and "end" is below the launches.
using ProblemComments = std::map<std::string, std::string>;

// Reading the text from `problem.location` gives the problem again. Paths are written relative to that place, and each
// of `problem.guesses` becomes a FILL IN mark on its entry's line.
std::string problem_file_text(const Problem& problem, const ProblemComments& comments = {});

// As a compiler option or a file's pattern must hold this text, since there a single brace starts a name.
std::string with_braces_doubled(const std::string& text);

}  // namespace warpfit
