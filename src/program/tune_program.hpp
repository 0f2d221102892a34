// Makes a whole program faster: finds its heaviest kernels, captures and tunes them, and judges the winners by the
// program.
#pragma once

#include <string>
#include <vector>

#include "capture/capture_kernels.hpp"
#include "program/kernel_choice.hpp"
#include "program/summary.hpp"
#include "tune/session.hpp"

namespace warpfit::program {

struct ProgramRequest {
  std::vector<std::string> command;
  std::string folder;  // --dir, or empty.
  std::string check;   // --check, or empty.
  bool output_to_stderr = false;
  KernelChoice choice;
  capture::CaptureOptions capture;
  // Its time limit is for the whole request. Unless it names a device, each kernel is tuned where the program ran it.
  TuneRequest tuning;
};

// A kernel that cannot be captured or tuned gets a reason, and the rest go on. Throws JobError if the program itself
// fails or launches nothing, and Interrupted if the user stops it; the same request then resumes.
ProgramSummary tune_program(const ProgramRequest& request, SessionObserver& observer, const WorkerSettings& worker);

}  // namespace warpfit::program
