// Running another program to its end. Arguments never pass through a shell.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace warpfit {

struct ProcessOptions {
  std::string folder;
  std::vector<std::pair<std::string, std::string>> environment;  // Added to this process's own.
  // With a timeout the program gets a process group of its own, and the whole group is ended.
  std::optional<double> timeout_s;
};

struct ProcessResult {
  int exit_code = 0;  // 128 + the signal, if one ended it.
  int signal = 0;
  bool timed_out = false;
  std::string out;  // Of each stream, the last 32 MiB or a little more.
  std::string err;
  double wall_ms = 0;

  bool ok() const { return exit_code == 0; }
};

// Searches PATH. Throws JobError if the program cannot be started.
ProcessResult run_process(const std::vector<std::string>& arguments, const ProcessOptions& options = {});

// The full path of a program on PATH.
std::optional<std::string> find_program(const std::string& name);
std::optional<std::string> environment_variable(const char* name);
// The cores that this process may use.
int usable_cores();

}  // namespace warpfit
