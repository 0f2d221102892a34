// The user's program, run again and again with the same input while it is tuned.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "capture/program_run.hpp"
#include "program/judge.hpp"
#include "system/files.hpp"

namespace warpfit::program {

struct KernelListing {
  std::vector<capture::KernelUse> kernels;  // By falling time. Never empty.
  double wall_ms = 0;
};

struct SubstitutedRun {
  FinishedRun run;
  std::vector<capture::KernelSubstitutions> substitutions;
};

// Every call throws Interrupted if the user stopped that run.
class RepeatedProgram {
 public:
  // Takes our standard input, to give it to every run. `check` is a shell command, or empty.
  RepeatedProgram(std::vector<std::string> command, std::string check, std::filesystem::path folder);

  // Call this first. It is the one run whose output the user sees. Throws JobError if it fails or launches nothing.
  KernelListing list_kernels(bool output_to_stderr);

  // A run whose output is not shown.
  capture::ProgramRun quiet_run() const;
  FinishedRun run_plain() const;
  // With a pause before each launch. There may be no rows.
  FinishedRun run_delayed(const std::vector<capture::BundleRow>& rows) const;
  SubstitutedRun run_substituted(const std::vector<capture::BundleRow>& rows) const;

 private:
  capture::ProgramRun watched_run() const;
  FinishedRun examine(const capture::ProgramEnd& end) const;
  std::optional<Outcome> failure_of_check() const;
  std::string output_file() const { return scratch_ / "output"; }

  std::vector<std::string> command_;
  std::string check_;
  std::filesystem::path folder_;
  TemporaryFolder scratch_;
  std::string input_file_;
  double listing_ms_ = 0;
  std::uint64_t launches_ = 0;
};

}  // namespace warpfit::program
