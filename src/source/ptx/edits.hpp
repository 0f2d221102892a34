// Launch bounds and constant arguments, as edits of a kernel's PTX.
#pragma once

#include <vector>

#include "device/compiler.hpp"
#include "source/kernel_change.hpp"

namespace warpfit::ptx_text {

// Throws InputError if the source has no such kernel.
std::vector<SourceEdit> edits_for(const SourceFile& source, const KernelChange& change);

}  // namespace warpfit::ptx_text
