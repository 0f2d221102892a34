// Which of a problem's tolerances apply to a buffer: its own, or else those of [verify].
#pragma once

#include <map>
#include <string>

#include "core/problem.hpp"
#include "data/buffer_layout.hpp"

namespace warpfit {

struct AppliedTolerance {
  Tolerance floats;
  double integer_atol = 0;
};

// For each output and inout buffer, by name. An atol is for floats where there are any, and otherwise for integers, so
// that loosening a measurement never loosens an index beside it. Throws InputError for a buffer's tolerance that cannot
// apply.
std::map<std::string, AppliedTolerance> applied_tolerances(const KernelSpec& kernel,
                                                           const std::map<std::string, BufferLayout>& layouts);

}  // namespace warpfit
