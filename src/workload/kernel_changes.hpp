// The launch bounds and constant arguments that a configuration gives each kernel, worked out from its launches.
#pragma once

#include <string>
#include <vector>

#include "core/problem.hpp"
#include "data/known_types.hpp"
#include "source/kernel_change.hpp"

namespace warpfit {

struct ChangeScope {
  NamedValues values;  // Sizes, `device.*` and the configuration.
  KnownTypes types;
  Language language = Language::cuda;
};

// One for each kernel that is launched. `kernels` has a name for each launch, by which `scope.types` knows it. Throws
// InputError for a name in `fixes` that is no number among the arguments, or whose value differs between launches.
std::vector<KernelChange> kernel_changes(const std::vector<Parameter>& parameters,
                                         const std::vector<LaunchSpec>& launches,
                                         const std::vector<std::string>& kernels, const ChangeScope& scope);

// The numbers among a kernel's arguments, each with its place and without its bytes.
std::vector<FixedArgument> fixable_arguments(const KernelSignature& signature);

}  // namespace warpfit
