// The conventions of Kernel Tuner that its users' kernels rely on and that a list of macros cannot express.
#pragma once

#include "core/value.hpp"
#include "device/compiler.hpp"

namespace warpfit {

// `program.defines` must already hold the parameters.
void apply_kernel_tuner_macros(Program& program, const Configuration& config);

}  // namespace warpfit
