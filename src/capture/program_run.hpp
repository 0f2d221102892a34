// Running the user's program with the capture libraries inside it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "system/child.hpp"

namespace warpfit::capture {

struct ProgramRun {
  std::vector<std::string> command;
  std::string kernel;  // Empty to time every kernel and capture none.
  std::int64_t skip = 0;
  bool output_to_stderr = false;
};

// The program keeps our standard streams and process group, and gets the signals that are sent to us. `meanwhile` is
// called every few milliseconds, and must not throw. Throws InputError if the program cannot be started or watched.
Exit run_with_capture(const ProgramRun& run, const std::string& spool, const std::function<void()>& meanwhile);

}  // namespace warpfit::capture
