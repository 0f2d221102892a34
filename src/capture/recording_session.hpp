// One recording run of a program, and the problems that are made of what it saved.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "capture/capture_kernels.hpp"
#include "capture/problem_writing.hpp"
#include "capture/program_device.hpp"

namespace warpfit::capture {

// Throws InputError for what is wrong with the options, so that a simulation of hours is not run in vain.
void check_options(const CaptureOptions& options);

// The P=V,V of each --parameter that is for this kernel, or for any.
std::vector<std::string> parameter_options_for(const std::string& kernel, const CaptureOptions& options);

struct KernelToRecord {
  std::string name;                    // As the user or a listing gave it.
  std::vector<WantedLaunch> launches;  // The first that can be replayed is the one to search at.
  const KernelUse* listed = nullptr;   // If a listing chose them.
};

class RecordingSession {
 public:
  // `in_use` names the problems of the folder that other kernels of this program have.
  RecordingSession(const std::filesystem::path& folder, const CaptureOptions& options, WhenItDiffers policy,
                   std::set<std::string> in_use, const Environment& environment);

  // One kernel's failure never stops the rest. Throws InputError if the program cannot be started.
  ProgramCapture run(const ProgramRun& program, const std::vector<KernelToRecord>& kernels, std::uint64_t most_bytes);

 private:
  const KernelSource& source_of(const LaunchFacts& facts, const LaunchFolder& saved);
  void answer_questions(std::size_t launches);
  [[noreturn]] void explain_missing_launch(const WantedLaunch& wanted, const LaunchFolder& saved) const;
  SavedLaunch read_launch(const KernelToRecord& kernel, std::size_t which, std::size_t index);
  KernelToWrite read_kernel(const KernelToRecord& kernel, std::size_t first_index, std::vector<std::string>& notices);
  CapturedKernel capture(const KernelToRecord& kernel, std::size_t first_index, std::size_t kernels_left);
  void report_unused_parameters(std::vector<CapturedKernel>& kernels) const;

  ProblemFolder folder_;
  const CaptureOptions& options_;
  WhenItDiffers policy_;
  std::set<std::string> in_use_;
  const Environment& environment_;
  SpoolFolder spool_;
  ProgramDevices devices_;
  bool has_several_kernels_ = false;
  std::map<std::string, KernelSource> sources_;                // By LaunchFacts::code.
  std::map<std::string, std::exception_ptr> source_failures_;  // Likewise.
  std::map<std::size_t, std::exception_ptr> called_off_;       // By the launch's index in the request.
  std::vector<KernelUse> uses_;                                // In the recording run.
  std::set<std::string> parameters_made_;
};

}  // namespace warpfit::capture
