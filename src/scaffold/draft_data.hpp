// The lines of a draft that give a kernel its data: [buffers], [variables] and `args`.
#pragma once

#include <string>
#include <vector>

#include "scaffold/draft.hpp"
#include "scaffold/launch_plan.hpp"

namespace warpfit::scaffold {

struct DraftedData {
  std::vector<DraftLine> buffers;
  std::vector<DraftLine> variables;
  DraftLine args;
  std::optional<DraftLine> shared;
};

// Throws InputError where the kernel has nowhere to put a result.
DraftedData draft_data(const ChosenKernel& chosen, const KernelInputs& inputs, const LaunchPlan& plan);

}  // namespace warpfit::scaffold
