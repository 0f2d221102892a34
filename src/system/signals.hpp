// Ctrl-C, and a scheduler's warning that time is up.
#pragma once

#include "system/stop_token.hpp"

namespace warpfit {

// From now on the signal is noted instead of fatal. A second SIGINT is fatal again.
void catch_interrupts();
void catch_termination();
void throw_if_interrupted();
// SIGTERM has come: finish with what there is.
bool asked_to_finish();

// While it lives, a SIGTERM that had not yet come makes throw_if_interrupted() throw ToldToFinish on this thread.
class EndOnTermination {
 public:
  EndOnTermination();
  EndOnTermination(const EndOnTermination&) = delete;
  EndOnTermination& operator=(const EndOnTermination&) = delete;
  ~EndOnTermination();
};

}  // namespace warpfit
