// From a kernel's saved launches to its problem in a folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "capture/problem_target.hpp"

namespace warpfit::capture {

struct KernelToWrite {
  std::string name;  // As the source would write it.
  KernelSource source;
  DeviceInfo device;
  std::vector<SavedLaunch> launches;  // They have one layout, and there is at least one.
  // P=V,V for each --parameter. Empty to keep those of the earlier captures.
  std::vector<std::string> parameter_options;
  std::vector<std::string> optional_parameters;  // The names among those that this kernel need not have.
  std::optional<std::chrono::steady_clock::time_point> deadline;
};

struct WrittenProblem {
  CapturedProblem problem;
  std::vector<std::string> parameters;  // The names of all that it has.
  std::vector<std::string> notices;
};

// The problem is built and tried inside `staging`, a new folder on the same file system, and then moved into place. So
// nothing in `folder` has changed if this throws InputError or JobError.
WrittenProblem write_problem(const KernelToWrite& kernel, const ProblemFolder& folder, const ProblemTarget& target,
                             const std::filesystem::path& staging, bool overwrite, const Environment& environment);

}  // namespace warpfit::capture
