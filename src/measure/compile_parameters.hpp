// Whether a parameter's macro takes effect, and what else it replaces. The text only suggests lines to look at: the
// compiler decides, by building a copy of the program that has been edited at those lines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "device/compiler.hpp"

namespace warpfit {

// Throws InputError at the first #define or #undef of a parameter that the compiler reaches.
void refuse_redefined_parameters(Compiler& compiler, const Program& program);

// An error message, if the first error in `log` is there because a define replaced something else of the same name.
std::optional<std::string> clash_of_names(Compiler& compiler, const Program& program, const std::string& log);

// The source, then the headers in memory, then those on disk.
std::vector<SourceFile> user_files(const Program& program);
// Null if the place is in none of them.
const SourceFile* file_at(const Place& place, const std::vector<SourceFile>& files);

}  // namespace warpfit
