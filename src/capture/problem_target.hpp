// Which problem of a folder a kernel's launches go to.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "capture/problem_folder.hpp"

namespace warpfit::capture {

// What to do where the folder has a problem of this kernel that the launches cannot be sizes of.
enum class WhenItDiffers : std::uint8_t {
  refuse,
  // If the code has changed, replace the problem. If the user has edited it, or only the buffers differ, write another.
  start_afresh,
  replace_always,  // Even where they could be.
};

struct ProblemTarget {
  ProblemNames names;
  std::optional<EarlierProblem> earlier;  // The problem that has this name now.
  bool adds_sizes = false;                // To that one. Otherwise it is replaced.
};

// For CaptureRecord::structure.
std::string structure_of(const KernelSource& source, const CapturedLaunch& launch);

// `in_use` names the problems that other kernels of this run have, which may get sizes but are never replaced.
// Throws InputError to refuse.
ProblemTarget choose_target(const ProblemFolder& folder, const std::string& kernel, const KernelSource& source,
                            const CapturedLaunch& launch, const std::string& device, WhenItDiffers policy,
                            const std::set<std::string>& in_use);

}  // namespace warpfit::capture
