// Options that several commands share, and what they mean.
#pragma once

#include <string>
#include <vector>

#include "answers/names.hpp"
#include "cli/command.hpp"
#include "core/problem.hpp"

namespace warpfit {

// WARPFIT_DB, else ./warpfit.db.
std::string usual_db();
// --db. After parsing, `path` is the option, else the usual one.
void declare_db(Options& options, std::string& path);
// --format table|json|csv.
void declare_format(Options& options, std::string& format);
// --size, repeatable.
void declare_sizes(Options& options, std::vector<std::string>& sizes);
// --set, repeatable: see narrowed().
void declare_settings(Options& options, std::vector<std::string>& settings);

// One for each --size; one empty set of overrides where there is none.
std::vector<Size> parse_sizes(const std::vector<std::string>& sizes);

// A built-in's name, a problem file or a T1 file. Prints its warnings.
Problem load_problem(const std::string& name_or_path);

}  // namespace warpfit
