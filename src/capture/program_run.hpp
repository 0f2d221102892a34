// Running the user's program: plain, or with the injected libraries inside it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "capture/bundle.hpp"
#include "capture/spool_folder.hpp"
#include "capture/wanted_launches.hpp"
#include "system/child.hpp"

namespace warpfit::capture {

struct ProgramRun {
  enum class Output : std::uint8_t {
    inherited,
    to_stderr,  // Its standard output goes to our standard error.
    to_file,    // Both go to `output_file`, which is emptied first.
    discarded,  // Both.
  };

  std::vector<std::string> command;
  Output output = Output::inherited;
  std::string output_file;
  std::string input_file;  // Its standard input, such as /dev/null. Empty for ours.
  // After this long, the program and the processes that it started are ended. 0 for no limit.
  double timeout_s = 0;
};

struct ProgramEnd {
  Exit exit;
  double wall_ms = 0;
  bool timed_out = false;
  // Whether we were told to stop meanwhile, by SIGINT, SIGTERM, SIGHUP or SIGQUIT. No other handler saw that signal.
  bool was_interrupted = false;
};

// In each of these the program keeps our process group, and gets the signals that are sent to us. They throw InputError
// if it cannot be started. Each run needs a new spool, which holds the results afterwards.

ProgramEnd run_plain(const ProgramRun& run);

// Counts and times every kernel, for SpoolFolder::kernels().
ProgramEnd run_listing(const ProgramRun& run, const SpoolFolder& spool);

// A listing in which the host sleeps before each launch, for at least `delay_ms`. It changes what the program's own
// clocks read, and nothing else. The times of OpenCL's profiling events stay as they were.
ProgramEnd run_delayed(const ProgramRun& run, const SpoolFolder& spool, double delay_ms);

// Saves launches, for SpoolFolder::launch(). Kernels are counted but not timed. `meanwhile` is called every few
// milliseconds to answer the program's questions, and must not throw.
ProgramEnd run_recording(const ProgramRun& run, const SpoolFolder& spool, const RecordingRequest& request,
                         const std::function<void()>& meanwhile);

// Launches the rows' winners in place of the program's own, for SpoolFolder::substitutions(). `delay_ms` is as above.
ProgramEnd run_substituted(const ProgramRun& run, const SpoolFolder& spool, const std::vector<BundleRow>& rows,
                           double delay_ms = 0);

}  // namespace warpfit::capture
