// `warpfit capture`: running an unedited program to list its kernels, or to make one launch into a problem.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "capture/kernel_source.hpp"
#include "capture/problem_folder.hpp"
#include "capture/program_run.hpp"

namespace warpfit::capture {

struct CaptureRequest {
  ProgramRun run;
  WantedLaunch launch;
  std::string folder;  // Empty for one that is named after the kernel.
  SourceOptions source;
  std::vector<std::string> parameter_options;  // Empty for those of the earlier captures.
  bool replace = false;
};

struct CaptureResult {
  Exit exit;  // The program's.
  std::vector<KernelUse> kernels;
  std::optional<WrittenProblem> problem;
  std::vector<std::string> notices;
  // The InputError or JobError that says why there is no problem, or no list. It is not thrown, because the program's
  // own failure comes first.
  std::exception_ptr failure;
};

// Both throw only before the program starts.
CaptureResult list_kernels(const ProgramRun& run);
CaptureResult capture_launch(const CaptureRequest& request);

}  // namespace warpfit::capture
