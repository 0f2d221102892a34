// Ends a program that outlasts its limit.
#pragma once

#include <sys/types.h>

#include <future>

namespace warpfit::capture {

// The program shares our process group, so the processes that it started are found by their parents. It gets SIGTERM
// first, which lets a launcher such as mpirun end its ranks on other nodes.
class ProgramWatchdog {
 public:
  // With a limit of 0 it does nothing. The program must not be reaped before stop() has returned.
  ProgramWatchdog(pid_t program, double limit_s);

  // For when the program has ended. Returns whether it had to be ended.
  bool stop();

 private:
  std::future<bool> had_to_end_;
  std::promise<void> ended_;  // Destroyed first, which lets the watching thread finish.
};

}  // namespace warpfit::capture
