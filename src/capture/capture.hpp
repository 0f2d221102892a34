// `warpfit capture`: running an unedited program to list its kernels, or to make one launch of each named kernel into a
// problem.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include "capture/capture_kernels.hpp"

namespace warpfit::capture {

struct KernelListing {
  Exit exit;  // The program's.
  std::vector<KernelUse> kernels;
  std::vector<std::string> notices;
  // The InputError that says why there is no list. It is not thrown, because the program's own failure comes first.
  std::exception_ptr failure;
};

struct CaptureRequest {
  ProgramRun run;
  std::vector<std::string> kernels;
  std::uint64_t skip = 0;  // Launches of each that pass first.
  // Empty for one that is named after the kernel, or after the program if there are several kernels.
  std::string folder;
  CaptureOptions options;
};

// Both throw only before the program starts.
KernelListing list_kernels(const ProgramRun& run);
ProgramCapture capture_named_kernels(const CaptureRequest& request, const Environment& environment);

}  // namespace warpfit::capture
