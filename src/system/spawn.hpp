// The one way in which a process is started: by posix_spawn, since CUDA does not survive a bare fork.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "system/process.hpp"

namespace warpfit {

// What one of the new process's descriptors is: the file at `path`, or else a copy of its descriptor `copy_of`.
struct SpawnedDescriptor {
  int number = 0;
  int copy_of = -1;
  std::string path;
  int open_flags = 0;
};

enum class SpawnedSignals : std::uint8_t {
  fresh,      // None is ignored or blocked.
  inherited,  // As warpfit was started with them, which is what a user's program under nohup needs.
};

struct Spawn {
  std::vector<std::string> arguments;          // The program is looked for on PATH.
  ProcessOptions options;                      // Its timeout is the caller's business.
  std::vector<SpawnedDescriptor> descriptors;  // Set in this order. Others are inherited.
  SpawnedSignals signals = SpawnedSignals::fresh;
  bool leads_session = false;
};

// The caller must wait for the process. Throws JobError if it cannot be started.
pid_t spawn(const Spawn& request);

}  // namespace warpfit
