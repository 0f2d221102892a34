// What a compile worker does round each compile, whatever the back end.
#pragma once

#include "device/compiler.hpp"

namespace warpfit {

// Compiles, and holds the result to three rules:
// - A parameter takes effect. If the source or a header redefines one, this throws InputError with the place.
// - Every file that was read is tracked. If one is not, the result is a compile_error that names it, and if a tracked
//   file has changed since the program was planned, this throws JobError.
// - A failure's log starts in the user's own file, and names the parameter if its macro replaced some other name.
CompileResult checked_compile(Compiler& compiler, const Program& program);

}  // namespace warpfit
