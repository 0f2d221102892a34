// Whether a parameter's macro takes effect, and what else it replaces. The text only suggests lines to look at: the
// compiler decides, by building a copy of the program that has been edited at those lines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "device/compiler.hpp"

namespace warpfit {

// Compiles the program. Throws InputError at a #define or #undef of a parameter that the compiler reaches.
CompileResult compile_refusing_redefinitions(Compiler& compiler, Program program);

// An error message, if the first error in `log` is there because a define replaced something else of the same name.
std::optional<std::string> clash_of_names(Compiler& compiler, const Program& program, const std::string& log);

// Null if the place is in none of the files.
const SourceFile* file_at(const Place& place, const std::vector<SourceFile>& files);

}  // namespace warpfit
