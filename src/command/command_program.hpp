// A whole program as a workload: what makes its results stale, and what its output says.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/outcome.hpp"
#include "core/problem.hpp"
#include "system/process.hpp"

namespace warpfit {

// Of the table itself, its `inputs`, and the programs and scripts that its commands name and its build does not make.
std::string command_fingerprint(const CommandSpec& command);

// The program that `run` starts, if `build` names it too, as in `-o simulation`. Such a build can be set aside and
// brought back, instead of being repeated.
std::optional<std::string> built_program(const CommandSpec& command);

class OutputReader {
 public:
  // Throws InputError for a pattern that is not a regular expression with a group.
  explicit OutputReader(const CommandSpec& command);
  ~OutputReader();

  // One sample and its metrics, each from the last line that matches; a wrong_result if one is missing.
  Outcome read(const ProcessResult& run) const;

 private:
  struct Pattern;
  std::vector<Pattern> patterns_;
  bool reads_time_;
  double unit_ms_;
};

}  // namespace warpfit
