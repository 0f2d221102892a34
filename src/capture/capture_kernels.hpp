// Making a program's launches into problems: one run of the program records them all.
#pragma once

#include <chrono>
#include <exception>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "capture/kernel_use.hpp"
#include "capture/program_run.hpp"
#include "core/problem.hpp"
#include "device/device_info.hpp"
#include "tune/environment.hpp"

namespace warpfit::capture {

struct CaptureOptions {
  std::string source;                     // --source
  std::string build;                      // -p
  std::vector<std::string> defines;       // -D
  std::vector<std::string> include_dirs;  // -I
  // Each is [KERNEL.]P=V,V. One with no KERNEL is for every kernel that has such a name. A problem that gets none keeps
  // those of its earlier captures.
  std::vector<std::string> parameters;
  bool replace = false;  // --force: start each problem afresh, instead of adding sizes to it.
  // As in LaunchRequest. A problem that it cut short is captured again the next time.
  std::optional<std::chrono::steady_clock::time_point> deadline;
};

struct CapturedProblem {
  std::string path;  // The problem file.
  Size size;         // Where to search: the first launch of the shape that took most of the kernel's time in this run.
  std::vector<Size> sizes;       // Every launch that the problem has of this run, beginning with `size`.
  DeviceInfo device;             // The one that the program used.
  bool is_default_size = false;  // Whether `size` is the one in [size].
  bool is_new = true;            // False if the folder had all these launches already.
};

struct CapturedKernel {
  std::string name;  // As the source would write it.
  std::optional<CapturedProblem> problem;
  std::string why_none;
  std::exception_ptr failure;  // The InputError or JobError that `why_none` is the text of.
  std::vector<std::string> notices;
};

struct ProgramCapture {
  std::optional<ProgramEnd> end;        // Of the recording run. None if nothing had to be recorded.
  std::vector<CapturedKernel> kernels;  // One for each that was asked for, in that order.
};

// For each kernel of a listing, makes a problem in `folder` of its first launch, a late one, and each common shape.
// Launches that the folder already has are not recorded again, other input adds sizes, and a kernel whose code has
// changed is captured afresh. One kernel's failure never stops the rest. Throws InputError for bad options, before the
// program starts, or if it cannot be started.
ProgramCapture capture_kernels(const ProgramRun& run, const std::vector<KernelUse>& kernels,
                               const std::filesystem::path& folder, const CaptureOptions& options,
                               const Environment& environment);

// The files in `folder` that capture wrote, by name. None if there is no such folder. It does not load them.
std::vector<std::string> captured_problem_files(const std::filesystem::path& folder);

// Whether the copied source, the options, the defines and the kernel's name are still as capture wrote them. Then the
// default configuration is the program's own code. Edits to the user's real files are CaptureRecord::later_edits.
bool has_code_as_captured(const Problem& problem);

}  // namespace warpfit::capture
